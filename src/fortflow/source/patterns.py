"""Regular expressions that cost nothing at start-up.

Invariant: a pattern is compiled when it is first used, and only once.
"""

import re
from typing import final


@final
class Pattern:
    def __init__(self, source: str) -> None:
        self._source = source
        self._compiled: re.Pattern[str] | None = None

    def get(self) -> re.Pattern[str]:
        if self._compiled is None:
            self._compiled = re.compile(self._source, re.ASCII)
        return self._compiled
