"""Keeps the meaning of a callee's variables when its body moves inside OpenMP or OpenACC regions.

Data-sharing clauses govern only the text of a region, so a module variable that a callee
shared would fall under them once inlined.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.directives.regions import Nest, is_for_device
from fortflow.analysis.directives.sharing import PRIVATISING
from fortflow.edit.edits import Refused
from fortflow.edit.traits import common_of
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import find
from fortflow.semantics.procedure_directives import has_variant
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.variation import is_declared_in
from fortflow.source.lines import OPENACC, VARIES
from fortflow.syntax.directive_table import TRANSFORMING
from fortflow.syntax.statements import Directive
from fortflow.transforms.inline.callsite import CallSite

if TYPE_CHECKING:
    from fortflow.transforms.inline.locals import Locals


# These may stand in any region but a SIMD one or one of their own name.
_NEST_FREELY = ("atomic", "critical", "flush", "simd", "parallel")


def check_regions(call: CallSite) -> None:
    nest, callee = call.statement.nest, call.callee
    regions = () if nest is None else nest.regions
    if not regions:
        return
    for name in callee.procedures:
        if has_variant(callee.scope, name):
            raise callee.refuse("directive", f"calls {name}, whose variant this region may choose")
    for stmt in callee.directives:
        if not all(_may_nest(stmt, region) for region in regions):
            raise callee.refuse("directive", "has directives that cannot nest in this region")
    for name in callee.counters:
        symbol = callee.scope.symbols.get(name)
        is_own = symbol is not None and callee.is_local(symbol) and common_of(symbol) is None
        if not is_own or symbol in callee.kept:
            raise callee.refuse("directive", f"counts with {name}, which would become private")


def _may_nest(stmt: Directive, region: Nest) -> bool:
    name = stmt.constructs[0]
    if stmt.family == OPENACC:
        return name == "atomic"
    # A task copies its routine's dummies, but would share the actuals with the team.
    if region.is_device or is_for_device(stmt) or name.startswith("task"):
        return False
    if region.name == "parallel" or name == "atomic" or name in TRANSFORMING:
        return True
    return name in _NEST_FREELY and not region.has("simd", "critical")


def can_name(call: CallSite, symbol: Symbol, name: str) -> bool:
    """Tell whether new code in the call's regions can read a variable with no new clause."""
    nest = call.statement.nest
    return symbol.kind == sym.CONSTANT or all(
        name in region.listed("shared")
        or (
            not region.is_device
            and not region.defaults()
            and name not in region.listed(*PRIVATISING)
        )
        for region in (() if nest is None else nest.regions)
    )


def share(locals: Locals, symbol: Symbol, name: str, spelled: str, visible: bool) -> None:
    """Keep an outside variable shared. `visible` says that the directives can name it."""
    statement = locals.statement
    if symbol.kind not in (sym.VARIABLE, sym.UNKNOWN, sym.NAMELIST):
        return

    def is_listed(names: list[str]) -> bool:
        """A clause may have it under another name."""
        found = [find(statement.scope, each) for each in names]
        return name in names or any(each and each.key() == symbol.key() for each in found)

    for region in () if statement.nest is None else statement.nest.regions:
        if is_listed([*region.listed(*PRIVATISING), *region.counters]):
            raise Refused(
                "inline-directive",
                f"the region makes {symbol.name} private, and the callee uses it",
            )
        default = region.defaults()
        if not default or default == {"shared"} or is_listed(region.listed("shared", "copyin")):
            continue
        line = region.opener.line
        can_list = (
            visible
            and not line.flags & VARIES
            and is_declared_in(statement.scope, name, line.branch)
        )
        if region.is_device or not can_list or symbol.kind != sym.VARIABLE:
            raise Refused(
                "inline-directive",
                f"{symbol.name} needs a clause on the region's directive; add it",
            )
        if not symbol.attributes & sym.THREADPRIVATE:
            locals.caller.additions.list_in(region.opener, "shared", spelled)
