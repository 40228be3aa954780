"""The work that these rules share, each part done once and only where there are directives."""

from collections.abc import Iterator

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.races.copies import Copy, copies_of
from fortflow.analysis.races.directed import Directed
from fortflow.analysis.races.frames import Frame
from fortflow.analysis.races.walk import Touch
from fortflow.checks.allowances import Allowances
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.checks.dataflow.evidence.passes import is_active
from fortflow.checks.parallel.group import GROUP, with_directives
from fortflow.checks.rule import Hit, Inspection, Note, note, spot_of
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import Line
from fortflow.syntax.expressions import Expr


def directed(inspection: Inspection) -> list[tuple[Analyses, Directed]]:
    return inspection.shared(_directed, inspection)


def _directed(inspection: Inspection) -> list[tuple[Analyses, Directed]]:
    return [(unit, Directed(unit.flow)) for unit in with_directives(inspection)]


def copies(inspection: Inspection) -> Iterator[tuple[Analyses, Copy]]:
    for unit, routine in directed(inspection):
        for copy in inspection.shared(copies_of, routine):
            yield unit, copy


class Routines:
    """The routines of a program, as `conclude` follows calls into them."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.checked = set(program.files)  # a finding may lie only in these
        self.forget()

    def forget(self) -> None:
        self._directed: dict[Analyses, Directed] = {}
        self._units: dict[Directed, Analyses] = {}
        self._allowances: dict[LoadedFile, Allowances] = {}

    def of(self, unit: Analyses) -> Directed:
        if unit not in self._directed:
            self._directed[unit] = Directed(unit.flow)
            self._units[self._directed[unit]] = unit
        return self._directed[unit]

    def unit(self, frame: Frame) -> Analyses:
        return self._units[frame.routine]

    def holding(self, hit: Hit, first: int) -> Analyses:
        """Return the routine of a finding, which `first` tells from others with its key."""
        units = self.program.load(hit.origin).routines[hit.unit]
        return next(each for each in units if each.body.unit.first == first)

    def defining(self, key: str) -> Analyses | None:
        """Return the one routine of the given configuration that has a key, unless it is a stub."""
        try:
            found = [each for each in self.program.definitions(key) if is_active(each)]
        except InputError:
            return None
        is_real = len(found) == 1 and not found[0].file.parsed.input.stub
        return found[0] if is_real and found[0].scope.key == key else None

    def callee(self, site: Site) -> tuple[Directed, dict[Symbol, Expr]] | None:
        targets = site.form.targets
        unit = self.defining(targets[0].key) if len(targets) == 1 else None
        actuals = None if unit is None else arguments_of(site)
        if unit is None or actuals is None:
            return None
        dummies = [dummy_of(unit, targets[0], index) for index in range(len(actuals))]
        return self.of(unit), {d: e for d, e in zip(dummies, actuals, strict=True) if d is not None}

    def move(self, hit: Hit, frame: Frame, line: Line, offset: int) -> bool:
        """Put a finding at a statement. Return false if a comment allows it there."""
        hit.spot = spot_of(self.unit(frame).file, line, offset)
        return not self.allows(hit.rule, frame, line)

    def allows(self, rule: str, frame: Frame, line: Line) -> bool:
        unit = self.unit(frame)
        if unit.file not in self._allowances:
            self._allowances[unit.file] = Allowances(unit.file.source)
        return self._allowances[unit.file].cover(unit.scope, line, rule, GROUP, "all")

    def trail(self, touch: Touch, message: str) -> list[Note]:
        """Return the calls that lead to a touch, and then the touch."""
        notes = [note(self.unit(touch.frame).file, touch.line, touch.offset, message)]
        frame = touch.frame
        while frame.caller is not None and frame.site is not None:
            site, frame = frame.site, frame.caller
            text = f"`{frame.routine.body.unit.name.name}` calls `{site.name}`"
            notes.append(note(self.unit(frame).file, site.stmt.line, site.offset, text))
        return notes[::-1]
