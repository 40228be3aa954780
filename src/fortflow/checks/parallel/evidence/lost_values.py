"""Reports the private copies whose value is wanted after their region."""

from fortflow.analysis.races.copies import Copy, lost_value, unset_read
from fortflow.analysis.races.directed import directive_of
from fortflow.checks.parallel.evidence.listings import Listing, spelled
from fortflow.checks.parallel.evidence.passes import copies
from fortflow.checks.rule import Inspection, note


def find(inspection: Inspection) -> None:
    for unit, copy in copies(inspection):
        loss = lost_value(copy)
        if loss is None:
            continue
        directive, name, write = directive_of(copy.nest), copy.name, loss.write.access
        notes = [note(unit.file, directive.line, 0, "this directive makes the copy")]
        if loss.read is None:
            access, message = write, f"`{name}` is an output, but only a private copy is written"
        else:
            access = loss.read.access
            message = f"`{name}` is read after a region that wrote only a private copy"
            notes.insert(
                0, note(unit.file, write.stmt.line, write.offset, "the copy is written here")
            )
        subject = None
        if copy.is_on_loop() and not copy.is_implied and copy.is_always_set():
            message += f"; use {spelled('lastprivate', '', name)}"
            if _is_certain(copy):
                subject = Listing(unit.file, copy.nest.scope, directive, name, "lastprivate")
        elif copy.is_implied:
            message += "; copy it back, or reduce it"
        inspection.report(
            unit, access.stmt.line, access.offset, message, notes=notes, subject=subject
        )


def _is_certain(copy: Copy) -> bool:
    is_whole_team = copy.nest.name in ("parallel do", "parallel do simd")
    is_temporary = copy.uses[0].writes and unset_read(copy) is None
    return is_whole_team and copy.is_listed and not copy.symbol.rank and is_temporary
