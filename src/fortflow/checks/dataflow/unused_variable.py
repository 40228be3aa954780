"""A variable is declared and never named again."""

from fortflow.checks.dataflow.evidence.usage import Entry, Usage, entries_of, usages
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import HAS_FINALISER, HAS_UNKNOWN, type_traits
from fortflow.semantics.varying_types import type_varies
from fortflow.source.lines import VARIES

PAGE = """\
A local variable, or a private one of a module, is declared and never named again.

```fortran
subroutine clear(a)
  real, intent(out) :: a(:)
  integer :: i
  a = 0
end subroutine clear
```

Dummies and named constants are not reported, nor what lies in COMMON, EQUIVALENCE, DATA or a
namelist, has BIND(C), may have a finaliser, or is declared in an included file. A use in a
contained procedure, an inactive cpp branch, a macro or a directive counts. A variable that is only
assigned is a `dead-store`.

The fix takes the name out of its type and attribute statements in all cpp branches, and deletes
one that is left empty. Comments stay.
"""

_NEEDED = sym.DUMMY | sym.RESULT | sym.BIND | sym.VOLATILE | sym.ASYNCHRONOUS


def find(inspection: Inspection) -> None:
    for usage in usages(inspection):
        scope, names = usage.scope, usage.names
        for name, symbol in scope.symbols.items():
            if name not in names and symbol.kind == sym.VARIABLE and usage.is_unused(name):
                entries = inspection.shared(entries_of, usage.unit).get(name, [])
                _report(inspection, usage, symbol, entries)
        for index, block in usage.unit.blocks.items():
            inside = usage.analyses.body.scopes[index + 1]
            for name, entries in entries_of(block).items():
                own = inside.symbols.get(name)
                if own is not None and own.kind == sym.VARIABLE and usage.is_unused(name):
                    _report(inspection, usage, own, entries)


def _report(inspection: Inspection, usage: Usage, symbol: sym.Symbol, entries: list[Entry]) -> None:
    if symbol.attributes & _NEEDED or symbol.scope.open or not entries:
        return
    type = type_of(symbol)
    if type_traits(type) & (HAS_FINALISER | HAS_UNKNOWN):
        return
    if symbol.varies & sym.OTHER_TYPE and _may_be_derived(entries):
        return  # the other type may have a finaliser
    if type.base == sym.DERIVED and type_varies(type, False):
        return
    if all(stmt.line.file == inspection.file.path for stmt, _ in entries):
        stmt, name = entries[0]
        message = f"`{name.name}` is declared but never used"
        subject = (inspection.file, entries)
        inspection.report(usage.analyses, stmt.line, name.start, message, subject=subject)


def _may_be_derived(entries: list[Entry]) -> bool:
    return any(
        stmt.line.flags & VARIES or (stmt.type is not None and stmt.type.name is not None)
        for stmt, _ in entries
    )


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.dataflow.fixes.lists import drop_entries

    drop_entries(fixer, hits)


RULE = Rule(
    name="unused-variable",
    group="dataflow",
    summary="A variable is declared and never named again.",
    page=PAGE,
    find=find,
    severity="tidy-up",
    fix=fix,
    local=True,
)
