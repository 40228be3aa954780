"""What a user asserts of loops, by option or in comments such as `! fortflow: private(w)`."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.loops.trust import WAIVABLE, Trust
from fortflow.project.errors import InputError, suggestion
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import Line
from fortflow.source.remarks import Remarks

_WORDS = ["independent", "private", "waive"]


class Asserted(NamedTuple):
    """What holds for all the loops that are asked about."""

    independent: frozenset[str] = frozenset()
    private: frozenset[str] = frozenset()
    waived: frozenset[str] = frozenset()

    def trust(self) -> Trust:
        return Trust(set(self.independent), set(self.private), set(self.waived))


def waivers(given: Iterable[str], file: str = "", line: int = 0) -> set[str]:
    """Return them in lower case. It is an `InputError` if a kind cannot be waived."""
    found = {each.strip().lower() for text in given for each in text.split(",")}
    for kind in sorted({each.partition(":")[0] for each in found}.difference(WAIVABLE)):
        is_dependence = kind in ("flow", "anti", "output")
        advice = "name its variable as independent or private" * is_dependence
        message = f"no reason of the kind '{kind}' can be waived; "
        raise InputError(message + (advice or suggestion(kind, WAIVABLE)), file, line)
    return found


class Assertions:
    """Those in the comments of one file."""

    def __init__(self, file: LoadedFile) -> None:
        self._source = file.source

    @cached_property
    def _remarks(self) -> Remarks:
        return Remarks(self._source)

    def of(self, line: Line) -> Trust | None:
        """Return those about the loop that begins with a statement."""
        names: dict[str, set[str]] = {word: set() for word in _WORDS}
        remarks = [each for each in self._remarks.about(line) if each.word != "allow"]
        for each in remarks:
            if each.word not in names:
                message = f"no assertion '{each.word}'; {suggestion(each.word, _WORDS)}"
                raise InputError(message, each.file, each.line)
            is_waiver = each.word == "waive"
            names[each.word] |= (
                waivers(each.names, each.file, each.line) if is_waiver else {*each.names}
            )
        return Trust(*names.values()) if remarks else None
