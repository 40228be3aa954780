"""A dummy has no INTENT, and the call tree shows which it should have."""

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.faults.arguments import Usage, is_placeholder, usages
from fortflow.analysis.faults.threads import is_unordered
from fortflow.analysis.faults.tracking import ELUSIVE, INTENTS, is_hidden
from fortflow.checks.dataflow.evidence.callees import (
    Fact,
    Relied,
    fact_of,
    followed_hits,
    reliances,
)
from fortflow.checks.dataflow.evidence.hidden_names import hidden_names
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.dataflow.evidence.usage import entries_of
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import HAS_POINTERS, type_traits
from fortflow.semantics.guards import dummies_vary
from fortflow.semantics.varying_types import type_varies
from fortflow.syntax.declarations import MODULE_PROCEDURE, Grouping, Unit
from fortflow.syntax.statements import Entry

PAGE = """\
A dummy has no INTENT. The finding gives the one that the routine and its callees call for:

| Intent | When |
|---|---|
| IN | Nothing writes it. For a pointer, nothing changes its association |
| OUT | Every path overwrites all of it before any read, and it has nothing to deallocate or reset |
| INOUT | Otherwise, so that what is not overwritten keeps its value |

```fortran
subroutine scale(x, factor, old)
  real :: x, old
  real :: factor
  old = x
  x = x * factor
end subroutine scale
```

The intent holds in every cpp configuration. Nothing is reported where it cannot be known: the dummy
goes to a routine without a body, a pointer may be aimed at it, a directive lists it here or in a
callee, or another configuration gives it another type or other attributes.

The fix adds the attribute to the declaration, or an INTENT statement after one that lists other
names too. Interface blocks for the routine get the same, that of a separate module procedure
too. It is refused if a caller in any configuration passes what OUT or INOUT does not allow, such as
a constant, and for a routine that has to match others: one that is passed as an argument, bound to
a type, named or declared by a PROCEDURE statement, or defines an operator. A pointer gets none in a
build for Fortran 95.
"""

_SETTLED = INTENTS | sym.VALUE | sym.EXTERNAL | ELUSIVE
_HOW = {
    "in": "never written",
    "out": "set before it is read",
    "inout": "written, and its old value may matter",
}


def find(inspection: Inspection) -> Fact:
    inner: dict[Analyses | None, list[Analyses]] = {}
    for unit in inspection.file.units:
        inner.setdefault(unit.host, []).append(unit)
    for unit in routines(inspection):
        dummies = [
            symbol
            for symbol in unit.scope.symbols.values()
            if symbol.attributes & (sym.DUMMY | _SETTLED) == sym.DUMMY
            and symbol.kind == sym.VARIABLE
        ]
        if not dummies or unit.scope.open or is_placeholder(unit.body):
            continue
        if unit.body.unit.kind != MODULE_PROCEDURE and not dummies_vary(unit.body.unit):
            _inspect(inspection, [unit, *inner.get(unit, [])], dummies)
    return fact_of(inspection)


def _inspect(inspection: Inspection, family: list[Analyses], dummies: list[sym.Symbol]) -> None:
    unit = family[0]
    header, hidden = unit.body.unit, hidden_names(unit)
    called = {a.symbol for each in family for a in each.body.accesses if a.mode & modes.CALL}
    uses: dict[sym.Symbol, list[tuple[Analyses, Usage]]] = {symbol: [] for symbol in dummies}
    for each in family:
        known = each.body.variables
        found = usages(each.flow, [known[symbol] for symbol in dummies if symbol in known])
        for variable, usage in found.items():
            assert variable.data.symbol is not None
            aimed = variable.traits & places.TARGET and variable.traits & places.ESCAPED
            usage.unknown |= bool(aimed or variable.traits & places.VOLATILE)
            uses[variable.data.symbol].append((each, usage))
    entries = inspection.shared(entries_of, header)
    headers: list[Entry | Unit] = [*header.entries, header]
    listed = {name.name: (each, name) for each in headers for name in each.dummies}
    for symbol in dummies:
        name = symbol.name
        if symbol in called or is_hidden(symbol, name, unit.scope, hidden):
            continue
        if symbol.attributes & sym.POINTER and name in _in_namelists(family):
            continue
        stmt, spelled = entries[name][0] if name in entries else listed[name]
        if stmt.line.file != inspection.file.path:
            continue
        if any(usage.written for _, usage in uses[symbol]):
            intent = "out" if _is_output(unit, symbol) else "inout"
        elif any(usage.unknown for _, usage in uses[symbol]):
            continue
        else:
            intent = "in"
        relied = [reliances(inspection, e, e.body.variables[symbol])[0] for e, _ in uses[symbol]]
        message = f"`{name}` has no INTENT; it is {_HOW[intent]}, so it is INTENT({intent.upper()})"
        passed = [access for _, usage in uses[symbol] for access in usage.passed]
        data: Relied = ([call for calls in relied for call in calls], [])
        subject = (unit, symbol, intent, passed)
        inspection.report(unit, stmt.line, spelled.start, message, data=data, subject=subject)


def _in_namelists(family: list[Analyses]) -> set[str]:
    """Compilers let no namelist READ fill a dummy with INTENT(IN), even through a pointer."""
    declarations = [stmt for each in family for stmt in each.body.unit.declarations]
    lists = [
        stmt for stmt in declarations if isinstance(stmt, Grouping) and stmt.verb == "namelist"
    ]
    return {each.name.name for stmt in lists for _, members in stmt.groups for each in members}


def _is_output(unit: Analyses, symbol: sym.Symbol) -> bool:
    type = type_of(symbol)
    if symbol.attributes & (sym.ALLOCATABLE | sym.POINTER) or type.polymorphic:
        return False
    if type_traits(type) & ~HAS_POINTERS or symbol.rank == sym.ANY_RANK:
        return False
    if type.base == sym.DERIVED and type_varies(type, True):
        return False
    if is_unordered(unit.body.unit) or unit.body.unit.entries:
        return False
    solver = unit.flow.solver
    found = solver.effects(unit.scope.key)
    effects = found[0] if len(found) == 1 else solver.effects_of(unit.sketch)
    paths = effects.arguments.get(symbol.name, {})
    reads = any(flags & modes.READ for flags in paths.values())
    return effects.returns and not reads and paths.get("", 0) & modes.KILL != 0


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.checks.dataflow.fixes.intents import add_intents

    add_intents(fixer, hits)


RULE = Rule(
    name="missing-intent",
    group="dataflow",
    summary="A dummy has no INTENT, and the call tree shows which it should have.",
    page=PAGE,
    find=find,
    severity="tidy-up",
    conclude=followed_hits,
    fix=fix,
    local=True,
)
