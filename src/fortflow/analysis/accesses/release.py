"""Breaks the cycles in a unit's analyses, so that they are freed without the collector.

Invariant: it changes nothing that other units of other files share. Nobody may use what it is
given afterwards. A cycle that it misses only waits for the collector.
"""

from typing import Final

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.places import NO_PATHS, NO_PLACES, Variable
from fortflow.semantics.symbols import Scope

_NOWHERE: Final = Variable("", "", 0, "").data


def release_body(body: Body) -> None:
    for access in body.accesses:
        access.twin = None
    for site in body.calls:
        site.arguments = []
        site.marker.site = None
    for variable in body.variables.values():
        for place in variable.places:
            place.parts = place.guards = NO_PLACES
            place.pointer = place.descriptor = None
            place.components = None
        variable.places = variable.sources = NO_PLACES
        variable.data, variable.paths = _NOWHERE, NO_PATHS
    for scope in set(body.scopes):
        release_scope(scope)


def release_scope(scope: Scope) -> None:
    """Its tree goes too, which is most of what a missed cycle would hold."""
    scope.unit = scope.header = None
    scope.symbols = {}
    scope.found.clear()
    scope.visible.clear()
    scope.supplies.clear()
    scope.commons.clear()
