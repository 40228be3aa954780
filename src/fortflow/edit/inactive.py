"""What can be told from the text that cpp switches off, which is never parsed."""

import re
from typing import Final

from fortflow.source.inactive import code_of
from fortflow.source.reader import Source

WORD: Final = re.compile(r"[a-z_]\w*")
_DECLARING: Final = re.compile(
    r"(?m)^\s*(?:use\b[^:\n]*:?|(?:integer|real|double *precision|complex|logical|character|type"
    r"|class|parameter|dimension|external|interface|module|procedure)\b)(.*)"
)
_SPECIFYING: Final = re.compile(
    r"#|!\$(?:omp|acc) +(?:threadprivate|declare|routine)"
    r"|(?:!\$ +)?(?!\w+\s*(?:\([^=]*\))?\s*[=%])"  # an assignment may begin with a keyword
    r"(?:[^(]*::|(?:end\s*)?(?:interface|type|enum|subroutine|function)\b"
    r"|(?:use|import|implicit|include|integer|real|double|complex|logical|character|type|class"
    r"|parameter|dimension|external|intrinsic|common|equivalence|namelist|data|save|module"
    r"|procedure|intent|optional|pointer|target|allocatable)\b)"
)
_PARAMETER: Final = re.compile(r"(?m)^\s*parameter\s*\((.*)\)")
_BRACKETS: Final = re.compile(r"([()\[\]])")
_VALUE: Final = re.compile(r"=[^,]*")


def declared_in(code: str) -> set[str]:
    """Return the names that the code of inactive branches declares or lists in a USE."""
    found: set[str] = set()
    for text in _DECLARING.findall(_PARAMETER.sub(r"parameter \1", code)):
        depth = 0
        outside = []
        for part in _BRACKETS.split(text.rpartition("::")[2]):
            depth += (part in ("(", "[")) - (part in (")", "]"))
            outside += [part] if not depth else []
        found.update(WORD.findall(_VALUE.sub("", " ".join(outside))))
    return found


def declared_between(source: Source, file: str, first: int, last: int) -> set[str]:
    """Return the names that the inactive branches on some lines declare or list in a USE."""
    branches = [b for b in source.inactive if b.file == file and first <= b.first <= last]
    return declared_in("\n".join(code_of(source, each) for each in branches))


def may_execute(code: str) -> bool:
    """Tell whether the code of a branch may hold more than specification statements."""
    parts = [part.strip() for part in re.split(r"[\n;]", code)]
    return any(part and not _SPECIFYING.match(part) for part in parts)
