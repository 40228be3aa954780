"""Reads `fortflow.toml`.

Invariant: a `Configuration` is valid, and its paths work from the working folder. Anything
wrong in the file is an `InputError` that gives the line.
"""

import os.path
import re
from typing import Annotated, Any, Literal

import msgspec

from fortflow.project.errors import InputError, suggestion

FILE_NAME = "fortflow.toml"
EXTERNAL_KINDS = ("arguments", "reads-arguments", "nothing")
_EXPECTED = {"form": "expected 'free' or 'fixed'", "flags": "expected a string, or a list of them"}


class CheckTable(msgspec.Struct, rename="kebab", kw_only=True):
    """The table `[check]`."""

    select: list[str] = msgspec.field(default_factory=lambda: ["default"])
    ignore: list[str] = []
    severity: str = "tidy-up"
    size_threshold: Annotated[int, msgspec.Meta(ge=1)] = 1000
    baseline: str = ""


class Configuration(msgspec.Struct, rename="kebab", kw_only=True):
    """One field for each key of the file. The format is promised for ever."""

    sources: list[str] = []
    exclude: list[str] = []
    defines: dict[str, str | int] = {}
    include: list[str] = []
    form: Literal["", "free", "fixed"] = ""
    line_length: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 0
    distrust_intent: bool = False
    stubs: list[str] = []
    externals: dict[str, str] = {}
    compile_commands: str | None = None  # empty for none, None for the usual places
    compiler: str = ""
    flags: str | list[str] | None = None  # None if they are not known
    check: CheckTable = msgspec.field(default_factory=CheckTable)


def find_configuration() -> str | None:
    """Return the nearest file in the working folder or above it."""
    folder = os.getcwd()
    while not os.path.isfile(os.path.join(folder, FILE_NAME)):
        folder, child = os.path.split(folder)
        if not child:
            return None
    return os.path.relpath(os.path.join(folder, FILE_NAME))


def read_configuration(path: str) -> Configuration:
    document = _Document(path)
    found = document.convert()
    for name, kind in found.externals.items():
        if kind not in EXTERNAL_KINDS:
            advice = suggestion(kind, EXTERNAL_KINDS)
            raise document.error(name, f"'{name}' cannot be '{kind}'; {advice}")
    found.externals = {name.lower(): kind for name, kind in found.externals.items()}
    found.sources = [document.existing("sources", entry) for entry in found.sources]
    found.stubs = [document.existing("stubs", entry) for entry in found.stubs]
    found.include = [document.resolve(entry) for entry in found.include]
    if found.compile_commands:
        found.compile_commands = document.existing("compile-commands", found.compile_commands)
    if found.check.baseline:
        found.check.baseline = document.resolve(found.check.baseline)
    return found


def error_at(path: str, key: str, message: str) -> InputError:
    """Blame a key whose value only a higher layer can judge."""
    return _Document(path).error(key, message)


class _Document:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            with open(path, encoding="utf-8-sig") as stream:
                self._text = stream.read()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError("the text is not UTF-8", path, line) from None

    def convert(self) -> Configuration:
        table = self._table()
        self._check_keys(table, Configuration)
        if isinstance(table.get("check"), dict):
            self._check_keys(table["check"], CheckTable)
        try:
            return msgspec.convert(table, Configuration)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).rpartition(" - at `$.")
            key = re.split(r"[\[`]", place)[0].removeprefix("check.")
            advice = _EXPECTED.get(key, problem.lower())
            raise self.error(key, f"bad value for '{key}': {advice}") from None

    def _check_keys(self, table: dict[str, Any], form: type[msgspec.Struct]) -> None:
        keys = form.__struct_encode_fields__
        for key in table:
            if key not in keys:
                raise self.error(key, f"unknown key '{key}'; {suggestion(key, keys)}")

    def _table(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            problem, _, place = str(error).rpartition(" (at ")
            number = re.match(r"line (\d+)", place)
            line = int(number[1]) if number else len(self._text.splitlines())
            raise InputError(f"not valid TOML: {problem}", self._path, line) from None

    def resolve(self, entry: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self._path), entry))

    def existing(self, key: str, entry: str) -> str:
        path = self.resolve(entry)
        if not os.path.exists(path):
            raise self.error(key, f"'{key}' names '{entry}', which does not exist")
        return path

    def error(self, key: str, message: str) -> InputError:
        # tomllib keeps no positions.
        pattern = rf"""(?:^|[{{,]|^[ \t]*check\.)[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=.\]]"""
        found = re.search(pattern, self._text, re.MULTILINE)
        line = self._text.count("\n", 0, found.start()) + 1 if found else 0
        return InputError(message, self._path, line)
