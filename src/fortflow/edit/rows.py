"""Code on its way to a file, in no source form yet.

Invariant: a row is never changed once it is made, so lists of rows can share them.
"""

from collections.abc import Iterable, Sequence
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

CODE: Final = 0  # a statement or a directive
COMMENT: Final = 1  # `text` starts with its mark
BLANK: Final = 2
CPP: Final = 3  # a line that is copied as it stands: cpp's own, or one that cpp switched off

# Source forms.
EITHER: Final = 0
FREE: Final = 1
FIXED_FORM: Final = 2

_LIST_WIDTH: Final = 60  # a list of declared names grows no longer, so that it fits a line


class Break(Struct, frozen=True, gc=False):
    """Where the author began a continuation line, between two tokens.

    One at offset 0 only holds comments that go above the statement.
    """

    offset: int  # in the row's text
    indent: int  # from the row's own
    comment: str = ""  # that ended the line before, with the blanks that led up to it
    between: "Sequence[Row]" = ()  # the comment lines that stood here


class Row(Struct, frozen=True, gc=False):
    kind: int
    text: str  # on one line; without label or sentinel
    indent: int = 0  # in columns, from where the row will go
    label: int = 0
    flags: int = 0  # SENTINEL and the kinds of directive, as in `Line`
    breaks: Sequence[Break] = ()
    comment: str = ""  # that ends its last line, with the blanks that lead up to it
    form: int = EITHER  # that the text was written for, where that may matter


def code(text: str, indent: int = 0, label: int = 0, flags: int = 0) -> Row:
    return Row(CODE, text, indent, label, flags)


def shifted(rows: Iterable[Row], columns: int) -> list[Row]:
    if not columns:
        return list(rows)
    return [replace(row, indent=row.indent + columns) for row in rows]


def with_label(row: Row, label: int) -> Row:
    return replace(row, label=label)


def with_flags(row: Row, flags: int) -> Row:
    return replace(row, flags=flags)


def unindented(row: Row) -> Row:
    return replace(row, indent=0)


def listed(rows: list[Row]) -> list[Row]:
    """Join declarations that differ only in their entities."""
    joined: list[Row] = []
    places: dict[tuple[str, str, int], int] = {}
    for row in rows:
        type, colons, entity = row.text.partition(" :: ")
        key = (type, row.comment, row.flags)
        if not colons or row.indent or "=" in entity:
            joined.append(row)
            if row.indent or not colons:
                places.clear()
            continue
        at = places.get(key)
        # Bounds may name what was declared in between.
        movable = at is not None and ("(" not in entity or at == len(joined) - 1)
        if at is not None and movable and len(joined[at].text) + len(entity) < _LIST_WIDTH:
            joined[at] = Row(CODE, f"{joined[at].text}, {entity}", 0, 0, row.flags, (), row.comment)
        else:
            places[key] = len(joined)
            joined.append(row)
    return joined
