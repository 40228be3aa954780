"""Keeps implicitly typed variables the routine's own when a rewrite puts a construct round them.

gfortran makes such a variable local to the BLOCK or ASSOCIATE in which it first appears.
Invariant: each one is declared or named before the new construct, in every configuration.
"""

from collections.abc import Iterable

from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.memos import memo
from fortflow.edit.rows import Row, code
from fortflow.edit.typespecs import spec_of, spec_text
from fortflow.edit.written import KINDS
from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.walk import expressions, names_in, type_parts


@memo(16)
def _first_mentions(caller: EditedRoutine) -> dict[str, int]:
    """Return the first statement that certainly names each name, or -1 for a declaration."""
    unit, found = caller.unit, dict[str, int]()
    stmts = [(-1, stmt) for stmt in [unit, *unit.declarations]] + [*enumerate(unit.body)]
    for index, stmt in stmts:
        is_plain = not stmt.line.flags & KINDS and caller.is_certain(stmt.line)
        if is_plain and (index < 0 or caller.body.scopes[index] is caller.scope):
            for name in names_in(expressions(stmt)):
                found.setdefault(name.name, index)
    return found


def introduce(caller: EditedRoutine, symbols: Iterable[Symbol | None], position: int) -> list[Row]:
    """Declare them where it can. For the others, return what is to go before `body[position]`."""
    word = caller.writer.word
    rows: list[Row] = []
    for symbol in dict.fromkeys(filter(None, symbols)):
        name = symbol.name
        is_bare = symbol.kind == sym.VARIABLE and not (symbol.spec or symbol.attributes)
        if not is_bare or symbol.scope is not caller.scope:
            continue
        if symbol not in caller.body.variables or caller.scope.open:
            continue
        if _first_mentions(caller).get(name, position) < position:
            continue
        spec = spec_of(symbol)
        if caller.declaration_point is None or type_parts(spec) or symbol.varies:
            rows.append(code(f"{word('if')} ({word('.false.')}) {word(name)} = {word(name)}"))
        elif spec.base:
            caller.additions.declare(name, [code(f"{spec_text(spec, word, str)} :: {word(name)}")])
    return rows
