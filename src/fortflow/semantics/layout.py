"""Where COMMON and EQUIVALENCE put variables.

Invariant: variables that may share a byte have overlapping extents. Where a size or an
offset is unknown, or compilers may pad, the extent is widened and is not `exact`. Where
the default kinds vary, there is a layout for each usual build.
"""

from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import (
    bounds,
    element_count,
    element_width,
    evaluate,
    type_of,
    width_in,
)
from fortflow.semantics.declare import root_name
from fortflow.semantics.kinds import USUAL_BUILDS, kind_in
from fortflow.semantics.symbols import FAR, Extent, Scope, Symbol
from fortflow.syntax.expressions import CHARACTER, Apply, Expr, Range


def extent_of(symbol: Symbol) -> Extent | None:
    scope = symbol.scope
    if not scope.commons and not scope.equivalences:
        return None
    if scope.layout is None:
        layout = scope.layout = lay_out(scope, 0)
        if any(type_of(scope.symbols[name]).by_build for name in layout):
            others = [lay_out(scope, build) for build in range(1, len(USUAL_BUILDS))]
            for name, usual in layout.items():
                layout[name] = enclosing([usual] + [other[name] for other in others])
    return scope.layout.get(symbol.name)


def lay_out(scope: Scope, build: int) -> dict[str, Extent]:
    layout: dict[str, Extent] = {}
    for name, members in scope.commons.items():
        lay_out_common(layout, f"/{name}/", members, build)
    lay_out_equivalences(layout, scope, build)
    return layout


def enclosing(by_build: list[Extent]) -> Extent:
    """Return the one extent that stands for a variable's in each usual build."""
    if len({(each.low, each.high, each.exact) for each in by_build}) == 1:
        return by_build[0]
    low, high = min([each.low for each in by_build]), max([each.high for each in by_build])
    extent = Extent(by_build[0].block, low, high, all(each.exact for each in by_build))
    extent.by_build = by_build
    return extent


def extent_text(extent: Extent) -> str:
    """Return it as the fields that `read_extent` takes, each after a bar."""
    text = f"|{extent.block}|{extent.low}|{extent.high}"
    for each in extent.by_build or []:
        text += f"|{each.low},{each.high},{int(each.exact)}"
    return text


def read_extent(fields: list[str], exact: bool) -> Extent:
    extent = Extent(fields[0], int(fields[1]), int(fields[2]), exact)
    if len(fields) > 3:
        rows = [field.split(",") for field in fields[3:]]
        extent.by_build = [Extent(fields[0], int(r[0]), int(r[1]), r[2] == "1") for r in rows]
    return extent


def byte_size(symbol: Symbol) -> int:
    return size_with(symbol, element_width(symbol))


def size_with(symbol: Symbol, width: int) -> int:
    count = element_count(symbol)
    return -1 if count < 0 or width < 0 or symbol.attributes & sym.POINTER else count * width


def lay_out_common(
    layout: dict[str, Extent], block: str, members: list[Symbol], build: int
) -> None:
    packed = padded = 0  # the offset without and with alignment; `padded` is FAR once unknown
    for symbol in members:
        size = size_with(symbol, width_in(symbol, build))
        alignment = max(kind_in(type_of(symbol), build), 1)
        padded = min((padded + alignment - 1) // alignment * alignment, FAR)
        high = FAR if size < 0 else min(padded + size, FAR)
        layout[symbol.name] = Extent(block, packed, high, packed == padded and high < FAR)
        packed += max(size, 0)
        padded = high


def byte_offset(member: Expr, symbol: Symbol, build: int) -> int | None:
    """Return how far into its variable an object of an EQUIVALENCE set starts."""
    offset = 0
    while isinstance(member, Apply) and member.args:
        first = member.args[0]
        if isinstance(first, Range) and type_of(symbol).base == CHARACTER:
            start = 1 if first.low is None else evaluate(first.low, symbol.scope)
            if start is None or not type_of(symbol).kind:
                return None
            offset += (start - 1) * type_of(symbol).kind
        else:
            stride = width_in(symbol, build)
            for dimension, subscript in enumerate(member.args):
                index = evaluate(subscript, symbol.scope)
                low, high = bounds(symbol, dimension)
                if index is None or low is None or high is None or stride < 0:
                    return None
                offset += (index - low) * stride
                stride *= high - low + 1
        member = member.base
    return offset


def lay_out_equivalences(layout: dict[str, Extent], scope: Scope, build: int) -> None:
    links: dict[str, list[tuple[str, int | None]]] = {}  # a neighbour, and how much later it starts
    for members in scope.equivalences:
        first = root_name(members[0])
        anchor = byte_offset(members[0], scope.symbols[first], build)
        for member in members[1:]:
            name = root_name(member)
            offset = byte_offset(member, scope.symbols[name], build)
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
            size, low = size_with(symbol, width_in(symbol, build)), starts[name] - origin
            if not exact:
                layout[name] = Extent(block, 0, FAR, False)
            else:
                layout[name] = Extent(block, low, FAR if size < 0 else low + size, size >= 0)
