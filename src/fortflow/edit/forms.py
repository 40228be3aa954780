"""Whether code that was written in fixed form may be put into free form as it stands.

Invariant: blanks that split a token, or that free form needs and the text lacks, make the
statement a different one or none at all. The parser is the judge of both.
"""

import re
from functools import lru_cache
from typing import Final

from fortflow.edit.strings import HIDDEN, masked
from fortflow.source.lines import FIXED, Line
from fortflow.syntax.parser import parse

_DOTTED: Final = re.compile(r"\.[A-Za-z]+\.")
_CONSTANT: Final = re.compile(f"[0-9 ]*{HIDDEN}+")


@lru_cache(maxsize=4096)
def reads_the_same(text: str, label: int) -> bool:
    plain = _CONSTANT.sub(" ''", masked(text, True, label != 0)).replace("\t", " ")
    free, fixed = Line(plain, label), Line(plain.replace(" ", ""), label, FIXED)
    if _DOTTED.findall(free.text) != _DOTTED.findall(fixed.text):  # our lexer allows `. EQ .`
        return False
    if "function" in fixed.text.lower():  # a header can be told only outside a routine
        return _reading([free]) == _reading([fixed])
    header = Line("subroutine s")
    return _reading([header, free]) == _reading([header, fixed])


def _reading(lines: list[Line]) -> list[object]:
    """Out of its place a statement may be opaque, but then for the same reason in both forms."""
    tree = parse([*lines, Line("end")])
    reading: list[object] = [each.reason for each in tree.opaque]
    for unit in tree.units:
        reading += [type(each) for each in unit.declarations + unit.body]
    return reading
