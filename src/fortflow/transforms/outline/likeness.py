"""Lines up the names and literals of cuts that are to share one routine.

Invariant: what is returned describes every cut exactly. Variables map one to one, and a
constant differs only where a variable could stand in its place and give the same value.
"""

from typing import NamedTuple

from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Refused
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import literal_type, type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.kinds import kind_key
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Symbol, Type
from fortflow.source.lines import Line
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, ComplexPair, Expr, Keyword, Literal, Name, Operation
from fortflow.syntax.walk import action_of, children, expressions, is_format, names_in
from fortflow.transforms.outline.cut import Cut, Piece

_CARRIED = sym.ALLOCATABLE | sym.POINTER | sym.OPTIONAL | sym.VOLATILE


class Column(NamedTuple):
    """One name or constant of the first cut, and what stands for it in each."""

    texts: list[str]
    symbols: list[Symbol | None]
    places: list[tuple[Line, Expr]]  # where a constant that differs stands in the first cut
    is_data: bool = True
    type: Type | None = None


def _differ(why: str) -> Refused:
    return Refused("outline-unlike", f"the copies differ in {why}")


def _symbol(piece: Piece, leaf: Name | Literal) -> Symbol | None:
    symbol = find(piece.scope, leaf.name) if isinstance(leaf, Name) else None
    return None if symbol is PERHAPS else symbol


def _is_own(cut: Cut, symbol: Symbol | None, name: str) -> bool:
    """Tell whether a construct inside the cut declares or imports it."""
    if symbol is None or symbol.scope.kind in (sym.ROUTINE_SCOPE, sym.INTERFACE_SCOPE):
        return False
    if symbol.scope.kind == sym.CONSTRUCT_SCOPE:
        return symbol.scope not in cut.outer_scopes
    return find(cut.scope, name.lower()) is not symbol


def _skeleton(piece: Piece) -> str:
    text, parts, at = piece.stmt.line.text, [], 0
    for leaf in piece.leaves:
        parts.append(text[at : leaf.start])
        at = max(at, leaf.end)
    kept = "\0".join([*parts, text[at:]])
    plain = kept if is_format(piece.stmt) else kept.lower().replace(" ", "")
    return f"{piece.stmt.line.label} {plain}"


def align(cuts: list[Cut]) -> tuple[dict[str, Column], list[Column]]:
    """Return the first cut's names, and the constants that differ between the cuts."""
    if len(cuts) > 1:
        _check_text(cuts)
    names: dict[str, Column] = {}
    constants: dict[tuple[str, ...], Column] = {}
    taken: list[dict[Symbol | None, str]] = [{} for _ in cuts]
    for pieces in zip(*[cut.pieces for cut in cuts], strict=True):
        if isinstance(pieces[0].stmt, s.End) and pieces[0].stmt.implied:
            continue
        for leaves in zip(*[piece.leaves for piece in pieces], strict=True):
            rows = list(zip(cuts, pieces, leaves, strict=True))
            texts = [piece.stmt.line.text[leaf.start : leaf.end] for _, piece, leaf in rows]
            symbols = [_symbol(piece, leaf) for _, piece, leaf in rows]
            first = leaves[0]
            data = [cut.host.is_data(symbol) for cut, symbol in zip(cuts, symbols, strict=True)]
            if any(map(_is_own, cuts, symbols, texts)):
                _check_own(cuts, texts, symbols)
            elif isinstance(first, Name) and all(data):
                column = names.setdefault(first.name, Column(texts, symbols, []))
                owners = [
                    seen.setdefault(s_, first.name) for seen, s_ in zip(taken, symbols, strict=True)
                ]
                if column.symbols != symbols or set(owners) != {first.name}:
                    raise _differ(f"the role of {texts[0]}")
                _check_alike(symbols)
            elif not _is_same(rows, texts, symbols):
                type = _constant_type(rows, symbols)
                key = (*texts, type.base)
                column = constants.setdefault(key, Column(texts, symbols, [], False, type))
                column.places.append((pieces[0].stmt.line, first))
            elif isinstance(first, Name) and (
                symbols[0] or not isinstance(pieces[0].stmt, s.Directive)
            ):
                names.setdefault(first.name, Column(texts, symbols, [], False))
    return names, list(constants.values())


def _check_own(cuts: list[Cut], texts: list[str], symbols: list[Symbol | None]) -> None:
    if len({text.lower() for text in texts}) > 1 or not all(map(_is_own, cuts, symbols, texts)):
        raise _differ(f"the construct's own name {texts[0]}")
    first = symbols[0]
    lasts = first and first.kind == sym.VARIABLE and first.attributes & (sym.SAVE | sym.INITIALISED)
    if len(cuts) > 1 and lasts and first and first.scope.kind == sym.CONSTRUCT_SCOPE:
        raise _differ(f"the value of {texts[0]}, which each saves")


def _check_text(cuts: list[Cut]) -> None:
    if any(cut.has_cpp or cut.is_included for cut in cuts):
        raise Refused("outline-cpp", "a copy has cpp lines, or included or varying statements")
    shapes = {tuple(map(_skeleton, cut.pieces)) for cut in cuts}
    formats = {tuple(line.text for line in cut.formats) for cut in cuts}
    exits = {tuple(cut.caller.index[stmt] - cut.first for stmt in cut.departures) for cut in cuts}
    if len(shapes) > 1 or len(formats) > 1 or len(exits) > 1:
        raise _differ("their statements")
    if len(set(map(_macros, cuts))) > 1:
        raise _differ("their macros")
    callees = {
        tuple(
            t.key
            for stmt in cut.stmts
            for site in cut.caller.sites_of(stmt)
            for t in site.form.targets
        )
        for cut in cuts
    }
    if len(callees) > 1:
        raise _differ("the procedures that they call")


