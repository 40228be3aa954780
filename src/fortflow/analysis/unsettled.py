"""The calls and variables of a routine that another cpp configuration may declare otherwise."""

from fortflow.analysis.accesses.body import Body, Site
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.symbols import Scope
from fortflow.semantics.unsettled import name_may_differ, type_may_differ


def may_reach_another(scope: Scope, site: Site) -> bool:
    """Tell whether cpp may send a call of the routine `scope` to some other procedure."""
    if "%" not in site.name and name_may_differ(scope, site.name):
        return True
    if site.name.isidentifier():
        return False
    bound = site.arguments[:1] if "%" in site.name else site.arguments  # or an operator's
    return any(each is not None and type_may_differ(each.type(), True) for each in bound)


def unsettled_sites(body: Body) -> list[Site]:
    found: list[Site] = []
    settled: set[str] = set()
    for site in body.sites:
        if site.name in settled:
            continue
        if may_reach_another(body.scope, site):
            found.append(site)
        elif site.name.isidentifier():
            settled.add(site.name)
    return found


def unsettled_variables(body: Body) -> set[str]:
    """Return the names of those whose types may differ, whether or not they are used."""
    found: set[str] = set()
    for symbol in [*body.scope.symbols.values(), *body.variables]:
        spec = symbol.spec
        if symbol.kind == sym.VARIABLE and spec is not None and spec.name is not None:
            is_chosen = name_may_differ(symbol.scope, spec.name.name)
            if is_chosen or type_may_differ(type_of(symbol), False):
                found.add(symbol.name)
    return found
