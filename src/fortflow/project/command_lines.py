"""Takes a command line apart, and reads its response files.

Invariant: nothing is run or expanded by a shell. Whatever is lost that way is reported.
"""

import os.path
import re
import shlex

from fortflow.project.build import Command
from fortflow.project.compilers import is_compiler, position
from fortflow.source.problems import MAX_FILE_BYTES

_SEPARATORS = ("&&", "||", ";", "|")
_MOST_RESPONSE_FILES = 200  # for one command; they may name each other


def split(text: str) -> list[str]:
    """Raises `ValueError` for a quote that is not closed."""
    if re.match(r'\s*"?[A-Za-z]:\\', text):  # on Windows, a backslash escapes only a quote
        text = re.sub(r'\\(?!")', "/", text)
    # shlex takes a millisecond for a long command, and few commands need it.
    return shlex.split(text) if re.search(r"""["'\\]""", text) else text.split()


def compiler_call(words: list[str], directory: str) -> Command:
    """Pick it from a line such as `cd obj && ccache gfortran -c a.f90 && touch done`."""
    calls: list[Command] = []
    ends = [index for index, word in enumerate(words) if word in _SEPARATORS]
    for start, end in zip([-1, *ends], [*ends, len(words)], strict=True):
        part = words[start + 1 : end]
        at = position(part)
        if part[:1] == ["cd"]:
            directory = os.path.join(directory, part[-1])
        elif at < len(part):
            calls.append(Command(part[at], tuple(part[at + 1 :]), directory))
    likely = [call for call in calls if is_compiler(call.compiler) or "-c" in call.arguments]
    return (likely or calls or [Command(directory=directory)])[0]


class ResponseFiles:
    def __init__(self) -> None:
        self._read: dict[str, list[str] | str] = {}  # the words, or what went wrong

    def expand(self, command: Command) -> tuple[list[str], list[str]]:
        """Return the arguments with each `@file` replaced, and why some of them are not known."""
        if not any(word[:1] in "@$`" for word in command.arguments):
            return list(command.arguments), []
        words: list[str] = []
        gaps: list[str] = []
        pending = list(reversed(command.arguments))
        count = 0
        while pending:
            word = pending.pop()
            if word.startswith(("$", "`")):
                gaps.append(f"'{word}' needs a shell")
            elif not word.startswith("@"):
                words.append(word)
            elif (count := count + 1) > _MOST_RESPONSE_FILES:
                gaps.append(f"the response file '{word[1:]}' leads back to itself")
            elif isinstance(found := self._words(os.path.join(command.directory, word[1:])), str):
                gaps.append(f"the response file '{word[1:]}' {found}")
            else:
                pending += reversed(found)
        return words, gaps

    def _words(self, path: str) -> list[str] | str:
        if path not in self._read:
            self._read[path] = _read(path)
        return self._read[path]


def _read(path: str) -> list[str] | str:
    if not os.path.isfile(path):
        return "does not exist"
    try:
        with open(path, "rb") as stream:
            text = decoded(stream.read(MAX_FILE_BYTES))
        return "is not text" if "\0" in text else split(re.sub(r"\\\r?\n", " ", text))
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except ValueError as error:
        return f"cannot be read: {str(error).lower()}"


def decoded(data: bytes) -> str:
    """Return the text of a file that a tool or an editor wrote, without its byte order mark."""
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16") if is_wide else data.decode("utf-8-sig", "surrogateescape")
