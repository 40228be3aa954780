"""Reports the private copies that are read before they have a value."""

from fortflow.analysis.races.copies import unset_read
from fortflow.analysis.races.directed import directive_of
from fortflow.checks.parallel.evidence.listings import Listing, spelled
from fortflow.checks.parallel.evidence.passes import copies
from fortflow.checks.rule import Inspection, note
from fortflow.source.lines import OPENACC


def find(inspection: Inspection) -> None:
    for unit, copy in copies(inspection):
        read = unset_read(copy)
        if read is None:
            continue
        directive, name = directive_of(copy.nest), copy.name
        has_clause = directive.family != OPENACC or copy.nest.has("parallel", "serial")
        has_clause &= copy.nest.name not in ("simd", "loop")
        message = f"the private copy of `{name}` is read before it has a value"
        subject = None
        if has_clause and (not copy.writes or copy.is_set_before()):
            message += f"; use {spelled('firstprivate', '', name)}"
            if copy.is_listed and not copy.writes:
                subject = Listing(unit.file, copy.nest.scope, directive, name, "firstprivate")
        notes = [note(unit.file, directive.line, 0, "this directive makes the copy")]
        line, offset = read.access.stmt.line, read.access.offset
        inspection.report(unit, line, offset, message, notes=notes, subject=subject)
