"""Tells a file that is only a part of some unit from one that can stand alone.

Invariant: a file that an includer puts inside a unit is a fragment, and so is one that may be
the include that some unit lacks.
"""

import os.path
from collections.abc import Callable

from fortflow.project.parsing import Parsed
from fortflow.project.plan import Input
from fortflow.project.summaries import Head
from fortflow.source.lines import MISSING_INCLUDE
from fortflow.syntax.declarations import BLOCK_DATA, MODULE, PROGRAM, SUBMODULE


def is_fragment(parsed: Parsed, including: Callable[[Input], list[Parsed]]) -> bool:
    """`including` gives the files for which `may_include` holds."""
    units = parsed.tree.units
    if not units or units[0].kind in (MODULE, SUBMODULE, BLOCK_DATA):
        return False
    if units[0].kind == PROGRAM:
        first = [stmt.line for stmt in units[0].declarations[:1] + units[0].body[:1]]
        if units[0].line not in first:  # it has a PROGRAM statement
            return False
        if units[0].irregular:  # it has no END either
            return True
    return any(_is_inside(parsed.input, each) for each in including(parsed.input))


def includes(head: Head, path: str) -> bool:
    named = [each for each in head.includes if os.path.basename(each) == os.path.basename(path)]
    return any(os.path.realpath(each) == os.path.realpath(path) for each in named)


def may_include(head: Head, input: Input) -> bool:
    name = os.path.basename(input.path)
    if name in map(os.path.basename, head.includes):
        return includes(head, input.path)
    return name in map(os.path.basename, head.probes)


def _is_inside(input: Input, includer: Parsed) -> bool:
    name, lines = os.path.basename(input.path), includer.tree.lines
    own = {path for path in includer.source.files if os.path.realpath(path) == input.real}
    return any(
        line.file in own or (line.flags & MISSING_INCLUDE and os.path.basename(line.text) == name)
        for unit in includer.tree.units
        if unit.line.file not in own or unit.end.file not in own
        for line in lines[unit.first : unit.stop]
    )
