"""Finds all that spells some names, in every file and configuration. No name is looked up.

Invariant: it follows every rename, generic name and binding, and reports each place where one of
them may stand out of sight.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from fortflow.edit.occurrences import FileNames, Occurrence, unread_lines
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.syntax.aliases import aliases
from fortflow.syntax.declarations import Unit
from fortflow.syntax.walk import own_statements, spelled_names


class Mention(NamedTuple):
    unit: Analyses
    occurrence: Occurrence
    has_inner_wildcard: bool = False  # a BLOCK of the unit has a USE without ONLY

    @property
    def where(self) -> str:
        at = self.occurrence.stmt.line.locate(self.occurrence.name.start)
        return f"{at.file}:{at.line}"


class Unread(NamedTuple):
    """A word on a line whose other readings are not known, or in a file that cannot be read."""

    word: str
    where: str
    unit: Analyses | None = None
    is_mentioned: bool = False  # a reading that is known has it as a name

    @property
    def how(self) -> str:
        return "cannot be read" if self.unit is None else "passes it to a macro"


class Mentions(NamedTuple):
    subjects: dict[str, set[str]]  # what each word may stand for, going by its spelling
    files: list[LoadedFile]
    found: list[Mention]
    unread: list[Unread]


def unseen_use(name: str, why: str) -> str:
    return f"not every use of `{name}` can be seen: {why}"


class Search:
    """It reads a file once, however often it is asked."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.names = cache(FileNames)
        self._aliases = cache(lambda file: aliases(file.tree))
        self._spellers = cache(_spellers)
        self._index = cache(self._by_word)

    def _by_word(self, file: LoadedFile, unit: Unit) -> dict[str, list[Mention | Unread]]:
        index: dict[str, list[Mention | Unread]] = {}
        names, analyses = self.names(file).of(unit), self.names(file).analyses[unit]
        for word, occurrences in names.found.items():
            index[word] = [
                Mention(analyses, each, names.has_inner_wildcard) for each in occurrences
            ]
        for line, words in self.names(file).unread(unit):
            for word in words:
                is_read = any(each.stmt.line is line for each in names.found.get(word, []))
                unread = Unread(word, f"{line.file}:{line.first}", analyses, is_read)
                index.setdefault(word, []).append(unread)
        return index

    def everywhere(self, subjects: Mapping[str, set[str]]) -> Mentions:
        """`subjects` has what each of the names stands for."""
        program = self.program
        paths = program.files_naming(subjects)
        files = program.readable(paths)
        others: dict[str, list[str]] = {}
        for name, alias in [pair for file in files for pair in self._aliases(file)]:
            others.setdefault(name, []).append(alias)
        words: dict[str, set[str]] = {}
        pending = [(word, each) for word, own in subjects.items() for each in own]
        while pending:
            word, subject = pending.pop()
            if subject not in words.setdefault(word, set()):
                words[word].add(subject)
                pending += [(alias, subject) for alias in others.get(word, [])]
        holding = set(program.among(paths, words))
        mentions = self.in_files([file for file in files if file.path in holding], words)
        mentions = mentions._replace(files=files)
        for path in sorted(set(paths) - {file.path for file in files}):
            mentions.unread.extend(Unread(w, path) for w in words if program.among([path], [w]))
        return mentions

    def in_files(self, files: list[LoadedFile], subjects: dict[str, set[str]]) -> Mentions:
        """Look for just these names."""
        every: list[Mention | Unread] = []
        for file in files:
            spellers = self._spellers(file)
            for word in sorted(spellers.keys() & subjects.keys()):
                for unit in spellers[word]:
                    every += self._index(file, unit).get(word, [])
        found = [each for each in every if isinstance(each, Mention)]
        return Mentions(subjects, files, found, [x for x in every if isinstance(x, Unread)])


def _spellers(file: LoadedFile) -> dict[str, list[Unit]]:
    """Return the units that may have an occurrence of each word, far faster than finding those."""
    found: dict[str, list[Unit]] = {}
    for unit in [each.scope.unit for each in file.units if each.scope.unit is not None]:
        stmts = own_statements(unit)
        unread = [words for _, words in unread_lines(file.source, stmts)]
        for word in spelled_names(stmts).union(*unread):
            found.setdefault(word, []).append(unit)
    return found
