"""Changes how one name is declared.

Invariant: the other names of a statement keep their attributes and their text.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Replacement, Spelling
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Expr
from fortflow.syntax.walk import entity_parts, names_in


def brackets(line: Line, parts: list[Expr]) -> tuple[int, int]:
    """Return where a list stands, with the brackets round it."""
    return line.text.rindex("(", 0, parts[0].start), line.text.index(")", parts[-1].end) + 1


def _before(text: str, offset: int) -> int:
    return len(text[:offset].rstrip())


def entity_end(stmt: Declaration, entity: Entity) -> int:
    text, later = stmt.line.text, stmt.entities[stmt.entities.index(entity) + 1 :]
    return _before(text, text.rindex(",", 0, later[0].name.start) if later else len(text))


def _head(stmt: Declaration) -> list[tuple[int, int]]:
    """Return where its type and its attributes stand, each of these with its comma."""
    text = stmt.line.text[: stmt.entities[0].name.start].rstrip().removesuffix("::").rstrip(" ,")
    depth, starts = 0, [0]
    for offset, char in enumerate(text):
        depth += (char in "([") - (char in ")]")
        if char == "," and not depth:
            starts.append(_before(text, offset))
    return list(pairwise([*starts, len(text)]))


def type_text(spelling: Spelling, stmt: Declaration) -> str:
    return spelling.slice(*_head(stmt)[0])


def initial_cut(stmt: Declaration, entity: Entity) -> list[Replacement]:
    text, value = stmt.line.text, entity.initial
    if value is None:
        return []
    start = value.start if text[value.start] == "/" else text.rindex("=", 0, value.start)
    return [(_before(text, start), value.end, "")]


def add_attribute(stmt: Declaration, attribute: str) -> Replacement:
    """It takes in a character at each of its ends, since fixed form's text has no blanks."""
    text, start, end = stmt.line.text, stmt.entities[0].name.start, _head(stmt)[-1][1]
    typed = f"{text[end - 1]}, {attribute}"
    if text[:start].rstrip().endswith("::"):
        return end - 1, end, typed
    return end - 1, start + 1, f"{typed} :: {text[start]}"


def parted(spelling: Spelling, stmt: Declaration, added: dict[str, str]) -> list[Row]:
    """Return a declaration for each name, in their order. Some get one more attribute."""
    head, rows = spelling.slice(0, _head(stmt)[-1][1]), []
    for entity in stmt.entities:
        attributes = ", ".join(filter(None, [head, added.get(entity.name.name)]))
        text = spelling.slice(entity.name.start, entity_end(stmt, entity))
        rows.append(code(f"{attributes} :: {text}"))
    return rows


def redeclare(
    patch: Patch,
    file: LoadedFile,
    declared: tuple[Declaration, Entity],
    add: Sequence[str] = (),
    drop: Collection[str] = (),
    shape: str = "",
    name: str = "",
) -> None:
    """Give a name of a type declaration other attributes or another shape, and no initial value."""
    stmt, entity = declared
    line, writer = stmt.line, patch.writer(file)
    spelling, head = Spelling(file.source, line), _head(stmt)
    start, end = entity.name.start, entity.name.end
    name = name or spelling.slice(start, end)
    if shape:
        end = brackets(line, entity.shape)[1] if entity.shape else end
        drop = [*drop, "dimension"]
    own = [(start, end, name + shape), *initial_cut(stmt, entity)]
    cuts = [
        (first, last, "")
        for first, last in head[1:]
        if line.text[first:last].strip(" ,").partition("(")[0].strip().lower() in drop
    ]
    added = "".join(f", {writer.word(each)}" for each in add)
    if not cuts and not added:
        patch.change(file, line, *own)
        return
    new_head = spelling.slice(0, head[-1][1], cuts) + added
    if len(stmt.entities) == 1:
        patch.change(file, line, (0, end, f"{new_head} :: {name}{shape}"), *own[1:])
        return
    others = [part for each in stmt.entities if each is not entity for part in entity_parts(each)]
    if any(name.name == entity.name.name for name in names_in(others)):
        reason = f"its own statement needs `{entity.name.name}`; declare it in one of its own"
        raise patch.refusal("shared-declaration", reason)
    patch.remove(file, stmt, entity)
    text = spelling.slice(start, entity_end(stmt, entity), own)
    patch.whole += writer.after(line, [code(f"{new_head} :: {text}")])
