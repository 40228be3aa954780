"""Changes, which every rewrite returns, and the refusals in them.

Invariant: a change never alters, and belongs to the snapshot that it was made from. Adding two
takes constant time; what they come to is worked out once, when it is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from fortflow.api.counterparts import Counterparts, in_context
from fortflow.api.location import Location
from fortflow.edit import edits
from fortflow.edit.edits import BadEdits, Edit, Plan, Refused
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused
from fortflow.source.lines import Line

if TYPE_CHECKING:
    from fortflow.api.views import Views
    from fortflow.edit.requests import Request
    from fortflow.edit.revisions import Draft
    from fortflow.project.program import Program
    from fortflow.source.reader import Source

    Part: TypeAlias = "Change | Plan | Planned[Any] | tuple[Request, Author]"

T = TypeVar("T")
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
    """A planner's work on some candidates, which is done anew if a sum gives it more of them."""

    def __init__(
        self, planner: Callable[[Program, list[T]], Plan], program: Program, candidates: list[T]
    ) -> None:
        self.planner, self.program, self.candidates = planner, program, candidates
        self.plan = planner(program, candidates)

    def joined(self, others: list[Planned[T]]) -> Plan:
        """Return one plan for all, in which no new name is handed out twice."""
        if not others:
            return self.plan
        candidates = [each for part in [self, *others] for each in part.candidates]
        with collector_paused():
            return self.planner(self.program, candidates)


class Change:
    """Edits to a project's files, and refusals. It is true if it has edits. `Change()` has none.

    `+` and `sum` combine changes that were made from one snapshot.
    """

    def __init__(self) -> None:
        self._program: Program | None = None
        self._parts: tuple[Part, ...] = ()

    @property
    def files(self) -> list[str]:
        """The files that it edits."""
        return list(self._outcome.edits)

    @property
    def refusals(self) -> list[Refusal]:
        """What it leaves alone. The rest of it applies all the same."""
        found = self._outcome.refusals
        sources = self._program.sources() if self._program and found else {}
        return [Refusal(sources[each.file], each) for each in found]

    def diff(self) -> str:
        """Return it as a unified diff, with paths from the working folder."""
        return "".join([draft.diff() for draft in self._outcome.drafts])

    def __bool__(self) -> bool:
        return bool(self._outcome.edits)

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
        outcome = Outcome(self._program)
        requests: dict[Line, list[tuple[Request, Author]]] = {}
        plans: dict[object, Plan | list[Planned[Any]]] = {}  # in the order of their adding
        pending = list(reversed(self._parts))
        while pending:
            part = pending.pop()
            if isinstance(part, Change):
                pending += reversed(part._parts)
            elif isinstance(part, Plan):
                plans[len(plans)] = part
            elif isinstance(part, Planned):
                work = plans.setdefault(part.planner, [])
                assert isinstance(work, list)
                work.append(part)
            else:
                requests.setdefault(part[0].line, []).append(part)
        for each in plans.values():
            outcome.add(each if isinstance(each, Plan) else each[0].joined(each[1:]))
        everything = [request for group in requests.values() for request, _ in group]
        replaced = {each.line for each in everything if each.place == edits.INSTEAD}
        for line, group in requests.items():
            outcome.add_requests(line, group, replaced)
        return outcome

    def __repr__(self) -> str:
        outcome = self._outcome
        return f"<Change to {list(outcome.edits)}, {len(outcome.refusals)} refused>"


def change_of(program: Program | None, *parts: Part) -> Change:
    change = Change()
    change._program, change._parts = program and program.first, parts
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


class Outcome:
    """What a change comes to. Its drafts are read in every configuration."""

    def __init__(self, program: Program | None) -> None:
        self.program = program
        self.edits: dict[str, list[Edit]] = {}
        self.refusals: list[edits.Refusal] = []
        self._authors: dict[Edit, Author] = {}

    def add(self, plan: Plan) -> None:
        self.refusals += plan.refusals
        for edit in plan.edits:
            self.edits.setdefault(edit.file, []).append(edit)

    def add_requests(
        self, line: Line, group: list[tuple[Request, Author]], replaced: set[Line]
    ) -> None:
        from fortflow.edit.requests import plan_line

        plan = Plan()
        request, author = group[-1]
        try:
            with self.blaming(author):
                plan.edits = plan_line([request for request, _ in group], replaced)
        except Refused as error:
            plan.refuse(line, request.parts[request.part][1], error.code, error.reason)
        self._authors.update(dict.fromkeys(plan.edits, author))
        self.add(plan)

    @cached_property
    def drafts(self) -> list[Draft]:
        from fortflow.edit.revisions import Draft

        drafts = []
        for file, found in self.edits.items():
            assert self.program is not None
            if refused := in_context(self.program, file):
                raise InputError(refused.reason)
            with self.blaming():
                drafts.append(Draft(self.program.twin.load(file), found))
        return [draft for draft in drafts if draft.after != draft.before]

    @contextmanager
    def blaming(self, author: Author | None = None) -> Iterator[None]:
        """Report bad edits at the line of Python that asked for them, if one did."""
        try:
            yield
        except BadEdits as error:
            found = InputError(error.message, error.edit.file, error.line)
            author = self._authors.get(error.edit, author)
            raise (found if author is None else InputError(str(found), *author)) from None
