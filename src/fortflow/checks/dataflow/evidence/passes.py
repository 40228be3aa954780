"""The work that the rules share on one file, each part done once."""

from collections.abc import Iterator

from fortflow.analysis.faults.definitions import Definitions
from fortflow.analysis.faults.reachability import Reachability
from fortflow.analysis.faults.steps import Steps
from fortflow.analysis.faults.tracking import tracked
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.rule import Inspection
from fortflow.project.loaded import Analyses
from fortflow.semantics.symbols import ROUTINE_SCOPE
from fortflow.source.lines import INACTIVE


def routines(inspection: Inspection) -> Iterator[Analyses]:
    """Yield those of the given configuration, unless the file is a stub, which means nothing."""
    if not inspection.file.parsed.input.stub:
        for unit in inspection.file.units:
            if unit.scope.kind == ROUTINE_SCOPE and is_active(unit):
                yield unit


def is_active(unit: Analyses) -> bool:
    return unit.scope.unit is not None and not unit.scope.unit.line.flags & INACTIVE


def steps_of(inspection: Inspection, unit: Analyses) -> Steps:
    return inspection.shared(steps_in, unit)


def steps_in(unit: Analyses) -> Steps:
    return Steps(unit.flow, tracked(unit.flow, hidden_names(unit)), False)


def definitions_of(inspection: Inspection, unit: Analyses, strict: bool = False) -> Definitions:
    return inspection.shared(Definitions, steps_of(inspection, unit), strict)


def reachability_of(inspection: Inspection, unit: Analyses) -> Reachability:
    return inspection.shared(Reachability, unit.flow)
