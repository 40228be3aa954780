"""Declarations that keep a copy's undeclared names from meaning something of its new host.

Invariant: with these, each such name has the type and the kind of meaning that it had.
"""

from itertools import groupby
from string import ascii_lowercase

from fortflow.edit.rows import Row, code
from fortflow.edit.typespecs import spec_text
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import implicit_rule
from fortflow.semantics.symbols import Scope
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Literal, Name
from fortflow.transforms.localize.home import is_certain
from fortflow.transforms.localize.original import Original


def _type_text(copy: Original, scope: Scope, word: str) -> str:
    """Return the implicit type of a name as Fortran, or nothing under IMPLICIT NONE."""
    governing, spec = implicit_rule(scope, word)
    if governing is None:
        return "integer" if "i" <= word[0] <= "n" else "real"
    if spec is None:
        return ""
    is_literal = spec.kind is None or isinstance(spec.kind, Literal)
    if is_literal and spec.name is None and spec.length is None:
        return spec_text(spec, str.lower, lambda kind: str(evaluate(kind, governing)))
    reason = f"takes a type with a named kind or a length from IMPLICIT; declare {word}"
    raise copy.refuse("implicit", reason)


def implicit_rows(copy: Original) -> list[Row]:
    """Return an IMPLICIT statement for the letters whose rule the move would change."""
    units = [copy.unit] + ([] if copy.host is None else [copy.host.unit])
    rules = [
        (unit, x.line) for unit in units for x in unit.declarations if isinstance(x, d.Implicit)
    ]
    guarded = [unit for unit, line in rules if not is_certain(unit, line)]
    if copy.scope.implicit_none and copy.unit not in guarded:
        return []
    untyped = (
        {word for word in copy.free if not _is_procedure(copy, word)} | copy.exposed | copy.unread
    )
    for names in copy.family:
        symbols = names.scope.symbols.values()
        kinds = (sym.VARIABLE, sym.CONSTANT, sym.STATEMENT_FUNCTION, sym.PROCEDURE)
        untyped |= {x.name for x in symbols if x.spec is None and x.kind in kinds and not x.more}
    initials = {word[0] for word in untyped}
    if untyped and guarded:
        reason = f"may take the type of {min(untyped)} from an IMPLICIT under #if; declare it"
        raise copy.refuse("implicit", reason)
    types: dict[str, str] = {}
    for letter in ascii_lowercase:
        old, new = implicit_rule(copy.scope, letter), implicit_rule(copy.home.scope, letter)
        if letter not in copy.scope.implicit and initials and (old[0] or new[0]):
            types[letter] = _type_text(copy, copy.scope, letter)
    ranges: dict[str, list[str]] = {}
    for text, run in groupby(ascii_lowercase, types.get):
        letters = list(run)
        if text and not initials.isdisjoint(letters):
            span = letters[0] + f"-{letters[-1]}" * (len(letters) > 1)
            ranges.setdefault(text, []).append(span)
    texts = [f"{text} ({', '.join(spans)})" for text, spans in ranges.items()]
    return [code(copy.home.writer.word("implicit " + ", ".join(texts)))] if texts else []


def _is_procedure(copy: Original, word: str) -> bool:
    """Tell whether a free name is a subroutine or an intrinsic function, and so has no type."""
    found = copy.outer(word)
    return any(each.is_called or (each.is_applied and intrinsic(word)) for each in found)


def shield_rows(copy: Original, redirected: set[str]) -> dict[d.Unit, list[Row]]:
    """Return the declarations to add to the routine and to each procedure inside it."""
    home, case = copy.home, copy.home.writer.word
    lists: dict[d.Unit, dict[str, list[str]]] = {}
    for word in copy.free:
        found = [
            each for each in copy.outer(word) if not isinstance(each.stmt, (s.Directive, s.Opaque))
        ]
        procedure = any(each.is_called or each.is_applied for each in found)
        if word in redirected or not (home.has(word) or (procedure and home.wants_externals)):
            continue
        scopes = dict.fromkeys(each.scope for each in found)
        for scope in [copy.scope] if copy.scope in scopes else scopes:
            typed = [] if _is_procedure(copy, word) else [_type_text(copy, scope, word)]
            linkage = ["intrinsic" if intrinsic(word) else "external"] if procedure else []
            for text in filter(None, typed + linkage):
                assert scope.unit is not None
                spelled = written(found[0].stmt, found[0].name)
                lists.setdefault(scope.unit, {}).setdefault(text, []).append(spelled)
    return {
        unit: [code(f"{case(text)} :: {', '.join(names)}") for text, names in own.items()]
        for unit, own in lists.items()
    }


def written(stmt: s.Stmt, name: Name) -> str:
    return stmt.line.text[name.start : name.end]
