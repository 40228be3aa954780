"""What a callee can reach from an array element that it is given.

Invariant: by sequence association that is the rest of the array, unless every dummy that the
element may go to is known to be shorter.
"""

from fortflow.analysis import modes
from fortflow.analysis.body import Access, Site
from fortflow.analysis.loops.boxes import ALL, Box, Span, chain_of
from fortflow.analysis.loops.values import Values
from fortflow.analysis.outcomes import position_of
from fortflow.analysis.sites import describe_dummy
from fortflow.records import Dummy
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_width
from fortflow.semantics.lookup import find
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Scope


def reachable(values: Values, box: Box, access: Access, site: Site) -> Box:
    place = box.place
    size = dummy_size(
        values, access, site, -1 if place.symbol is None else element_width(place.symbol)
    )
    if size == 1:
        return box
    part = len(chain_of(place)) - 1
    spans = box.parts[part] if part < len(box.parts) else []
    start = spans[0].point() if spans else None
    wide = [ALL] * (len(spans) - 1) + [Span(spans[-1].low, None)] if spans else []
    if start is not None and size >= 0 and place is access.place:
        end, edge = start.shifted(size - 1), values.declared(place, 0, True, 0)
        if len(spans) == 1 or (edge is not None and values.algebra.at_most(end, edge, [])):
            wide = [Span(start, end)] + spans[1:]
    if access.symbol is not place.variable.data.symbol:
        wide = []  # the elements of a view follow each other in another way
    return box.moved(place, box.parts[:part] + [wide], False)


def dummy_size(values: Values, access: Access, site: Site, width: int) -> int:
    """Return the most elements that a callee's dummy has for an argument, or -1."""
    index, size = site.arguments.index(access), 0
    for target in site.form.targets:
        nodes = values.history.flow.solver.definitions(target.key)
        lists = [node.sketch.entries[target.key] for node in nodes]
        position = position_of(target, index)
        for dummies in lists or [interface(values.body.scope, target.name)]:
            if not 0 <= position < len(dummies):
                return -1
            dummy = dummies[position]
            may_be_longer = dummy.traits & modes.FIXED_LENGTH and not 0 <= dummy.width <= width
            if dummy.size < 0 or may_be_longer or 0 <= width < dummy.width:
                return -1
            size = max(size, dummy.size)
    return size if site.form.targets else -1


def interface(scope: Scope, name: str) -> list[Dummy]:
    symbol = find(scope, name)
    found = None if symbol is None or symbol.kind != sym.PROCEDURE else signature(symbol)
    return [] if found is None else [describe_dummy(each) for each in found.dummies]
