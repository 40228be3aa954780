"""Where COMMON and EQUIVALENCE put variables.

Invariant: variables that may share a byte have overlapping extents. Where a size or an
offset is unknown, or compilers may pad, the extent is widened and is not `exact`.
"""

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_count, element_width, evaluate, type_of
from fortflow.semantics.declare import root_name
from fortflow.semantics.symbols import FAR, Extent, Scope, Symbol
from fortflow.syntax.expressions import CHARACTER, Apply, Expr, Range


def extent_of(symbol: Symbol) -> Extent | None:
    scope = symbol.scope
    if not scope.commons and not scope.equivalences:
        return None
    if scope.layout is None:
        scope.layout = {}
        for name, members in scope.commons.items():
            lay_out_common(scope.layout, f"/{name}/", members)
        lay_out_equivalences(scope.layout, scope)
    return scope.layout.get(symbol.name)


def byte_size(symbol: Symbol) -> int:
    count, width = element_count(symbol), element_width(symbol)
    return -1 if count < 0 or width < 0 or symbol.attributes & sym.POINTER else count * width


def lay_out_common(layout: dict[str, Extent], block: str, members: list[Symbol]) -> None:
    packed = padded = 0  # the offset without and with alignment; `padded` is FAR once unknown
    for symbol in members:
        size = byte_size(symbol)
        alignment = max(type_of(symbol).kind, 1)
        padded = min((padded + alignment - 1) // alignment * alignment, FAR)
        high = FAR if size < 0 else min(padded + size, FAR)
        layout[symbol.name] = Extent(block, packed, high, packed == padded and high < FAR)
        packed += max(size, 0)
        padded = high


def byte_offset(member: Expr, symbol: Symbol) -> int | None:
    """Return how far into its variable an object of an EQUIVALENCE set starts."""
    offset = 0
    while isinstance(member, Apply) and member.args:
        first = member.args[0]
        if isinstance(first, Range) and type_of(symbol).base == CHARACTER:
            start = 1 if first.low is None else evaluate(first.low, symbol.scope)
            if start is None:
                return None
            offset += (start - 1) * type_of(symbol).kind
        else:
            stride = element_width(symbol)
            for dimension, subscript in enumerate(member.args):
                index = evaluate(subscript, symbol.scope)
                low, high = bounds(symbol, dimension)
                if index is None or low is None or high is None or stride < 0:
                    return None
                offset += (index - low) * stride
                stride *= high - low + 1
        member = member.base
    return offset


def lay_out_equivalences(layout: dict[str, Extent], scope: Scope) -> None:
    links: dict[str, list[tuple[str, int | None]]] = {}  # a neighbour, and how much later it starts
    for members in scope.equivalences:
        first = root_name(members[0])
        anchor = byte_offset(members[0], scope.symbols[first])
        for member in members[1:]:
            name = root_name(member)
            offset = byte_offset(member, scope.symbols[name])
            shift = None if anchor is None or offset is None else anchor - offset
            links.setdefault(first, []).append((name, shift))
            links.setdefault(name, []).append((first, None if shift is None else -shift))
    placed: set[str] = set()
    for root in sorted(links, key=lambda name: name not in layout):  # COMMON members lead
        if root in placed:
            continue
        common = layout.get(root)
        block = f"/{scope.key}::{root}/" if common is None else common.block
        starts = {root: 0 if common is None else common.low}
        exact = common is None or common.exact
        group = [root]
        for name in group:
            for neighbour, shift in links[name]:
                exact = exact and shift is not None
                if neighbour not in starts:
                    starts[neighbour] = starts[name] + (shift or 0)
                    group.append(neighbour)
        placed.update(group)
        origin = min(starts.values()) if common is None else 0
        saved = any(scope.symbols[name].attributes & sym.SAVE for name in group)
        for name in group:
            symbol = scope.symbols[name]
            symbol.attributes |= sym.SAVE if saved else 0
            size, low = byte_size(symbol), starts[name] - origin
            if not exact:
                layout[name] = Extent(block, 0, FAR, False)
            else:
                layout[name] = Extent(block, low, FAR if size < 0 else low + size, size >= 0)
