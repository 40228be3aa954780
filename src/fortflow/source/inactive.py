"""The text that cpp switches off, which is never parsed, in a form that can be searched."""

from typing import Final

from fortflow.source.patterns import Pattern
from fortflow.source.preprocessor import Inactive
from fortflow.source.reader import Source

_NOT_CODE: Final = Pattern(r"""'[^'\n]*'|"[^"\n]*"|!(?!\$).*""")
_FIXED_COMMENT: Final = Pattern(r"(?m)^[c*](?!\$).*")
_FIXED_MARK: Final = Pattern(r"\n+ {5}[^\s0]")
_FREE_MARK: Final = Pattern(r"&\s*\n(?:\s*&)?")


def code_of(source: Source, branch: Inactive) -> str:
    """Return a branch in lower case, with its lines joined and without comments and strings."""
    text = branch.text.lower().replace("\r", "")
    if source.fixed:
        joined = _FIXED_MARK.get().sub(" ", _FIXED_COMMENT.get().sub("", text))
        return _NOT_CODE.get().sub(" ", joined)
    return _FREE_MARK.get().sub("", _NOT_CODE.get().sub(" ", text))
