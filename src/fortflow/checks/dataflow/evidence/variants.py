"""Reads what the parser passes over: inactive cpp branches, directives and uses of macros.

Invariant: every word of such text is taken for a use of that name, and whatever in it may
change the order of the statements makes the routine `loose`.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import Final, NamedTuple

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.faults.doubts import Doubts
from fortflow.analysis.unsettled import unsettled_sites, unsettled_variables
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.source.inactive import code_of
from fortflow.source.lines import CONDITIONAL
from fortflow.source.origins import File
from fortflow.source.reader import Source
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s

_WORD: Final = re.compile(r"[a-z_][\w$]*")
_SENTINEL: Final = re.compile(r"(?i)[ \t]*!(?:\$[a-z]+|[a-z]+\$)")
_FIXED_SENTINEL: Final = re.compile(r"(?i)(?:[c*]|[ \t]*!)(?:\$[a-z]+|[a-z]+\$)")
# These two begin with a newline, which is found far faster than `^`.
_DEFINE: Final = re.compile(r"\n[ \t]*#[ \t]*define[ \t]+(\w+)((?:.*\\ ?\n)*.*)")
_CONDITION: Final = re.compile(r"\n[ \t]*#[ \t]*(?:if|el|endif)")
_UNSEEN: Final = re.compile(r"""(?m)^[ \t]*(?:#[ \t]*include\b|include[ \t]*$|save[ \t]*$)""")
_JUMP: Final = re.compile(
    r"\b(?:go *to|exit|cycle|return|entry)\b|goto\d|\b(?:err|end|eor) *=|[(,] *\* *\d"
)
_OPENS: Final = re.compile(
    r"(?:\w+ *: *)?(?:if *\(.*\) *then$|do\b|select *(?:case|type|rank) *\()"
)
_PARTS: Final = re.compile(r"else|case\b|(?:type|class) +(?:is|default)\b")
_CLOSES: Final = re.compile(r"end *(?:if|do|select)\b")
# With these, one thread may see what another has written in an order that no path gives.
_SYNCHRONISING: Final = frozenset(
    ("flush", "barrier", "critical", "atomic", "task", "taskloop", "ordered", "sections")
)
_STOPS: Final = frozenset(("return", "stop", "error stop"))


class Shade(NamedTuple):
    """Some lines that no statement stands for."""

    first: int
    words: frozenset[str]
    code: str = ""  # if cpp has switched them off
    loose: bool = False


class Variants:
    """Those of one file and its includes."""

    def __init__(self, file: LoadedFile) -> None:
        self.file = file
        source = file.source
        self.shades: dict[str, list[Shade]] = {}
        self._conditions: dict[str, list[int]] = {}
        self._doubts: dict[Analyses, Doubts] = {}
        self._macro_words: set[str] = set()
        for path, text in source.files.items():
            self.shades[path] = _directives(text, source.fixed)
            if "#" in text.text:
                self._conditions[path] = _conditions(text)
        if source.inactive:
            self._add_inactive(source)
        self.is_plain = not any(self.shades.values()) and not any(self._conditions.values())

    def _add_inactive(self, source: Source) -> None:
        for branch in source.inactive:
            code = code_of(source, branch)
            words = _WORD.findall(code)
            if source.fixed:
                words += _WORD.findall(code.replace(" ", ""))
            shade = Shade(branch.first, frozenset(words), code, _may_reorder(code))
            self.shades[branch.file] += [shade] if words else []
        macros: set[str] = set()
        for file in source.files.values():
            for name, text in _DEFINE.findall(_rows(file)):
                macros.add(name)
                self._macro_words.update(_WORD.findall(text.lower()))
        for path, file in source.files.items():
            self.shades[path] += _macro_uses(file, macros) if macros else []
            self.shades[path].sort(key=_first)

    @cached_property
    def _inactive_routines(self) -> set[str]:
        header = re.compile(r"(?:subroutine|function) *(\w+)")
        return {n for all in self.shades.values() for one in all for n in header.findall(one.code)}

    @cached_property
    def _has_inactive_include(self) -> bool:
        return any(_UNSEEN.search(one.code) for all in self.shades.values() for one in all)

    def of(self, analyses: Analyses) -> Doubts:
        """Return those of a unit, with all that it contains."""
        unit = analyses.scope.unit
        if unit is None:
            return Doubts()
        if analyses not in self._doubts:
            doubts = Doubts() if self.is_plain else self._gather(analyses, unit)
            _add_unsettled(doubts, analyses.body)
            self._doubts[analyses] = doubts
        return self._doubts[analyses]

    def _gather(self, analyses: Analyses, unit: d.Unit) -> Doubts:
        doubts = Doubts()
        for path, first, last in self._ranges(unit, unit.stop):
            conditions = self._conditions.get(path, [])
            doubts.conditional |= bisect_left(conditions, first) < bisect_right(conditions, last)
            for shade in self._between(path, first, last):
                doubts.words |= shade.words
                doubts.loose |= shade.loose
                doubts.inactive |= bool(shade.code)
                doubts.blind |= _UNSEEN.search(shade.code) is not None
        if doubts.inactive:
            doubts.words |= self._macro_words
            doubts.calls_inner = any(inner.name.name in doubts.words for inner in unit.contains)
        doubts.loose |= doubts.conditional and _has_optional_turns(unit.body)
        if unit.line.flags & CONDITIONAL:
            is_included = unit.line.file != self.file.path
            doubts.replaceable = unit.name.name in self._inactive_routines or (
                is_included and self._has_inactive_include
            )
        if analyses.host is not None:
            doubts.outer = self._specification(analyses.host)
        return doubts

    def _specification(self, host: Analyses) -> set[str]:
        """Return the words before CONTAINS, in a host and in its own host."""
        unit = host.scope.unit
        assert unit is not None
        if unit not in self._specifications:
            words = set() if host.host is None else set(self._specification(host.host))
            for path, first, last in self._ranges(unit, unit.contains[0].first):
                words.update(*[shade.words for shade in self._between(path, first, last)])
            self._specifications[unit] = words
        return self._specifications[unit]

    @cached_property
    def _specifications(self) -> dict[d.Unit, set[str]]:
        return {}

    def _ranges(self, unit: d.Unit, stop: int) -> list[tuple[str, int, int]]:
        """Return the lines of each file that hold a unit's statements up to `stop`."""
        lines, path = self.file.tree.lines, unit.line.file
        first, last = unit.line.first, lines[stop - 1].last
        if unit.line.flags & CONDITIONAL or unit.kind == d.PROGRAM:  # there may be other headers
            before = lines[unit.first - 1] if unit.first else None
            first = before.last if before is not None and before.file == path else 0
            if stop < len(lines) and unit.line.flags & CONDITIONAL and lines[stop].file == path:
                last = lines[stop].first
        ranges = [(path, first, last if lines[stop - 1].file == path else 1 << 30)]
        if len(self.shades) > 1:
            # One that gives no statement in this configuration may be included anywhere.
            others = {line.file for line in lines[unit.first : stop]} | self._empty_includes
            ranges += [(other, 0, 1 << 30) for other in sorted(others - {path})]
        return ranges

    @cached_property
    def _empty_includes(self) -> set[str]:
        """Those without an active statement whose inactive text is more than macros."""
        silent = self.shades.keys() - {line.file for line in self.file.tree.lines}
        code = re.compile(r"(?m)^[ \t]*[^#\s]")
        return {path for path in silent if any(code.search(s.code) for s in self.shades[path])}

    def _between(self, path: str, first: int, last: int) -> list[Shade]:
        shades = self.shades[path]
        return shades[
            bisect_left(shades, first, key=_first) : bisect_right(shades, last, key=_first)
        ]


def _add_unsettled(doubts: Doubts, body: Body) -> None:
    """A call that cpp may send elsewhere counts as an inactive one with the same arguments."""
    doubts.words |= unsettled_variables(body)
    for site in unsettled_sites(body):
        doubts.inactive = True
        doubts.words.add(site.name)
        doubts.words.update([a.place.variable.data.name for a in site.arguments if a and a.place])


def _first(shade: Shade) -> int:
    return shade.first


def _rows(file: File) -> str:
    """Return its text with a newline before the first row too."""
    return "\n" + file.text[file.start :]


def _conditions(file: File) -> list[int]:
    """Return the lines of `#if`, `#else`, `#endif` and their like."""
    text, found = _rows(file), []
    number = counted = 0
    for match in _CONDITION.finditer(text):
        number += text.count("\n", counted, match.end())
        counted = match.end()
        found.append(number)
    return found


def _directives(file: File, fixed: bool) -> list[Shade]:
    """Return the lines of OpenMP, OpenACC and compilers' own directives."""
    text, found = file.text, []
    sentinel = _FIXED_SENTINEL if fixed else _SENTINEL
    number, counted = 1, 0
    at = text.find("$")
    while at >= 0:
        start, end = max(text.rfind("\n", 0, at) + 1, file.start), text.find("\n", at)
        if match := sentinel.match(text, start):
            number += text.count("\n", counted, start)
            counted = start
            words = frozenset(_WORD.findall(text[match.end() : end].lower()))
            found.append(Shade(number, words, "", not words.isdisjoint(_SYNCHRONISING)))
        at = text.find("$", end)
    return found


def _macro_uses(file: File, macros: set[str]) -> list[Shade]:
    """Return the statements that use a macro, which may drop its arguments in this build."""
    found = []
    present = [name for name in macros if name in file.text]
    rows = file.text.split("\n") if present else []
    macro = re.compile(rf"\b(?:{'|'.join(sorted(present))})\b")
    number = 0
    while number < len(rows):
        first, row = number, rows[number]
        number += 1
        if macro.search(row) and not row.lstrip().startswith("#"):
            depth = row.count("(") - row.count(")")
            while depth > 0 and number < len(rows):
                depth += rows[number].count("(") - rows[number].count(")")
                number += 1
            code = " ".join(rows[first:number]).lower()
            found.append(Shade(first + 1, frozenset(_WORD.findall(code)), code))
    return found


def _may_reorder(code: str) -> bool:
    """Tell whether inactive code jumps, or holds only a part of a construct."""
    if _JUMP.search(code):
        return True
    depth = 0
    for row in re.split(r"[\n;]", code):
        row = row.strip(" \t0123456789")
        if _OPENS.match(row):
            depth += 1
        elif _CLOSES.match(row) or _PARTS.match(row):
            if not depth:
                return True
            depth -= _CLOSES.match(row) is not None
    return depth != 0


def _has_optional_turns(body: list[s.Stmt]) -> bool:
    """Tell whether, without some active branch, control may fall where it now cannot."""
    depth = 0  # of the constructs that began in this run of conditional statements
    for stmt in body:
        if not stmt.line.flags & CONDITIONAL:
            if depth:
                return True
        elif isinstance(stmt, s.Opener):
            depth += 1
        elif depth:
            depth -= isinstance(stmt, s.End)
        elif isinstance(stmt, (s.End, s.Arm, s.Jump, s.Leave)) or (
            isinstance(stmt, s.Simple) and stmt.verb in _STOPS
        ):
            return True
    return False
