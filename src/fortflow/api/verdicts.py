"""Verdicts on loops: parallel with these clauses, or serial for these reasons."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from fortflow.analysis.loops import reasons, verdict
from fortflow.analysis.loops.verdicts import Loops, Options, has_loops
from fortflow.api.location import Location, location_at
from fortflow.api.loops import Loop, loops_in
from fortflow.api.names import plain_name
from fortflow.api.project import Project
from fortflow.project.loaded import Analyses, LoadedFile, traced
from fortflow.project.loops import options_for

if TYPE_CHECKING:
    from fortflow.api.routines import Routine


class Reason(Struct, frozen=True):
    """One thing that keeps a loop serial.

    For a dependence, `location` is the access in the earlier iteration, and `other` is the one
    `distance` iterations later. The distance is None if it is not one number.
    """

    kind: str
    message: str
    variable: str | None
    location: Location
    other: Location | None
    distance: int | None

    def __str__(self) -> str:
        return self.message


class Verdict(Struct, frozen=True):
    """Whether a loop is `parallel` with OpenMP's `clauses`, or else the `reasons` why not."""

    location: Location
    routine: str
    variable: str | None
    depth: int
    parallel: bool
    clauses: tuple[str, ...]
    reasons: tuple[Reason, ...]


def verdicts(
    loops: Project | Routine | Loop | Iterable[Routine | Loop],
    *,
    independent: str | Iterable[str] = (),
    reassociate: bool = False,
) -> list[Verdict]:
    """Judge these loops and all the loops in them, in the order of the text.

    `independent` names variables that you know to carry no dependence. `reassociate` allows
    floating-point sums and products, whose rounding a reduction changes.
    """
    names = independent_names(independent)
    if isinstance(loops, Project):
        files = loops._program.sweep(partial(_of_file, names, reassociate))
        return [each for found in files.values() for each in found]
    judges: dict[Analyses, Loops] = {}
    found: dict[Loop, Verdict] = {}
    pending = loops_in("verdicts", loops)[::-1]
    while pending:
        loop = pending.pop()
        pending += loop.loops[::-1]
        unit = loop._view.analyses
        if unit not in judges:
            judges[unit] = Loops(unit.flow, options_for(unit.file, names, reassociate))
        found[loop] = verdict_on(unit, judges[unit], loop._index)
    return list(found.values())


def independent_names(given: str | Iterable[str]) -> set[str]:
    texts = [given] if isinstance(given, str) else given
    return {plain_name(name) for text in texts for name in text.split(",")}


def _of_file(independent: set[str], reassociate: bool, file: LoadedFile) -> list[Verdict]:
    found: list[Verdict] = []
    options = options_for(file, independent, reassociate)
    for unit in file.units:
        if unit.scope.unit is not None and has_loops(unit.scope.unit):
            found += traced(file.trace, "loops", unit.scope.key, _of_routine, unit, options)
    options.forget()
    return found


def _of_routine(unit: Analyses, options: Options) -> list[Verdict]:
    judge = Loops(unit.flow, options)
    found = [verdict_on(unit, judge, index) for index in judge.indexes()]
    judge.release()
    return found


def verdict_on(unit: Analyses, judge: Loops, index: int) -> Verdict:
    found = judge.verdict(index)
    head = reasons.Spot(unit.body.unit.body[index].line, 0)
    listed = [_reason(unit, each) for each in found.reasons]
    return Verdict(
        _location(unit, head),
        unit.body.unit.name.name,
        found.counter or None,
        judge.depth(index),
        found.parallel,
        _clauses(found) if found.parallel else (),
        tuple({each.message: each for each in listed}.values()),
    )


def _clauses(found: verdict.Verdict) -> tuple[str, ...]:
    clauses = [f"collapse({found.collapse})"] if found.collapse > 1 else []
    clauses += [f"{word}({prefix}{', '.join(names)})" for word, prefix, names in found.clauses()]
    return tuple(clauses)


def _reason(unit: Analyses, reason: reasons.Reason) -> Reason:
    return Reason(
        reason.kind,
        reasons.described(reason),
        reason.variable or None,
        _location(unit, reason.source),
        None if reason.sink is None else _location(unit, reason.sink),
        reason.distance or None,
    )


def _location(unit: Analyses, spot: reasons.Spot) -> Location:
    at = spot.line.locate(spot.offset)
    return location_at(at.file, at.line, at.column, unit.file.source.physical(at.file, at.line))
