"""Keeps what cpp makes of a callee's text when it is copied to one call.

Invariant: each macro and each condition in the copy means what it meant in the callee, in every
configuration.
"""

from functools import lru_cache

from fortflow.edit.cpp import check_guard, check_words, macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import Spelling
from fortflow.source.branches import Branch
from fortflow.source.lines import MISSING_INCLUDE, Line
from fortflow.source.reader import Source
from fortflow.transforms.inline.callsite import CallSite

CODE = "inline-cpp"


def check_body(call: CallSite) -> None:
    callee, target = call.callee, call.caller.source
    if callee.has_branches:
        check_branch(call, callee.reopened, callee.outside)
    if macros_of(target).names or callee.source.is_preprocessed:
        _check_words(call, callee.cpp_words, callee.unit.line, callee.start + 1)


def check_line(call: CallSite, spelling: Spelling, is_in_body: bool) -> None:
    callee, target, line = call.callee, call.caller.source, spelling.line
    if spelling.has_macro and not target.is_preprocessed:
        raise callee.refuse("cpp", f"uses a macro, and {target.path} may not be preprocessed")
    if not is_in_body and (spelling.has_macro or macros_of(target).names):
        words = macros_of(callee.source).words(line.file, line.first, line.last)
        _check_words(call, words, line, line.first)


def _check_words(call: CallSite, words: list[str], line: Line, number: int) -> None:
    """The words stand at `number` in the file of `line`, which may be included several times."""
    source, target = call.callee.source, call.caller.source
    if line.file != source.path and source.definitions:
        lines, index = source.lines, sheet_of(source, source.path).indices.get(line, 0)
        above = max([each.last for each in lines[:index] if each.file == source.path], default=0)
        number = next((each.first for each in lines[index:] if each.file == source.path), 0)
        for each in source.definitions:
            if above < each.anchor < (number or each.anchor + 1) and each.name in words:
                reason = f"is included beside a definition of {each.name}; write the macro out"
                raise call.callee.refuse("cpp", reason)
    check_words(words, source, number, target, call.statement.line.first, CODE)


def check_branch(call: CallSite, branch: Branch | None, within: Branch | None) -> None:
    """Refuse to repeat, at the call, the conditions that lead from `within` to `branch`."""
    _check_conditions(call)
    target, line = call.caller.source, call.statement.line.first
    check_guard(call.callee.source, branch, within, target, line, CODE)


def _check_conditions(call: CallSite) -> None:
    callee, target = call.callee, call.caller.source
    if not target.is_preprocessed:
        raise callee.refuse("cpp", f"has cpp branches, and {target.path} may not be preprocessed")
    if callee.source.path != target.path:
        for name in sorted(_missing_headers(callee.source) ^ _missing_headers(target)):
            reason = f"{name} is missing, and may decide on the branches of {callee.name}; give -I"
            raise Refused(CODE, reason)


@lru_cache(maxsize=256)
def _missing_headers(source: Source) -> set[str]:
    """Return those that cpp would read, but for the ones that hold a routine's interface."""
    missing = [line for line in source.lines if line.flags & MISSING_INCLUDE]
    by_cpp = [line for line in missing if line.first in sheet_of(source, line.file).cpp_lines]
    return {line.text for line in by_cpp if not line.text.endswith(".intfb.h")}
