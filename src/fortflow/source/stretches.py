"""Runs of rows that every pass over a file reads alike, so that only the first pass reads them.

Invariant: a stretch begins and ends between statements, and holds no cpp directive, `!DEC$ IF`,
include or name of a macro. A later pass passes over one only if it is between statements there
too, and knows no macro that the first did not.
"""

from typing import final

from fortflow.source.assembler import Assembler
from fortflow.source.definitions import Definitions
from fortflow.source.lines import Line
from fortflow.source.preprocessor import find_directive
from fortflow.source.rows import Rows


@final
class _Stretch:
    def __init__(self, start: int, first: int, events: int, names: int) -> None:
        self.start = start  # these two are positions in the text
        self.stop = start
        self.number = 0  # the physical line at `stop`
        self.first = first  # these two are indexes of statements
        self.last = first
        self.events = events
        self.names = names  # how many of the first pass's may be macros here


@final
class Stretches:
    """Those of a main file in free form. Ask only between statements."""

    def __init__(self) -> None:
        self._by_start: dict[int, _Stretch] = {}
        self._latest = _Stretch(0, 0, -1, 0)
        self._lines: list[Line] = []
        self._directive = -1  # where the first one after the start of `_latest` is
        self._numbers: dict[str, int] = {}  # the first pass's macros, in the order of meeting
        self._later: Definitions | None = None  # those of the later pass that asked last
        self._compared = 0  # how many of its names have been looked for in `_numbers`
        self._needed = 0  # how many of the first pass's names it takes to include these

    def note(self, rows: Rows, assembler: Assembler, definitions: Definitions, events: int) -> None:
        """Follow the first pass. `events` counts includes, macro uses and `!DEC$ IF`s."""
        latest = self._latest
        self._lines = assembler.lines
        if events == latest.events and rows.position <= self._directive:
            if latest.stop == latest.start and rows.position > latest.start:
                self._by_start[latest.start] = latest
            latest.stop, latest.number, latest.last = rows.position, rows.number, len(self._lines)
        else:
            if self._directive < rows.position:
                self._directive = find_directive(rows.text, rows.position, False)
            for number in range(len(self._numbers), len(definitions.names)):
                self._numbers[definitions.names[number]] = number
            self._latest = _Stretch(rows.position, len(self._lines), events, len(self._numbers))

    def pass_over(self, rows: Rows, assembler: Assembler, definitions: Definitions) -> bool:
        """Give a later pass the statements of the stretch that starts here, if one does."""
        stretch = self._by_start.get(rows.position)
        if stretch is None or stretch.names < self._names_needed(definitions):
            return False
        assembler.lines.extend(self._lines[stretch.first : stretch.last])
        rows.position, rows.number = stretch.stop, stretch.number
        return True

    def _names_needed(self, later: Definitions) -> int:
        if later is not self._later:
            self._later, self._compared, self._needed = later, 0, 0
        while self._compared < len(later.names):
            number = self._numbers.get(later.names[self._compared], len(self._numbers))
            self._needed = max(self._needed, number + 1)
            self._compared += 1
        return self._needed
