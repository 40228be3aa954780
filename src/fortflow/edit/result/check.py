"""Reads the units that some edits touch again, in every configuration, and says what is wrong.

Invariant: a fault is something that the edits brought. What the old text broke too, or what the
core misreads in both, is none.
"""

from collections.abc import Iterator
from functools import cache

from fortflow.analysis.directives.regions import Regions
from fortflow.edit.blame import Fault
from fortflow.edit.edits import Copy
from fortflow.edit.result.declarations import bad_declarations
from fortflow.edit.result.directives import changed_extents, stray_directives
from fortflow.edit.result.jumps import bad_jumps
from fortflow.edit.result.kept import changed_meanings, targets
from fortflow.edit.result.moved import Lines, Origin, captures, losses
from fortflow.edit.result.operands import bad_operands
from fortflow.edit.result.order import Violation
from fortflow.edit.result.pairing import Entities, Pair, Run, Versions
from fortflow.edit.result.reach import Reach
from fortflow.edit.result.reading import Reading
from fortflow.edit.revisions import Spliced
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.source.lines import Line


def faults(old: Program, new: Program, texts: list[Spliced], copies: list[Copy]) -> list[Fault]:
    """Both programs are views with the rest of the project."""
    edited = [Versions(old.load(text.path), new.load(text.path), text.hunks()) for text in texts]
    reach, check = Reach(edited), _Check(Entities(edited), copies)
    found: list[Fault] = []
    for versions in edited + reach.other_files(old, new):
        for each in check.file(versions, reach):
            reason = f"{each.reason}; that is a bug in fortflow, so nothing is changed here"
            found.append(Fault(f"result-{each.kind}", versions.new.path, each.line.first, reason))
    return found


class _Check:
    def __init__(self, entities: Entities, copies: list[Copy]) -> None:
        self._entities = entities
        self._copies: dict[Line, list[Analyses]] = {}
        for line, routine in copies:
            self._copies.setdefault(line, []).append(routine)
        self._copied = {key for _, routine in copies for key in _keys(routine)}
        self._reading = cache(Reading)  # of old units
        self._origin = cache(self._origin_of)
        self._broken = cache(self._broken_in)

    def file(self, versions: Versions, reach: Reach) -> Iterator[Violation]:
        pairs = [
            Pair(None if old is None else self._reading(old), Reading(new), versions.kept)
            for old, new in versions.units
            if versions.is_edited(old, new) or reach.touches(new)
        ]
        fresh = {pair.new.scope.key: pair.new for pair in pairs if pair.old is None}
        sources: dict[Reading, list[Analyses]] = {pair.new: [] for pair in pairs}
        for pair in pairs:
            yield from changed_meanings(pair, self._entities, self._copied)
            yield from changed_extents(pair)
            yield from self._moved(pair, fresh, sources)
        everywhere = list(dict.fromkeys(each for own in sources.values() for each in own))
        for pair in pairs:
            typed = pair.added + reach.calls_in(pair.new)
            for each in _violations(pair.new, typed):
                own = everywhere if pair.old is None else sources[pair.new]
                if not any((each.kind, each.sort) in self._broken(routine) for routine in own):
                    yield each

    def _moved(
        self, pair: Pair, fresh: dict[str, Reading], sources: dict[Reading, list[Analyses]]
    ) -> Iterator[Violation]:
        old, new = pair.old, pair.new
        if old is None:
            return
        sources[new].append(old.routine)
        for line, earlier in new.earlier.items():  # a call that stays may reach a copy
            for routine in self._copies.get(earlier, []):
                sources[new] += _with_inner(routine)
                for copy in _called(new, [line], fresh):
                    yield from self._compare(self._origin(routine), [copy], line)
        for run in pair.runs:
            copied = [routine for line in run.removed for routine in self._copies.get(line, [])]
            sources[new] += [each for routine in copied for each in _with_inner(routine)]
            if run.removed and run.added:
                yield from self._run(old, new, run, copied, _called(new, run.added, fresh))

    def _run(
        self, old: Reading, new: Reading, run: Run, copied: list[Analyses], called: list[Lines]
    ) -> Iterator[Violation]:
        origin = Origin().read(old, run.removed, bool(called) and not copied)
        for routine in dict.fromkeys(copied):
            origin.add(self._origin(routine))
        return self._compare(origin, [(new, run.added), *called], run.added[0])

    def _compare(self, origin: Origin, parts: list[Lines], at: Line) -> Iterator[Violation]:
        for part in parts:
            yield from captures(origin, part, self._entities)
        yield from losses(origin, parts, self._entities, at)

    def _origin_of(self, routine: Analyses) -> Origin:
        """Code under PRESENT may be left out of a copy, and so may an internal procedure."""
        origin, dummies = Origin(), routine.scope.symbols.values()
        whole = not any(each.attributes & sym.OPTIONAL for each in dummies)
        inner = _with_inner(routine)
        for each in inner:
            reading = self._reading(each)
            origin.read(reading, reading.lines, whole and each is routine)
        own = {each.scope.key for each in inner[1:]}
        origin.needed_calls = {k: v for k, v in origin.needed_calls.items() if own.isdisjoint(k)}
        return origin

    def _broken_in(self, routine: Analyses) -> set[tuple[str, str]]:
        reading = self._reading(routine)
        return {(each.kind, each.sort) for each in _violations(reading, list(reading.lines))}


def _violations(reading: Reading, typed: list[Line]) -> Iterator[Violation]:
    """Return the rules of the language that a unit breaks."""
    regions = Regions(reading.scope, reading.unit)
    yield from bad_declarations(reading)
    yield from bad_jumps(reading, regions)
    yield from bad_operands(reading, regions, typed)
    yield from stray_directives(reading)


def _keys(routine: Analyses) -> list[str]:
    return [key for key, units in routine.file.routines.items() if routine in units]


def _with_inner(routine: Analyses) -> list[Analyses]:
    has_inner = routine.scope.unit is not None and routine.scope.unit.contains
    return [routine] + [each for each in routine.file.units if each.host is routine] * bool(
        has_inner
    )


def _called(reading: Reading, lines: list[Line], fresh: dict[str, Reading]) -> list[Lines]:
    """Return the text of the new routines that some lines call."""
    keys = targets([site for line in lines for site in reading.sites.get(line, [])])
    return [(fresh[key], fresh[key].lines) for key in sorted(keys) if key in fresh]