def _macros(cut: Cut) -> tuple[str, ...]:
    """Return the macros in its statements, which another build may define otherwise."""
    lines = [line for line in cut.lines if line.has_macro()]
    macros = macros_of(cut.host.source)
    words = [word for line in lines for word in macros.words(line.file, line.first, line.last)]
    return tuple(filter(macros.is_macro, words))


def _identity(type: Type) -> tuple[object, ...]:
    return type.base, kind_key(type), type.name, type.polymorphic


def _kind_key(symbol: Symbol) -> str:
    """Return what decides a kind. Two named kinds may be equal only in this configuration."""
    kind = None if symbol.spec is None else symbol.spec.kind
    found = [find(symbol.scope, name.name) for name in names_in([kind] if kind else [])]
    return " ".join(each.key() for each in found if each and each.scope.kind != sym.ROUTINE_SCOPE)


def _check_alike(symbols: list[Symbol | None]) -> None:
    found = [symbol for symbol in symbols if symbol is not None]
    traits = {
        (_identity(type_of(s_)), _kind_key(s_), s_.rank, s_.attributes & _CARRIED) for s_ in found
    }
    if len(traits) > 1:
        raise _differ(f"the declaration of {found[0].name}")


Rows = list[tuple[Cut, Piece, Name | Literal]]


def _is_same(rows: Rows, texts: list[str], symbols: list[Symbol | None]) -> bool:
    if len(rows) == 1:
        return True
    leaf = rows[0][2]
    if isinstance(leaf, Literal):
        return len(set(texts if leaf.type == "character" else map(str.lower, texts))) == 1
    data = [cut.host.is_data(symbol) for (cut, _, _), symbol in zip(rows, symbols, strict=True)]
    if len({text.lower() for text in texts}) > 1 or any(data):
        return False
    # Externals are one by their name. A routine's own constant is that routine's alone.
    keys = {
        "" if symbol is None or cut.host.is_external(symbol) else symbol.key()
        for (cut, _, _), symbol in zip(rows, symbols, strict=True)
    }
    return len(keys) == 1


def _constant_type(rows: Rows, symbols: list[Symbol | None]) -> Type:
    """Return the type of a constant that differs, if it can become an argument."""
    types: list[Type] = []
    for (_, piece, leaf), symbol in zip(rows, symbols, strict=True):
        if isinstance(leaf, Literal):
            types.append(literal_type(leaf, piece.scope))
        elif symbol is not None and symbol.kind == sym.CONSTANT and symbol.rank == 0:
            types.append(type_of(symbol))
        else:
            raise _differ(f"the name {leaf.name}")
    cut, piece, leaf = rows[0]
    if any(stmt.named("default") for stmt in cut.directives):
        raise _differ("a constant, which a DEFAULT clause would not cover as a variable")
    if (
        len(set(map(_identity, types))) > 1
        or not kind_key(types[0])
        or any(type.varies for type in types)
        or _needs_constant(cut, piece, leaf)
    ):
        raise _differ("a kind, or a constant that must stay one")
    return types[0]


def _needs_constant(cut: Cut, piece: Piece, leaf: Expr) -> bool:
    action = action_of(piece.stmt)
    if isinstance(action, s.Arm) and isinstance(cut.caller.constructs[action].opener, s.Select):
        return True
    is_tested = isinstance(piece.stmt, s.Guarded) and leaf.end <= piece.stmt.condition.end
    if not is_tested and not isinstance(
        action, (s.Assignment, s.Call, s.If, s.Do, s.Arm, s.Io, s.Allocate, s.Select)
    ):
        return True
    pending = [(expr, False) for expr in expressions(piece.stmt)]
    while pending:
        expr, needed = pending.pop()
        if expr is leaf:
            return needed
        inner = [child for child in children(expr) if child.start <= leaf.start < child.end]
        needed = needed or isinstance(expr, (ComplexPair, Literal))
        if isinstance(expr, Keyword) and isinstance(leaf, Literal) and leaf.type == "integer":
            needed = needed or expr.name in ("fmt", "err", "end", "eor")
        elif isinstance(expr, Operation):
            needed = needed or "**" in expr.operators
        elif isinstance(expr, Apply) and isinstance(expr.base, Name):
            needed = needed or _intrinsic_needs_constant(piece, expr, expr.base.name, inner)
        pending += [(child, needed) for child in inner]
    return True


def _intrinsic_needs_constant(piece: Piece, call: Apply, name: str, inner: list[Expr]) -> bool:
    """A kind must be one, and a compiler may round a function of constants otherwise."""
    builtin = intrinsic(name) if find(piece.scope, name) in (None, PERHAPS) else None
    if builtin is None:
        return False
    symbols = [find(piece.scope, each.name) for each in names_in(call.args)]
    if not any(symbol is not None and symbol.kind == sym.VARIABLE for symbol in symbols):
        return True
    return any(
        builtin.role(index, arg.name if isinstance(arg, Keyword) else "") != "read"
        or "kind" in builtin.keywords[index : index + 1]
        for index, arg in enumerate(call.args)
        if arg in inner
    )
