"""Traces: where a value comes from, or goes to, through the whole program."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, overload

from fortflow.analysis.tracing.starts import begin_at_access, begin_at_declaration
from fortflow.api.location import Location, written
from fortflow.api.names import plain_name
from fortflow.project.errors import InputError
from fortflow.project.memory import without_collecting
from fortflow.project.tracing import new_search

if TYPE_CHECKING:
    from fortflow.analysis.tracing import steps
    from fortflow.api.project import Project
    from fortflow.api.routines import Module, Routine
    from fortflow.api.views import View, Views


class Step:
    """A statement that the value may pass through, under one name."""

    __slots__ = ("_step", "_trace")

    def __init__(self, trace: Trace, step: steps.Step) -> None:
        self._trace = trace
        self._step = step

    @property
    def _view(self) -> View:
        return self._trace._views.of_scope(self._step.scope)

    @property
    def name(self) -> str:
        """What the value is called there, in lower case and without subscripts."""
        return self._step.name

    @property
    def kind(self) -> str:
        """`start`, `write`, `read`, `call`, `caller`, `declaration` or `boundary`."""
        return self._step.kind

    @property
    def location(self) -> Location:
        """Where the statement begins."""
        return self._view.locate(self._step.stmt.line, 0)

    @property
    def mention(self) -> Location:
        """Where the name stands in it, or the call that reaches the value unnamed."""
        return self._view.locate(self._step.stmt.line, self._step.offset)

    @property
    def text(self) -> str:
        """The statement on one line, after cpp."""
        line = self._step.stmt.line
        return written(self._view.source, line, 0, len(line.text))

    @property
    def unit(self) -> Routine | Module:
        """The routine that holds it, or the module among whose declarations it is."""
        from fortflow.api.routines import Module, Routine

        view = self._view
        return Routine(view) if view.is_routine else Module(view)

    @property
    def depth(self) -> int:
        """How many steps it is from a start."""
        return self._step.depth

    @property
    def doubt(self) -> str:
        """`unknown call`, `alias` or `subscript` if only such a thing leads to it, or nothing."""
        return self._step.doubt

    @property
    def end(self) -> str:
        """`input`, `constant`, `allocation`, `output`, `missing routine` or `no caller`, if any."""
        return self._step.end

    @property
    def parent(self) -> Step | None:
        """The step that it was first reached from. A start has none."""
        parent = self._step.parent
        return None if parent is None else self._trace._wrapped.get(parent)

    @property
    def links(self) -> list[Step]:
        """The steps that come next in the trace's direction, those of other parents too."""
        return [self._trace._wrapped[each] for each in self._step.links]

    @property
    def children(self) -> list[Step]:
        """The `links` whose parent it is. These make the trace a tree."""
        return [each for each in self.links if each._step.parent is self._step]

    @property
    def is_abridged(self) -> bool:
        """Whether some steps that come next are among the `links` of other steps only."""
        return self._step.is_abridged

    @property
    def has_more(self) -> bool:
        """Whether `depth` or `limit` kept the trace from going on from here."""
        step = self._step
        return (step.waiting if self._trace._doubts else step.waiting_surely) > 0

    def __repr__(self) -> str:
        return f"<Step {self.kind} {self.name} at {self.location}>"


class Trace(Sequence[Step]):
    """Its steps: the nearest first, and those in doubt last."""

    def __init__(self, views: Views, found: list[steps.Step], forward: bool, doubts: bool) -> None:
        self._views = views
        self._doubts = doubts
        self._wrapped = {step: Step(self, step) for step in found}
        self._steps = list(self._wrapped.values())
        self._forward = forward

    @property
    def forward(self) -> bool:
        """Whether it shows where the value goes, and not where it comes from."""
        return self._forward

    @property
    def starts(self) -> list[Step]:
        """The roots of the tree: one for each name and routine that the line stands for."""
        return [step for step in self._steps if step.kind == "start"]

    @property
    def is_complete(self) -> bool:
        """Whether every step was followed to its end."""
        return not any(step.waiting for step in self._wrapped)

    def graph(self) -> str:
        """Return DOT, with an arrow for each link. Steps in doubt are drawn only with `doubts`."""
        from fortflow.api.graphs.traces import draw_trace

        return draw_trace(self._views, list(self._wrapped), self._forward, self._doubts)

    @overload
    def __getitem__(self, key: int) -> Step: ...
    @overload
    def __getitem__(self, key: slice) -> list[Step]: ...
    def __getitem__(self, key: int | slice) -> Step | list[Step]:
        return self._steps[key]

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        way = "forward" if self._forward else "back"
        return f"<Trace of {len(self)} steps {way} from {self[0].name} at {self[0].location}>"


def trace(
    project: Project,
    file: str | os.PathLike[str],
    line: int,
    name: str,
    *,
    forward: bool = False,
    depth: int | None = None,
    limit: int | None = None,
    doubts: bool = True,
) -> Trace:
    """Return the statements that a value may come from, or with `forward`, may reach.

    The line may use `name` or declare it. Without bounds, no such statement is left out. With them,
    fewer files are read: it goes at most `depth` steps, and stops soon after it has `limit` steps.
    Those in doubt count last. Without `doubts`, it lists the ones that it meets, and follows none.
    """
    for what, bound in (("depth", depth), ("limit", limit)):
        if bound is not None and bound < 0:
            raise InputError(f"the {what} must not be negative, as {bound} is")
    name, index = plain_name(name), project._index(file)
    search = new_search(project._program, forward)
    declarations = index.declarations(line, name)
    for declared in declarations:
        begin_at_declaration(search, declared, name)
    accesses = [] if declarations else index.accesses(line, name)
    for access in [each for each in accesses if not each.implicit] or accesses:
        begin_at_access(search, access._view.scope, access._access, name)
    bounds = (-1 if depth is None else depth, -1 if limit is None else limit)
    without_collecting(lambda agenda: agenda.run(*bounds, doubts), search.agenda)
    return Trace(project._views, search.agenda.result(), forward, doubts)
