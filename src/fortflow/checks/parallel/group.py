"""What the rules of the group share. It imports no analysis and nothing that rewrites."""

from fortflow.analysis.races.families import has_directives
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.rule import Fixer, Hit, Inspection
from fortflow.project.loaded import Analyses

GROUP = "parallel"


def with_directives(inspection: Inspection) -> list[Analyses]:
    return inspection.shared(_with_directives, inspection)


def _with_directives(inspection: Inspection) -> list[Analyses]:
    return [e for e in routines(inspection) if e.scope.unit and has_directives(e.scope.unit)]


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.parallel.fixes import add_clauses

    add_clauses(fixer, hits)
