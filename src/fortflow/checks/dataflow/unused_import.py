"""A USE brings in something that is never used."""

from fortflow.analysis.faults.names import OPERATORS
from fortflow.checks.dataflow.evidence.usage import Usage, entries_of, usages
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports, visible
from fortflow.semantics.modules import module_scope
from fortflow.semantics.wildcards import mentioned_among
from fortflow.syntax.declarations import Unit, Use
from fortflow.syntax.statements import Block

PAGE = """\
A name in an ONLY list is never used, or nothing is used of a module that is imported whole. Each
such USE makes the file wait for the module in a build, and compile again when it changes.

```fortran
subroutine greet()
  use iso_fortran_env, only: error_unit, output_unit
  write (output_unit, *) 'hello'
end subroutine greet
```

What a module passes on to its own users is in use, and so are defined assignment and defined I/O. A
use in a contained procedure, an inactive cpp branch, a macro or a directive counts. A USE in an
included file is not reported, nor one without ONLY of a module that is not among the sources, nor
one of `ieee_features`, which has its effect by being there.

The fix takes the name out of the list, and deletes a USE that is left empty. Comments stay.
"""

_FEATURES = "ieee_features"  # to import one of its names is to ask for that feature
_UNSPELLED = ["assignment(=)"] + [
    f"{verb}({form})" for verb in ("read", "write") for form in ("formatted", "unformatted")
]


def find(inspection: Inspection) -> None:
    for usage in usages(inspection):
        for stmt in usage.unit.declarations if usage.is_known else []:
            if isinstance(stmt, Use) and stmt.line.file == inspection.file.path:
                if stmt.only:
                    _listed(inspection, usage, stmt, usage.unit)
                elif _is_idle(inspection, usage, stmt):
                    message = f"`{stmt.module}` is imported, but nothing in it is used"
                    subject = (inspection.file, [(stmt, None)])
                    inspection.report(usage.analyses, stmt.line, 0, message, subject=subject)
        for block in usage.unit.blocks.values() if usage.is_known else []:
            uses = [each for each in block.declarations if isinstance(each, Use)]
            for stmt in uses if all(each.only for each in uses) else []:
                if stmt.line.file == inspection.file.path:
                    _listed(inspection, usage, stmt, block)


def _listed(inspection: Inspection, usage: Usage, stmt: Use, holder: Unit | Block) -> None:
    if stmt.module == _FEATURES:
        return
    for name, remote in stmt.items:
        word = name.name
        if word in usage.names or word in _UNSPELLED or not usage.is_unused(word):
            continue
        if word.startswith("operator(") and _may_use(usage, word[9:-1]):
            continue
        if word != remote and stmt.module in usage.scope.wildcards:
            continue  # the rename keeps the module's own name out of the way
        listed = inspection.shared(entries_of, holder).get(word, [])
        message = f"`{word}` is imported from `{stmt.module}` but never used"
        subject = (inspection.file, [(stmt, name), *listed])
        inspection.report(usage.analyses, stmt.line, name.start, message, subject=subject)


def _may_use(usage: Usage, operator: str) -> bool:
    return operator in usage.names or OPERATORS in usage.names


def _needed_names(usage: Usage) -> set[str]:
    names = {n if n[0].isalpha() else f"operator({n})" for n in usage.names}
    return names.union(_UNSPELLED, usage.scope.access)


def _is_idle(inspection: Inspection, usage: Usage, stmt: Use) -> bool:
    """Tell whether a USE without ONLY supplies nothing."""
    scope = usage.scope
    if scope.kind == sym.MODULE_SCOPE and not scope.private:
        return False
    if stmt.items or stmt.nature == "intrinsic" or stmt.module == _FEATURES:
        return False
    if OPERATORS in usage.names or not scope.library.interfaces.get(stmt.module):
        return False
    module = module_scope(scope.library, stmt.module, scope.file)
    names = mentioned_among(module, inspection.shared(_needed_names, usage))
    return not any(exports(module, name) and visible(module, name) for name in names)


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.dataflow.fixes.lists import drop_entries

    drop_entries(fixer, hits)


RULE = Rule(
    name="unused-import",
    group="dataflow",
    summary="A USE brings in something that is never used.",
    page=PAGE,
    find=find,
    severity="tidy-up",
    fix=fix,
    local=True,
)
