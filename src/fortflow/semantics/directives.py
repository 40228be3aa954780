"""Gives symbols what the directives of a specification part say of them.

Invariant: a COMMON block's name stands for all its members, and a directive counts whichever
configuration has it.
"""

from typing import Final

from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import OPENACC, OPENMP, VENDOR
from fortflow.syntax.declarations import Unit
from fortflow.syntax.directive_table import DECLARATION
from fortflow.syntax.expressions import Apply, Coindexed, Component, Expr, Name
from fortflow.syntax.statements import Clause, Directive

_ADVICE: Final = (
    *("inline", "noinline", "forceinline", "inline always", "inline never"),
    *("optimize", "nooptimize", "cache_align", "vfunction"),
)


def variable_of(item: Expr) -> str:
    """Return the name of the variable that a list item is a part of, or nothing."""
    while isinstance(item, (Apply, Component, Coindexed)):
        item = item.base
    return item.name if isinstance(item, Name) else ""


def listed_names(scope: Scope, clause: Clause) -> list[str]:
    """Return the variables that a clause lists, or may list if it is not understood."""
    names = [name for name in [variable_of(item) for item in clause.items] if name]
    doubtful = [] if clause.understood else clause.mentions
    for block in clause.blocks + doubtful:
        home: Scope | None = scope
        while home is not None and block.name not in home.commons:
            home = home.host
        if home is not None:
            names += [member.name for member in home.commons[block.name]]
    return names + [name.name for name in doubtful]


def names_common(stmt: Directive) -> bool:
    return any(clause.blocks for form in stmt.forms() for clause in form.clauses)


def is_threadprivate(stmt: Directive) -> bool:
    return stmt.name == "threadprivate" or stmt.name == "groupprivate"


def declares_device_data(stmt: Directive) -> bool:
    return stmt.name == ("declare" if stmt.family == OPENACC else "declare target")


def declare_directives(scope: Scope) -> None:
    for stmt in scope.directives:
        if is_threadprivate(stmt):
            _give(scope, stmt, sym.THREADPRIVATE, True)
        elif declares_device_data(stmt):
            alone = scope.host is None and not scope.wildcards and not scope.open
            _give(scope, stmt, sym.ON_DEVICE, alone and not scope.implicit_none)


def _give(scope: Scope, stmt: Directive, attribute: int, declares: bool) -> None:
    """`declares` says that a name with no declaration is the scope's own, implicitly typed."""
    own = "" if scope.unit is None else scope.unit.name.name
    for clause in stmt.clauses:
        for name in listed_names(scope, clause):
            is_new = declares and clause.understood and name != own and name not in scope.imports
            if is_new or name in scope.symbols:
                scope.declare(name).attributes |= attribute


def declaring(unit: Unit | None) -> list[Directive]:
    """Return the directives of a unit's specification part."""
    stmts = [] if unit is None else unit.declarations
    return [stmt for stmt in stmts if isinstance(stmt, Directive)]


def is_device_mark(stmt: Directive) -> bool:
    """Tell whether it is of a kind that compiles procedures for a device."""
    return stmt.name == ("routine" if stmt.family == OPENACC else "declare target")


def device_marks(name: str, own: Unit | None, others: list[Unit | None]) -> list[Directive]:
    """Return the directives that compile a procedure for a device, in its unit or naming it."""
    found: list[Directive] = []
    for unit in [own, *others]:
        for stmt in declaring(unit):
            if is_device_mark(stmt):
                lists = stmt.named("", "to", "enter", "link", "local")
                names = [variable_of(each) for x in lists for each in [*x.items, *x.mentions]]
                if name in names or (unit is own and not lists):
                    found.append(stmt)
    return found


def unit_attributes(name: str, own: Unit | None, others: list[Unit | None]) -> int:
    """Return what directives in a procedure's unit, and in other units, say of it."""
    found = sym.ON_DEVICE if device_marks(name, own, others) else 0
    for unit in [own, *others]:
        for stmt in declaring(unit):
            if stmt.family == OPENMP and stmt.name == "declare variant":
                names = [each.name for clause in stmt.named("") for each in clause.mentions]
                is_base = names[0] == name if len(names) > 1 else unit is own
                found |= sym.VARIANT if is_base else 0
            elif stmt.family == OPENACC and stmt.name == "routine" and stmt.named("bind"):
                found |= sym.VARIANT if stmt in device_marks(name, own, others) else 0
    return found


def is_hint(stmt: Directive) -> bool:
    """Tell whether it only advises an optimiser, so that leaving it out changes no result."""
    if stmt.family != VENDOR or not stmt.known or stmt.sentinel.startswith("$"):
        return False  # such as `$cuf` and the marks of source-to-source tools
    return stmt.association != DECLARATION or stmt.name in _ADVICE
