"""Groups of repeated statements, and the rewrite that folds them into routines.

Invariant: a group's places and differences are known without loading any file.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from fortflow.api.changes import Change, Planned, change_of, counterparts_of, one_or_several
from fortflow.api.counterparts import refusing
from fortflow.api.regions import Region
from fortflow.api.rewrites import place_of_job
from fortflow.edit.edits import Plan
from fortflow.project.errors import InputError
from fortflow.project.memory import collector_paused

if TYPE_CHECKING:
    from fortflow.api.views import View, Views
    from fortflow.project.clones import Group, Occurrence
    from fortflow.source.lines import Line


class _Copy(Region):
    """A region whose file is loaded only if more than its place is asked for."""

    def __init__(self, views: Views, occurrence: Occurrence) -> None:
        self._views = views
        self._occurrence = occurrence
        self._indexes = occurrence.indexes
        self._lines = None

    @cached_property
    def _view(self) -> View:  # type: ignore[override]
        return self._views.of_file(self._occurrence.file)[self._occurrence.unit]

    @property
    def _place(self) -> tuple[str, int, int]:
        return self._occurrence.file, self._occurrence.first, self._occurrence.last


class CloneGroup:
    """Runs of statements that are the same but for their variables and constants."""

    def __init__(self, views: Views, group: Group) -> None:
        self._views = views
        self._group = group

    @property
    def regions(self) -> list[Region]:
        """The copies, in the order of the files and of their text."""
        return [_Copy(self._views, copy) for copy in self._group.copies]

    @property
    def statements(self) -> int:
        """The number in each copy."""
        return self._group.size

    @property
    def saved(self) -> int:
        """An estimate of the statements that one routine for all the copies would save."""
        return self._group.saved

    @property
    def differences(self) -> list[tuple[str, ...]]:
        """Each variable or constant that differs, as it is in each of `regions`."""
        return self._group.differences()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CloneGroup):
            return NotImplemented
        return self._views is other._views and self._group.copies == other._group.copies

    def __hash__(self) -> int:
        return hash(self._group.copies[0])

    def __repr__(self) -> str:
        first, count = self._group.copies[0], len(self._group.copies)
        return f"<CloneGroup of {count} like {first.file}:{first.first}-{first.last}>"


def fold(groups: CloneGroup | Iterable[CloneGroup], name: str | None = None) -> Change:
    """Replace the copies that a group has in one module by calls to one new routine.

    A group is refused if no module holds enough of it to save anything. `name` is for a single
    group.
    """
    from fortflow.transforms.outline.planner import Copy, Job, plan_outline

    chosen = one_or_several(groups, CloneGroup, "fold", "Project.clones()")
    if not chosen:
        return Change()
    if name is not None and len(chosen) > 1:
        raise InputError("a name can be given to the routine of only one group")
    counterparts = counterparts_of([group._views for group in chosen], "groups")
    program, views = counterparts.program, chosen[0]._views

    def first_line(place: Occurrence) -> Line:
        return views.of_file(place.file)[place.unit].unit.body[place.indexes.start].line

    def copy_of(place: Occurrence) -> Copy:
        view = views.of_file(place.file)[place.unit]
        run = counterparts.run(view, place.indexes)
        return Copy(counterparts.analyses(view), run.start, run.stop)

    left = Plan()
    jobs: list[Job] = []
    with collector_paused():
        for group in chosen:
            families = group._group.families()
            paying = [copies for copies, saved in families if saved > 0]
            for copies in paying:
                with refusing(left, first_line(copies[0])):
                    jobs.append(Job(name or "", list(map(copy_of, copies))))
            if not paying:
                left.refuse(first_line(group._group.copies[0]), 0, "clones-apart", _APART)
        return change_of(program, Planned(plan_outline, jobs, place_of_job, bool(name)), left)


_APART = "no module holds enough of the copies to repay a routine; move them into one"
