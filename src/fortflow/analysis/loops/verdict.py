"""What is found out about one loop."""

from typing import final

from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops.reasons import Reason
from fortflow.analysis.loops.trust import no_trust


@final
class Verdict:
    """The loop is `unit.body[first : last + 1]`. Its clauses count only if it has no reasons."""

    def __init__(self, first: int, last: int, counter: str) -> None:
        self.first = first
        self.last = last
        self.counter = counter
        self.reasons: list[Reason] = []
        self.private: list[str] = []  # inner counters too
        self.firstprivate: list[str] = []
        self.lastprivate: list[str] = []  # its own counter too, if that is read afterwards
        self.conditional: list[str] = []  # LASTPRIVATE(CONDITIONAL:)
        self.reductions: list[tuple[str, str]] = []  # an operator and a name
        self.linear: list[tuple[str, int]] = []  # a name and its step
        self.threadprivate: list[str] = []  # the roots of those that must be declared so
        self.copied_in: list[str] = []
        self.trust = no_trust()
        self.has_rivals = False  # it holds only in the cpp branch of the DO
        self.needs_the_host = False  # it may fail, or does internal I/O
        self.variables: dict[str, Variable] = {}  # by those names
        self.may_skip_counter = False  # without an iteration, LASTPRIVATE would not set it
        self.writes_unseen = False  # its callees write more than their arguments
        self.collapse = 1  # the loops of a perfect nest for which the clauses hold
        self.collapses_innermost = True  # the last of them holds no loop

    @property
    def parallel(self) -> bool:
        return not self.reasons

    def clauses(self) -> list[tuple[str, str, list[str]]]:
        """Return OpenMP's data-sharing clauses: a word, what comes before the names, and those."""
        found = [
            ("private", "", self.private),
            ("firstprivate", "", self.firstprivate),
            ("lastprivate", "", self.lastprivate),
            ("lastprivate", "conditional: ", self.conditional),
        ]
        operators: dict[str, list[str]] = {}
        for operator, name in self.reductions:
            operators.setdefault(operator, []).append(name)
        found += [("reduction", f"{each}: ", names) for each, names in operators.items()]
        found += [("linear", "", [f"{name}: {step}"]) for name, step in self.linear]
        found.append(("copyin", "", self.copied_in))
        return [clause for clause in found if clause[2]]

    def moved(self, first: int, last: int) -> "Verdict":
        """Return the same verdict on the loop as it stands in another reading of its routine."""
        other = Verdict(first, last, self.counter)
        other.reasons, other.variables = self.reasons, self.variables
        other.writes_unseen = self.writes_unseen
        other.private, other.firstprivate = self.private, self.firstprivate
        other.lastprivate, other.conditional = self.lastprivate, self.conditional
        other.reductions, other.may_skip_counter = self.reductions, self.may_skip_counter
        other.collapse, other.collapses_innermost = self.collapse, self.collapses_innermost
        return other
