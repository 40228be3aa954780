"""Reads each file's flags from a `compile_commands.json`.

Invariant: only flags that change how the text is read are taken, and no command is run.
The first entry for a file counts.
"""

import os.path
import re
import shlex

import msgspec

from fortflow.project.errors import InputError
from fortflow.project.flags import Flags

_UNLIMITED = 10_000

# In turn: GNU and Flang, Intel and NAG, NVIDIA, Cray, IBM.
_FIXED = re.compile(r"-(ffixed-form|fixed|nofree|FI|Mfixed|Mnofree(form)?|ffixed|qfixed(=\d+)?)")
_FREE = re.compile(r"-(ffree-form|free|nofixed|FR|Mfree(form)?|ffree|qfree(=\w+)?)")
_LENGTH = re.compile(
    r"-(?:ffixed-line-length[-=]|extend[-_]source=?|N|qfixed=|)(72|80|132)"
    r"|-(?:ffixed-line-length[-=]|N|qfixed=)(\d{1,4}|none)"
)
_EXTENDED = ("-extend-source", "-extend_source", "-Mextend")
_TAKES_VALUE = ("-D", "-U", "-I", "-isystem", "-f", "-N")
_FOR_PREPROCESSOR = ("-Wp,", "-WF,")


class _Entry(msgspec.Struct):
    directory: str
    file: str
    command: str = ""
    arguments: list[str] = []


class CompileCommands:
    def __init__(self, path: str) -> None:
        self._path = path
        self._entries: dict[str, _Entry] = {}
        folders: dict[str, str] = {}  # thousands of files share a few
        for entry in _read_entries(path):
            entry.directory = os.path.join(os.path.dirname(path), entry.directory)
            if "\0" in entry.directory + entry.file:
                raise InputError("a path contains a NUL character", path)
            folder, name = os.path.split(os.path.join(entry.directory, entry.file))
            if folder not in folders:
                folders[folder] = os.path.realpath(folder)
            file = os.path.join(folders[folder], name)
            self._entries.setdefault(
                os.path.realpath(file) if os.path.islink(file) else file, entry
            )

    def flags(self, real_path: str) -> Flags | None:
        entry = self._entries.get(real_path)
        if entry is None:
            return None
        try:
            words = entry.arguments or _split(entry.command)
        except ValueError as error:
            raise InputError(f"the command for {entry.file}: {error}", self._path) from None
        return _interpret(_options(words), entry.directory)


def _read_entries(path: str) -> list[_Entry]:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
        return msgspec.json.decode(data, type=list[_Entry])
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        offset = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(offset[1])) + 1 if offset else 0
        raise InputError(f"not a compilation database: {error}", path, line) from None


def _split(command: str) -> list[str]:
    # shlex takes a millisecond for a long command, and few commands need it.
    return shlex.split(command) if re.search(r"""["'\\]""", command) else command.split()


def _options(words: list[str]) -> list[str]:
    """Return the options, each joined to its value."""
    options: list[str] = []
    previous = ""
    for word in words:
        if previous in _TAKES_VALUE or (previous in _EXTENDED and word.isdecimal()):
            options[-1] += word
        elif word.startswith(_FOR_PREPROCESSOR):
            options += word.split(",")[1:]
        elif word.startswith("-"):
            options.append(word)
        previous = word
    return options


def _interpret(options: list[str], folder: str) -> Flags:
    flags = Flags()
    for option in options:
        if option.startswith("-D"):
            name, equals, value = option[2:].partition("=")
            flags.defines[name] = value if equals else "1"
            if name in flags.undefines:
                flags.undefines.remove(name)
        elif option.startswith("-U"):
            if option[2:] not in flags.undefines:
                flags.undefines.append(option[2:])
        elif option.startswith(("-I", "-isystem")):
            path = option[2:] if option[1] == "I" else option.removeprefix("-isystem")
            flags.include.append(os.path.normpath(os.path.join(folder, path)))
        elif option in _EXTENDED:
            flags.fixed_length = 132
        else:
            if _FIXED.fullmatch(option):
                flags.form = "fixed"
            elif _FREE.fullmatch(option):
                flags.form = "free"
            if length := _LENGTH.fullmatch(option):
                columns = length[1] or length[2]
                flags.fixed_length = _UNLIMITED if columns in ("0", "none") else int(columns)
    return flags
