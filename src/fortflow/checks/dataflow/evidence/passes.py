"""The work that the rules share on one file, each part done once."""

from collections.abc import Iterator

from fortflow.analysis.faults.definitions import Definitions
from fortflow.analysis.faults.doubts import Doubts
from fortflow.analysis.faults.reachability import Reachability
from fortflow.analysis.faults.steps import Steps
from fortflow.analysis.faults.tracking import tracked
from fortflow.checks.dataflow.evidence.variants import Variants
from fortflow.checks.rule import Inspection
from fortflow.project.loaded import Analyses
from fortflow.semantics.symbols import ROUTINE_SCOPE


def routines(inspection: Inspection) -> Iterator[Analyses]:
    """Yield those of the file, unless it is a stub, whose bodies mean nothing."""
    if not inspection.file.parsed.input.stub:
        yield from (unit for unit in inspection.file.units if unit.scope.kind == ROUTINE_SCOPE)


def doubts_of(inspection: Inspection, unit: Analyses) -> Doubts:
    return inspection.shared(Variants, inspection.file).of(unit)


def steps_of(inspection: Inspection, unit: Analyses) -> Steps:
    return inspection.shared(_steps, unit, doubts_of(inspection, unit))


def definitions_of(inspection: Inspection, unit: Analyses, strict: bool = False) -> Definitions:
    return inspection.shared(Definitions, steps_of(inspection, unit), strict)


def reachability_of(inspection: Inspection, unit: Analyses) -> Reachability:
    return inspection.shared(Reachability, unit.flow, doubts_of(inspection, unit))


def _steps(unit: Analyses, doubts: Doubts) -> Steps:
    return Steps(unit.flow, doubts, tracked(unit.flow, doubts), False)
