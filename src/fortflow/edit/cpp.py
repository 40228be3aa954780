"""Keeps what cpp makes of text when a rewrite moves it, or writes under a condition.

Invariant: text that passes `check_moved` expands alike in both places, in every configuration.
"""

from collections.abc import Iterable
from functools import lru_cache

from fortflow.edit.edits import Refused
from fortflow.edit.rows import CPP, Row
from fortflow.source.branches import Branch, path_to
from fortflow.source.macro_meanings import Macros, first_difference
from fortflow.source.reader import Source


@lru_cache(maxsize=256)
def macros_of(source: Source) -> Macros:
    return Macros(source)


def check_moved(
    source: Source, file: str, first: int, last: int, target: Source, line: int, code: str
) -> None:
    """Refuse to copy some lines of `file` to just above a line of the target's main file."""
    own, theirs = macros_of(source), macros_of(target)
    if theirs.names or source.is_preprocessed:
        words = own.words(file, first, last)
        check_words(words, source, first if file == source.path else 0, target, line, code)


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
        if not target.is_preprocessed:
            reason = f"{target.path} may not be preprocessed; give it a suffix in capitals"
            raise Refused("edit-needs-cpp", reason)
        arm: Branch | None = each
        while arm is not None:
            last = arm.first + len(arm.written) - 1
            check_moved(source, arm.group.file, arm.first, last, target, line, code)
            arm = arm.previous


def _directives(branch: Branch) -> list[str]:
    """Return the lines of its group, as far as its own."""
    arms = [branch]
    while arms[-1].previous is not None:
        arms.append(arms[-1].previous)
    return [text.rstrip() for arm in reversed(arms) for text in arm.written]
