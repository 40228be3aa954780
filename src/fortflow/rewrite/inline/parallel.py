"""Keeps the meaning of a callee's variables when its body moves inside OpenMP or OpenACC regions.

Data-sharing clauses govern only the text of a region, so a module variable that a callee
shared would fall under them once inlined.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import is_threadprivate
from fortflow.rewrite.inline.callsite import CallSite
from fortflow.rewrite.inline.roles import Role
from fortflow.rewrite.regions import PRIVATISING
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s

if TYPE_CHECKING:
    from fortflow.rewrite.inline.locals import Locals


def check_regions(call: CallSite) -> None:
    nest, callee = call.statement.nest, call.callee
    regions = () if nest is None else nest.regions
    if not regions:
        return
    if any(isinstance(item.stmt, s.Directive) for item in callee.items):
        if any(region.name != "parallel" or region.is_device for region in regions):
            raise callee.refuse("directive", "has directives that cannot nest in this region")
    for name, roles in callee.roles.of.items():
        symbol = callee.scope.symbols.get(name)
        if Role.COUNTER in roles and Role.INDEX not in roles and name not in callee.inner_names:
            if symbol is None or not callee.is_local(symbol) or callee.in_common(symbol):
                raise callee.refuse("directive", f"counts with {name}, which would become private")


def share(locals: Locals, symbol: Symbol, name: str, spelled: str, visible: bool) -> None:
    """Keep an outside variable shared. `visible` says that the directives can name it."""
    statement, caller = locals.statement, locals.caller
    if symbol.kind not in (sym.VARIABLE, sym.UNKNOWN, sym.NAMELIST):
        return
    if "default" in caller.inactive and "$" in caller.inactive:
        raise Refused(
            "inline-directive", "a DEFAULT clause under cpp may apply; switch it on with -D"
        )
    for region in () if statement.nest is None else statement.nest.regions:
        if name in region.clause(*PRIVATISING) or name in caller.counters(region):
            raise Refused(
                "inline-directive",
                f"the region makes {symbol.name} private, and the callee uses it",
            )
        default = region.clause("default")
        if not default or default == ["shared"] or name in region.clause("shared", "copyin"):
            continue
        if region.is_device or not visible or symbol.kind != sym.VARIABLE:
            raise Refused(
                "inline-directive",
                f"{symbol.name} needs a clause on the region's directive; add it",
            )
        if not is_threadprivate(caller.program, symbol):
            statement.needs.shared.setdefault(region.opener, {})[spelled] = None
