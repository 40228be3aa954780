"""A routine with all its cpp branches switched on at once.

A rewrite must be right in every configuration. Where the branches of a body hold whole
statements and still nest, reading them one after the other gives a tree for all of them,
at the positions of the real file.
"""

import re

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.builder import build_body
from fortflow.edit.edits import Refused
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import decoded
from fortflow.project.loaded import Analyses
from fortflow.semantics.units import declare_file
from fortflow.source.reader import Source, SourceError, read_source
from fortflow.syntax.declarations import Unit
from fortflow.syntax.parser import parse

_DEFINITION = re.compile(r"^[ \t]*#[ \t]*(define|undef|include)", re.MULTILINE)
_CONTINUATION = re.compile(r"&[ \t]*\n|\n     [^\sa-z0]")
_DECLARES_NOTHING = re.compile(
    r"[\s\d]*(?:[!#]|(?:call|print|write|read|if|do|else|end|stop|return|allocate|deallocate)\b"
    r"|[\w%]+\s*(?:\([^=]*\))?\s*=[^:]*$)"
)


def cpp_lines(source: Source, file: str, first: int, last: int) -> list[int]:
    """Return the numbers of the cpp lines in a range."""
    keywords = sheet_of(source, file).cpp_lines
    return [number for number in range(first, last + 1) if keywords.get(number)] if keywords else []


def conditional_lines(source: Source, file: str, first: int, last: int) -> list[int]:
    keywords, numbers = sheet_of(source, file).cpp_lines, cpp_lines(source, file, first, last)
    return [number for number in numbers if keywords[number].startswith(("if", "el", "endif"))]


def defines_macros(source: Source, file: str) -> bool:
    """Tell whether the file may give a cpp condition another meaning than the build does."""
    return _DEFINITION.search(decoded(source, file)) is not None


def inactive_text(source: Source, file: str, first: int, last: int) -> str:
    """Return, in lower case, what cpp switches off within a range of lines."""
    branches = [each for each in source.inactive if each.file == file]
    return "\n".join(each.text for each in branches if first <= each.first <= last).lower()


def declaring_words(text: str) -> set[str]:
    """Return the words of inactive text, less those of lines that plainly declare nothing."""
    lines = text.split("\n")
    # A line that looks like an assignment may be the rest of a declaration, so join them.
    joined = "\n".join(line for line in lines if not line.lstrip().startswith("!"))
    kept = [line for line in _CONTINUATION.sub(" ", joined).split("\n") if _may_declare(line)]
    kept += [line for line in lines if line.lstrip().startswith("!$")]
    return set(re.findall(r"[a-z][\w$]*", "\n".join(kept)))


def _may_declare(line: str) -> bool:
    return ";" in line or not _DECLARES_NOTHING.match(line)


def every_branch(routine: Analyses, unit: Unit, conditionals: list[int]) -> tuple[Source, Body]:
    """Read the routine's file again with these conditional lines blanked."""
    loaded = routine.file
    lines = decoded(loaded.source, loaded.path).split("\n")
    for number in conditionals:
        while lines[number - 1].rstrip().endswith("\\"):
            lines[number - 1] = " " * len(lines[number - 1])
            number += 1
        lines[number - 1] = " " * len(lines[number - 1])

    def include(path: str) -> bytes | None:
        file = loaded.source.files.get(path)
        return None if file is None else file.decoded.encode("utf-8", "surrogateescape")

    data = "\n".join(lines).encode("utf-8", "surrogateescape")
    try:
        source = read_source(loaded.path, data, loaded.parsed.options, include)
        tree = parse(source.lines)
    except SourceError as error:
        raise Refused("cpp-branches", f"its cpp branches cannot be read: {error.message}") from None
    for scope in declare_file(tree, loaded.path, loaded.library):
        own = scope.unit
        same = own and (own.line.first, own.end.first) == (unit.line.first, unit.end.first)
        if own is not None and same and not own.irregular:
            return source, build_body(scope)
    raise Refused("cpp-branches", "its cpp branches cut constructs; make each hold whole ones")
