"""Changes, which every rewrite returns, and the refusals in them.

Invariant: a change never alters, and belongs to the snapshot that it was made from. Adding two
takes constant time; what they come to is worked out once, when it is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from fortflow.api.counterparts import Counterparts
from fortflow.api.location import Location
from fortflow.edit import edits
from fortflow.edit.edits import Plan
from fortflow.project.errors import InputError
from fortflow.source.lines import Line, Position

if TYPE_CHECKING:
    from fortflow.api.outcomes import Outcome
    from fortflow.api.views import Views
    from fortflow.edit.draft import Draft
    from fortflow.edit.requests import Request
    from fortflow.project.program import Program
    from fortflow.source.reader import Source

    Part: TypeAlias = "Change | Plan | Planned[Any] | tuple[Request, Author]"

DOES_NOT_COMPILE = "verify-does-not-compile"  # the code of the compiler's refusals

T = TypeVar("T")
Planner = Callable[["Draft", list[T]], Plan]
Author = tuple[str, int]  # the line of Python that asked for an edit


class Refusal:
    """Something that a rewrite left alone: a stable `code`, a `location`, and a `reason`."""

    __slots__ = ("code", "location", "reason")

    def __init__(self, source: Source, refusal: edits.Refusal) -> None:
        line = Line("")
        line.file, line.first = refusal.file, refusal.line
        self.code: str = refusal.code
        self.location = Location(source, line, refusal.column - 1)
        self.reason: str = refusal.reason

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Refusal):
            return NotImplemented
        return (self.code, self.location) == (other.code, other.location)

    def __hash__(self) -> int:
        return hash((self.code, self.location))

    def __str__(self) -> str:
        return f"{self.location}: {self.reason} [{self.code}]"

    def __repr__(self) -> str:
        return f"<Refusal {self.code} at {self.location}>"


class Planned(Generic[T]):
    """Candidates for a planner, which gets all that a sum has for it at once.

    `place` says where to report the refusal of one. Those that are `named` by the user are
    planned first, so that no other planner picks their names.
    """

    def __init__(
        self,
        planner: Planner[T],
        items: list[T],
        place: Callable[[T], Position],
        named: bool = False,
    ) -> None:
        self.planner, self.items, self.place, self.named = planner, items, place, named


class Change:
    """Edits to a project's files, and refusals. It is true if it has edits. `Change()` has none.

    `+` and `sum` combine changes that were made from one snapshot.
    """

    def __init__(self) -> None:
        self._program: Program | None = None
        self._parts: tuple[Part, ...] = ()
        self._verifies = False

    @property
    def files(self) -> list[str]:
        """The files that it edits."""
        return list(self._outcome.trial.edits)

    @property
    def refusals(self) -> list[Refusal]:
        """What it leaves alone. The rest of it applies all the same."""
        found = self._outcome.refusals
        sources = self._program.sources() if self._program and found else {}
        return [Refusal(sources[each.file], each) for each in found]

    def diff(self) -> str:
        """Return it as a unified diff, with paths from the working folder."""
        trial = self._outcome.trial
        with trial.blaming():
            return "".join([text.diff() for text in trial.texts])

    def __bool__(self) -> bool:
        return bool(self._outcome.trial.edits)

    def __add__(self, other: Change) -> Change:
        if not isinstance(other, Change):
            return NotImplemented
        if self._program and other._program and self._program is not other._program:
            raise InputError("changes that were made from different snapshots cannot be combined")
        return change_of(self._program or other._program, self, other)

    def __radd__(self, other: Literal[0]) -> Change:
        return self if other == 0 else NotImplemented

    @cached_property
    def _outcome(self) -> Outcome:
        from fortflow.api.outcomes import outcome_of

        work: list[Planned[Any]] = []
        requests: list[tuple[Request, Author]] = []
        refused: list[edits.Refusal] = []
        pending = list(reversed(self._parts))
        while pending:
            part = pending.pop()
            if isinstance(part, Change):
                pending += reversed(part._parts)
            elif isinstance(part, Plan):
                refused += part.refusals
            elif isinstance(part, Planned):
                work.append(part)
            else:
                requests.append(part)
        work.sort(key=lambda each: not each.named)
        return outcome_of(self._program, work, requests, refused, self._verifies)

    def __repr__(self) -> str:
        return f"<Change to {self.files}, {len(self._outcome.refusals)} refused>"


def change_of(program: Program | None, *parts: Part, verify: bool = False) -> Change:
    """A `Plan` among the parts holds only refusals: edits come from candidates."""
    change = Change()
    change._program, change._parts = program and program.first, parts
    change._verifies = verify or (program is not None and program.verifies)
    return change


def one_or_several(given: T | Iterable[T], kind: type[T], verb: str, source: str) -> list[T]:
    """Return what a rewrite was given, each once. `source` says where such things come from."""
    chosen = list(dict.fromkeys(given if isinstance(given, Iterable) else [given]))
    if not all(isinstance(each, kind) for each in chosen):
        raise TypeError(f"{verb} takes a {kind.__name__} or several, as from {source}")
    return chosen


def counterparts_of(owners: list[Views], what: str) -> Counterparts:
    """Return those in the one snapshot that all of a rewrite's `what` belong to."""
    if any(views.first is not owners[0].first for views in owners):
        raise InputError(f"the {what} are from different snapshots")
    return owners[0].counterparts()
