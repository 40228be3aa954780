"""Picks the first error from what a compiler printed.

Invariant: the words are the compiler's own. If none of its lines looks like an error, they are
its last ones.
"""

import re
from typing import NamedTuple

_ERROR = re.compile(r"\b(error|severe|fatal|panic)\b( #\d+| \w+,|:|\()|-[SF]-\d|\([SU]\) ", re.I)
_NOISE = re.compile(r"\s*\d* \||error: (Semantic errors in|Could not (parse|scan))")
_MOST_CHARACTERS = 400


class Message(NamedTuple):
    name: str  # of the file that it is about, or empty
    line: int
    text: str


def first_error(output: str, names: list[str]) -> Message:
    """`names` are those of the files that were compiled, without their folders."""
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    places = re.compile(rf"(?<![\w.-])({choices})\W{{1,3}}(?:line\W+)?(\d{{1,9}})", re.I)
    lines = [line for line in output.splitlines() if line.strip() and not _NOISE.match(line)]
    name, number = "", 0
    for index, line in enumerate(lines):
        place = places.search(line)
        if place is not None:  # gfortran gives it some lines before the message
            name, number = place[1], int(place[2])
        if error := _ERROR.search(line):
            if place is not None and place.end() <= error.start():
                line = line[error.start() :]
            elif "File =" in line:  # Cray's message follows
                line = "".join(lines[index + 1 : index + 2])
            return Message(name, number, line.strip()[:_MOST_CHARACTERS])
    return Message(name, number, " ".join(" ".join(lines[-3:]).split())[-_MOST_CHARACTERS:])
