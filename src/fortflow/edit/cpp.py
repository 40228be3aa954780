"""Keeps what cpp makes of text when a rewrite moves it, or writes under a condition.

Invariant: text that passes `check_moved` expands alike in both places, in every configuration.
"""

from collections.abc import Iterable

from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.edit.rows import CPP, Row
from fortflow.edit.sheet import sheet_of
from fortflow.source.branches import Branch, path_to
from fortflow.source.lines import MISSING_INCLUDE, Line
from fortflow.source.macro_meanings import Macros, first_difference
from fortflow.source.reader import Source


@memo(1024)
def macros_of(source: Source) -> Macros:
    return Macros(source)


def check_moved(
    source: Source, file: str, first: int, last: int, target: Source, line: int, code: str
) -> None:
    """Refuse to copy some lines of `file` to just above a line of the target's main file."""
    if macros_of(source).may_differ_from(macros_of(target)):
        words = macros_of(source).words(file, first, last)
        starts = {first} if file == source.path else {0}
        if file != source.path and source.definitions:  # it may be included several times
            lines = [e for e in source.lines if e.file == file and first <= e.first <= last]
            starts = {main_line(source, each, words, code) for each in lines} or starts
        for start in sorted(starts):
            check_words(words, source, start, target, line, code)


def main_line(source: Source, line: Line, words: list[str], code: str) -> int:
    """Return a line of the main file at which the words mean what they do in a statement."""
    if line.file == source.path or not source.definitions:
        return line.first
    lines, index = source.lines, sheet_of(source, source.path).indices.get(line, 0)
    above = max([each.last for each in lines[:index] if each.file == source.path], default=0)
    below = next((each.first for each in lines[index:] if each.file == source.path), 0)
    for each in source.definitions:
        if above < each.anchor < (below or each.anchor + 1) and each.name in words:
            reason = f"{line.file} is included beside a definition of {each.name}"
            raise Refused(code, reason + "; write the macro out")
    return below


def check_words(
    words: Iterable[str], source: Source, start: int, target: Source, line: int, code: str
) -> None:
    """The same for words, as they are spelt, that stood on line `start` of the main file."""
    word = first_difference(list(words), macros_of(source), start, macros_of(target), line)
    if word:
        where = "there" if source.path == target.path else f"in {target.path}"
        reason = f"{word} is not the same macro {where}; define it once, in a header for both"
        raise Refused(code, reason)


def guarded(rows: list[Row], branch: Branch | None, within: Branch | None) -> list[Row]:
    """Put rows that are to stand in `within` under the conditions that lead on to `branch`."""
    path = path_to(branch, within)
    opening = [Row(CPP, text) for each in path for text in _directives(each)]
    return [*opening, *rows, *[Row(CPP, "#endif")] * len(path)]


def guarded_runs(rows: list[tuple[Branch | None, Row]], within: Branch | None) -> list[Row]:
    """The same for rows that each have a branch. Neighbours share their `#if` where they can."""
    result: list[Row] = []
    opened: list[Branch] = []
    for branch, row in rows:
        path = path_to(branch, within)
        while opened and opened != path[: len(opened)]:
            last, depth = opened.pop(), len(opened)
            if opened == path[:depth] and depth < len(path) and path[depth].previous is last:
                result += [Row(CPP, text.rstrip()) for text in path[depth].written]
                opened.append(path[depth])
            else:
                result.append(Row(CPP, "#endif"))
        result += [Row(CPP, text) for each in path[len(opened) :] for text in _directives(each)]
        result.append(row)
        opened = path
    return result + [Row(CPP, "#endif")] * len(opened)


def check_guard(
    source: Source,
    branch: Branch | None,
    within: Branch | None,
    target: Source,
    line: int,
    code: str,
) -> None:
    """Refuse conditions for `guarded` that would not hold alike above a line of the target."""
    for each in path_to(branch, within):
        check_conditions(source, target, code)
        arm: Branch | None = each
        while arm is not None:
            last = arm.first + len(arm.written) - 1
            check_moved(source, arm.group.file, arm.first, last, target, line, code)
            arm = arm.previous


def check_conditions(source: Source, target: Source, code: str) -> None:
    """Refuse to copy any `#if` from one file to another that may decide it otherwise."""
    if not target.is_preprocessed:
        reason = f"{target.path} may not be preprocessed; give it a suffix in capitals"
        raise Refused("edit-needs-cpp", reason)
    if source.path != target.path:
        for name in sorted(missing_headers(source) ^ missing_headers(target)):
            raise Refused(code, f"{name} is missing, and may decide which branch is taken; give -I")


@memo(256)
def missing_headers(source: Source) -> set[str]:
    """Return those that cpp would read, but for the ones that hold a routine's interface."""
    missing = [line for line in source.lines if line.flags & MISSING_INCLUDE]
    by_cpp = [line for line in missing if line.first in sheet_of(source, line.file).cpp_lines]
    return {line.text for line in by_cpp if not line.text.endswith(".intfb.h")}


def _directives(branch: Branch) -> list[str]:
    """Return the lines of its group, as far as its own."""
    arms = [branch]
    while arms[-1].previous is not None:
        arms.append(arms[-1].previous)
    return [text.rstrip() for arm in reversed(arms) for text in arm.written]
