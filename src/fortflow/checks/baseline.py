"""The baseline: findings that are known, and no longer reported.

Invariant: an entry holds no line number and no wording, so it outlives moved lines and new
releases. Each entry hides one finding at most. The file's format is promised for ever.
"""

import json
import os.path
import re
from collections import Counter
from functools import cache
from typing import Final

import msgspec

from fortflow.checks.rule import Hit
from fortflow.checks.survey import Survey
from fortflow.edit import disk
from fortflow.project.errors import InputError

VERSION: Final = 1
_OPENING: Final = f'{{"version": {VERSION}, "findings": ['
# As git marks one: our side, perhaps the ancestor's, and theirs.
_CONFLICT: Final = re.compile(
    rb"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL
)


class _Entry(msgspec.Struct, frozen=True, order=True):
    file: str  # from the baseline's folder
    unit: str  # empty in an include file, which many may share
    rule: str
    name: str  # the first that the message quotes
    code: str  # the line, in lower case and with single blanks


class _Header(msgspec.Struct):
    version: int


class _Contents(_Header):
    findings: list[_Entry]


class Baseline:
    def __init__(self, path: str, updating: bool = False) -> None:
        self._path = path
        self._folder = folder = os.path.realpath(os.path.dirname(path))
        self._relative = cache(
            lambda file: os.path.relpath(os.path.realpath(file), folder).replace(os.sep, "/")
        )
        exists = os.path.lexists(path)
        if not updating and not exists:
            raise InputError("no such baseline; make it with `check --update-baseline`", path)
        data = disk.read(path) if exists else b""
        is_conflicted = data.startswith(_OPENING.encode()) and _CONFLICT.search(data)
        if data.strip() and not is_conflicted:
            self._entries = _parse(data, path)
        elif updating:
            ours, theirs = (_entry_lines(_CONFLICT.sub(side, data)) for side in (rb"\1", rb"\2"))
            rows = b",".join((ours | theirs).elements())
            self._entries = _parse(_OPENING.encode() + rows + b"]}", path)
        else:
            state = "has a merge conflict" if is_conflicted else "is empty"
            raise InputError(f"the baseline {state}; run `check --update-baseline`", path)

    def unknown(self, hits: list[Hit]) -> list[Hit]:
        """Return those that it lacks. An entry whose line is gone may match an edited line."""
        spare = Counter(self._entries)
        unmatched = []
        for hit in hits:
            entry = self._entry(hit)
            if spare[entry]:
                spare[entry] -= 1
            else:
                unmatched.append((hit, _loose(entry)))
        spare = Counter(map(_loose, spare.elements()))
        new = []
        for hit, entry in unmatched:
            if spare[entry]:
                spare[entry] -= 1
            else:
                new.append(hit)
        return new

    def update(self, survey: Survey, rules: list[str]) -> None:
        """Record a survey's findings, and keep those of the other rules and existing files."""
        checked = set(map(self._relative, survey.files))
        entries = [
            entry
            for entry in self._entries
            if not (entry.file in checked and entry.rule in rules)
            and os.path.exists(os.path.join(self._folder, entry.file))
        ]
        self._entries = sorted(entries + [self._entry(hit) for hit in survey.hits])
        # One entry a line, so that version control shows and merges changes well.
        rows = ",".join(f"\n{json.dumps(msgspec.structs.asdict(e))}" for e in self._entries)
        text = f"{_OPENING}{rows}\n]}}\n"
        disk.write_all([disk.Target(self._path, text.encode())])

    def _entry(self, hit: Hit) -> _Entry:
        quoted = re.search(r"`([^`]*)`", hit.message)
        name = quoted[1].lower() if quoted else ""
        code = " ".join(hit.spot.text.lower().split())
        return _Entry(self._relative(hit.spot.file), hit.lasting_unit, hit.rule, name, code)


def _loose(entry: _Entry) -> _Entry:
    return msgspec.structs.replace(entry, code="")


def _entry_lines(data: bytes) -> Counter[bytes]:
    return Counter(row.rstrip(b", ") for row in data.splitlines()[1:] if row.startswith(b"{"))


def _parse(data: bytes, path: str) -> list[_Entry]:
    try:
        # Unlike msgspec, json takes the escaped surrogates of text that is not UTF-8.
        document = json.loads(data)
        version = msgspec.convert(document, _Header).version
        if version != VERSION:
            message = f"the baseline has version {version}, but this fortflow reads only {VERSION}"
            raise InputError(message, path)
        return msgspec.convert(document, _Contents).findings
    except json.JSONDecodeError as error:
        raise InputError(f"not a baseline: {error.msg}", path, error.lineno) from None
    except (msgspec.ValidationError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"not a baseline: {error}", path) from None
