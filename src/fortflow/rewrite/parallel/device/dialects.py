"""The words of OpenMP and OpenACC for each thing that the planner decides.

Invariant: every directive is valid in OpenMP 5.0 or OpenACC 3.0, and within 255 lines.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fortflow.analysis.loops.verdict import Verdict
from fortflow.rewrite.parallel.device.storage import is_scalar
from fortflow.rewrite.rows import Row, code
from fortflow.rewrite.writer import Writer
from fortflow.source.lines import OPENACC, OPENMP

# Bits of a movement.
IN = 1
OUT = 2

ASSOCIATE = "associate"  # the one statement that is written among the directives
_NAME = re.compile(r"[\w$]+")

LONGEST = 3500  # characters of names in one directive; a wrapped line holds at least 14


class Clause(NamedTuple):
    """`word(prefix names)`, or only the word."""

    word: str
    names: Sequence[str] = ()
    prefix: str = ""


Text = list[Clause]
Round = tuple[list[Text], list[Text]]  # what goes above a loop, and below it
Moves = Mapping[str, int]  # a movement for each name


def length(names: Iterable[str]) -> int:
    return sum(len(name) + 2 for name in names)


def chunks(names: Iterable[str]) -> list[list[str]]:
    """Part the names into lists that each fit one directive."""
    found: list[list[str]] = []
    room = 0
    for name in names:
        if len(name) > room:
            found.append([])
            room = LONGEST
        found[-1].append(name)
        room -= len(name) + 2
    return found


def _listed(word: str, names: Sequence[str], prefix: str = "") -> Text:
    return [Clause(word, names, prefix)] if names else []


def _sharing(verdict: Verdict) -> Text:
    text = [Clause(f"collapse({verdict.collapse})")] if verdict.collapse > 1 else []
    return text + [Clause(word, names, prefix) for word, prefix, names in verdict.clauses()]


def _aggregates(verdict: Verdict, names: list[str]) -> list[str]:
    """Return those of a loop's own variables that TARGET would map, unless it is told not to."""
    symbols = {name: verdict.variables[name].data.symbol for name in names}
    return [name for name, symbol in symbols.items() if symbol and not is_scalar(symbol)]


class Dialect(ABC):
    flags: int
    data: str
    wait: str
    movements: tuple[Clause, Clause, Clause, Clause]

    def row(self, text: Text, writer: Writer, spellings: Mapping[str, str], indent: int = 0) -> Row:
        parts = []
        for word, names, prefix in text:
            paths = [_NAME.sub(lambda n: spellings.get(n[0], n[0]), name) for name in names]
            bracket = f"({writer.word(prefix)}{', '.join(paths)})" if names else ""
            parts.append(writer.word(word) + bracket)
        return code(
            " ".join(parts), indent, flags=0 if text[0].word.endswith(ASSOCIATE) else self.flags
        )

    def moves(self, moves: Moves) -> Text:
        text: Text = []
        for movement in (IN, OUT, IN | OUT, 0):
            word, _, prefix = self.movements[movement]
            text += _listed(word, [name for name in moves if moves[name] == movement], prefix)
        return text

    def enter(self, moves: Moves) -> list[Text]:
        """Return the data constructs for these names, to be nested."""
        return [
            [Clause(self.data), *self.moves({name: moves[name] for name in names})]
            for names in chunks(moves)
        ]

    def leave(self) -> Text:
        return [Clause(f"end {self.data}")]

    @abstractmethod
    def kernel(self, verdict: Verdict, moves: Moves, present: Moves, queue: str) -> Round:
        """`present` is what a region holds. With a `queue`, the host does not wait."""

    @abstractmethod
    def update(self, movement: int, names: list[str], may_be_absent: bool) -> Text: ...

    @abstractmethod
    def routine(self, saved: list[str]) -> list[Text]: ...

    @abstractmethod
    def procedure(self, name: str) -> Text: ...

    @abstractmethod
    def variable(self, name: str) -> Text: ...


class OpenMP(Dialect):
    flags = OPENMP
    data = "target data"
    wait = "taskwait"
    movements = (
        Clause("map", (), "alloc: "),
        Clause("map", (), "to: "),
        Clause("map", (), "from: "),
        Clause("map", (), "tofrom: "),
    )

    def kernel(self, verdict: Verdict, moves: Moves, present: Moves, queue: str) -> Round:
        first = set(verdict.firstprivate)
        last = {*verdict.lastprivate, *verdict.conditional}
        # DISTRIBUTE takes no variable as both, and compilers reject a conditional one there.
        teams = "" if verdict.conditional or first & last else "teams distribute "
        mapped = {**present, **moves}
        if queue:  # gfortran 12 drops DEPEND from a combined construct
            target = [Clause("target"), *self.moves(mapped)]
            target += _listed("private", _aggregates(verdict, verdict.private))
            target += _listed("firstprivate", _aggregates(verdict, sorted(first - last)))
            target += [Clause("nowait"), Clause("depend", [queue], "inout: ")]
            loop = [Clause(f"{teams}parallel do"), *_sharing(verdict)]
            return [target, loop], [[Clause("end target")]]
        # These may not be listed twice, and LASTPRIVATE maps them both ways by itself.
        implied = {verdict.counter, *(first & last)}
        mapped = {name: each for name, each in mapped.items() if name not in implied}
        return [[Clause(f"target {teams}parallel do"), *_sharing(verdict), *self.moves(mapped)]], []

    def update(self, movement: int, names: list[str], may_be_absent: bool) -> Text:
        return [Clause("target update"), Clause("to" if movement == IN else "from", names)]

    def routine(self, saved: list[str]) -> list[Text]:
        return [[Clause("declare target")]]

    def procedure(self, name: str) -> Text:
        return [Clause("declare target", [name])]

    def variable(self, name: str) -> Text:
        return [Clause("declare target link", [name])]


class OpenACC(Dialect):
    flags = OPENACC
    data = "data"
    wait = "wait(1)"
    movements = (Clause("create"), Clause("copyin"), Clause("copyout"), Clause("copy"))

    def kernel(self, verdict: Verdict, moves: Moves, present: Moves, queue: str) -> Round:
        # FIRSTPRIVATE gives a copy to each gang, which its vector lanes would share.
        head = "parallel loop gang" if verdict.firstprivate else "parallel loop"
        roots = list(dict.fromkeys(name.partition("%")[0] for name in present))
        text = [Clause(head), *_sharing(verdict), *self.moves(moves), *_listed("present", roots)]
        return [[*text, Clause("async(1)")] if queue else text], []

    def update(self, movement: int, names: list[str], may_be_absent: bool) -> Text:
        text = [Clause("update"), Clause("device" if movement == IN else "self", names)]
        return [*text, Clause("if_present")] if may_be_absent else text

    def routine(self, saved: list[str]) -> list[Text]:
        return [[Clause("routine seq")], *([Clause("declare copyin", c)] for c in chunks(saved))]

    def procedure(self, name: str) -> Text:
        return [Clause("routine", [name]), Clause("seq")]

    def variable(self, name: str) -> Text:
        return [Clause("declare create", [name])]


DIALECTS: dict[str, Dialect] = {"omp-target": OpenMP(), "acc": OpenACC()}
