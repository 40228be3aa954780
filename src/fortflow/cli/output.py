"""Writing results and messages.

Invariant: no text from a user's file or file name can make a write fail or steer the terminal.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

import fortflow

SCHEMA = 1
WIDTH = 100

# Bytes that are not UTF-8 arrive as surrogates. In Fortran files they are nearly always Latin-1.
_SHOWN = dict.fromkeys((*range(32), *range(127, 160), *range(56448, 56480)), "?")
_SHOWN |= {0xDC00 + byte: chr(byte) for byte in range(0xA0, 0x100)}
_SHOWN |= {ord("\n"): "\n", ord("\t"): " "}


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"{line.rstrip()}\n" for line in lines).translate(_SHOWN)


def as_json(document: Mapping[str, object], encode: Callable[[Any], object] | None = None) -> str:
    # Unlike msgspec, json can escape the surrogates in a file name that is not UTF-8.
    import json

    return json.dumps(document, default=encode, check_circular=False) + "\n"


def write_result(text: str | bytes) -> None:
    try:
        click.echo(text, nl=False, color=True)  # `color` skips a search for codes to strip
    except BrokenPipeError:
        raise
    except OSError as error:
        raise fortflow.InputError(f"cannot write the output: {error.strerror}") from None


def complain(severity: str, message: str) -> None:
    click.echo(f"{severity}: {message}".translate(_SHOWN), err=True)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(heading: str, items: Iterable[str], indent: int, separator: str = ",") -> list[str]:
    """Return a heading and its items, which wrap in a column that begins at `indent`."""
    words = list(items) or ["-"]
    lines = [heading.ljust(indent - 1)]
    for index, word in enumerate(words):
        if index and len(lines[-1]) + len(word) + 2 > WIDTH:
            lines.append(" " * (indent - 1))
        lines[-1] += f" {word}{separator if index + 1 < len(words) else ''}"
    return lines


def place_fields(location: "fortflow.Location") -> dict[str, object]:
    return {"file": location.file, "line": location.line, "column": location.column}


def access_fields(access: "fortflow.Access") -> dict[str, object]:
    location = access.location
    return {
        "name": access.name,
        "kind": access.kind,
        "file": location.file,
        "line": location.line,
        "column": location.column,
        "implicit": access.implicit,
    }
