"""Declares what would get another implicit type from the first letter of its new name.

Invariant: the name has, in each scope and configuration, the type that it had.
"""

from fortflow.edit.draft import Draft
from fortflow.edit.edits import DECLARATION, Refused
from fortflow.edit.references.search import under_other_names
from fortflow.edit.references.tokens import Role, Token
from fortflow.edit.rows import code
from fortflow.edit.spelling import Spelling
from fortflow.edit.typespecs import can_write, spec_text
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import implicit_type_varies
from fortflow.semantics.lookup import implicit_owner, implicit_rule
from fortflow.semantics.procedures import signature
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import VARIES, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Expr, TypeSpec
from fortflow.syntax.walk import type_parts


def keep_types(draft: Draft, tokens: list[Token], new: str) -> None:
    old = tokens[0].name.name
    if old[0] == new[0].lower() or any(isinstance(each.call, s.Call) for each in tokens):
        return
    untyped: dict[Scope, Token] = {}
    every = tokens + under_other_names(draft.program, tokens)
    is_called = any(isinstance(each.call, Apply) for each in every)
    for token in [each for each in tokens if each.is_scoped]:
        for scope in _typing_scopes(token, is_called):
            if not _has_one_rule(scope, old, new.lower()):
                _check_declared_alike(scope, token, tokens, new.lower())
                if _declared_type(scope, old) is None:
                    untyped.setdefault(scope, token)
    for scope, token in untyped.items():
        _check_below_implicit(scope, tokens)
        _declare(draft, scope, token, new)


def _check_below_implicit(scope: Scope, tokens: list[Token]) -> None:
    """No declaration can go above a header, an IMPLICIT, or a PARAMETER in front of that."""
    stmts = [] if scope.unit is None else scope.unit.declarations
    last = max([n for n, each in enumerate(stmts) if isinstance(each, d.Implicit)], default=-1)
    above = {scope.unit, *stmts[: last + 1]}
    for token in tokens:
        if token.stmt in above and _gives_type(token):
            raise _refusal(token, "needs its type above any declaration")


def _declared_type(scope: Scope, name: str) -> TypeSpec | None:
    """`procedure()` gives none."""
    spec = scope.symbols[name].spec if name in scope.symbols else None
    is_empty = spec is not None and spec.base == "procedure" and not (spec.name or spec.result)
    return None if is_empty else spec


def _typing_scopes(token: Token, is_called: bool) -> list[Scope]:
    """Return those whose IMPLICIT rules would type the name, if no declaration did."""
    name, is_function = token.name.name, token.call is not None
    if not token.symbols:
        is_typed = token.role in (Role.USED, Role.CALLED) and not isinstance(
            token.stmt, s.Directive
        )
        owner = token.scope.owner() if is_function else implicit_owner(token.scope, name)
        return [owner] * is_typed
    is_function |= is_called and token.scope.kind == sym.MODULE_SCOPE  # as its users call it
    typed = [each for each in token.symbols if each.name == name and _has_type(each, is_function)]
    # What a module has is typed there, where it is named too.
    return [each.scope for each in typed if _is_in_text(each.scope)]


def _is_in_text(scope: Scope) -> bool:
    unit = scope.owner().unit
    return unit is not None and bool(unit.line.file)


def _has_type(symbol: Symbol, is_function: bool) -> bool:
    if symbol.kind == sym.PROCEDURE:
        return is_function and signature(symbol) is None
    is_data = symbol.kind in (sym.VARIABLE, sym.CONSTANT, sym.STATEMENT_FUNCTION)
    return is_data and not symbol.attributes & sym.ASSOCIATE


def _rule(scope: Scope, name: str) -> TypeSpec | str | None:
    """Return what types a name: an IMPLICIT statement, the default, or nothing."""
    governing, spec = implicit_rule(scope, name)
    if governing is None:
        return "integer" if "i" <= name[0] <= "n" else "real"
    return spec


def _has_one_rule(scope: Scope, old: str, new: str) -> bool:
    is_fixed = not implicit_type_varies(scope, old) and not implicit_type_varies(scope, new)
    return is_fixed and _rule(scope, old) == _rule(scope, new)


def _check_declared_alike(scope: Scope, token: Token, tokens: list[Token], new: str) -> None:
    old = token.name.name
    symbol, spec = scope.symbols.get(old), _declared_type(scope, old)
    if symbol is None or spec is None:
        if implicit_type_varies(scope, old) or scope.open or scope.kind == sym.CONSTRUCT_SCOPE:
            raise _refusal(token, "has an implicit type that is not certain")
    elif token.role is Role.DEFINED and token.scope is scope:
        if symbol.varies & sym.ABSENT and _rule(scope, old) is not None:
            raise _refusal(token, "is declared in only some configurations")
        is_confirmed = _rule(scope, new) == spec.base and not type_parts(spec)
        for each in [] if is_confirmed and not spec.size else tokens[: tokens.index(token)]:
            if each.scope is scope and _gives_type(each):
                raise _refusal(each, "is used before it is declared")


def _gives_type(token: Token) -> bool:
    """Tell whether a compiler types the name there, if nothing above has declared it."""
    stmt = token.stmt
    if isinstance(stmt, d.Declaration) and token.role is Role.ATTRIBUTED:
        return "parameter" in stmt.attributes
    return token.role is Role.USED and not isinstance(stmt, (d.Equivalence, s.Directive))


def _refusal(token: Token, why: str) -> Refused:
    reason = f"`{token.name.name}` {why} at {token.where()}; declare it, or keep its first letter"
    return Refused("rename-implicit-type", reason)


def _declare(draft: Draft, scope: Scope, token: Token, new: str) -> None:
    rule, file = _rule(scope, token.name.name), token.routine.file
    if rule is None:
        return  # it is an index that its own statement types
    assert scope.unit is not None
    word = draft.writer(file).word
    type = word(rule) if isinstance(rule, str) else _type_text(draft, rule, scope, token)
    additions = draft.additions(file, scope.unit)
    point = additions.needed(additions.points.top, "a declaration")
    additions.insert(point, DECLARATION, [code(f"{type} :: {new}")], new.lower())


def _type_text(draft: Draft, spec: TypeSpec, scope: Scope, token: Token) -> str:
    """Return the type as its IMPLICIT statement writes it."""
    file, line = token.routine.file, _implicit_line(spec, scope, token.name.name)
    if line is None or not can_write(spec) or line.flags & VARIES:
        raise _refusal(token, "has an implicit type that cannot be written out")
    spelling = Spelling(file.source, line)

    def part(expr: Expr) -> str:
        return spelling.slice(expr.start, expr.end)

    length = "" if spec.length is None else part(spec.length)
    return spec_text(spec, draft.writer(file).word, part, length)


def _implicit_line(spec: TypeSpec, scope: Scope, name: str) -> Line | None:
    governing = implicit_rule(scope, name)[0]
    for stmt in [] if governing is None or governing.unit is None else governing.unit.declarations:
        if isinstance(stmt, d.Implicit) and any(each is spec for each, _ in stmt.rules):
            return stmt.line if stmt.line.file else None
    return None
