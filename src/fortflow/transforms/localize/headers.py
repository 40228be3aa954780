"""The macros that a routine's own includes define, which stay in force below its copy.

Invariant: of two routines that pass, each reads the same whichever copy comes first.
"""

from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.memos import memo
from fortflow.edit.sheet import sheet_of
from fortflow.project.loaded import Analyses


def check_neighbours(one: Analyses, other: Analyses) -> None:
    for first, second in ((one, other), (other, one)):
        for word, texts in defined_by(first).items():
            words, guards = _words_of(second)
            if word in guards or (word in words and defined_by(second).get(word) != texts):
                name, changed = (each.body.unit.name.name for each in (first, second))
                reason = f"{name} includes a definition of {word}, which would change the copy of "
                raise Refused("localize-cpp", reason + f"{changed}; copy only one of them")


@memo(1024)
def defined_by(routine: Analyses) -> dict[str, list[str]]:
    unit = routine.body.unit
    return macros_of(routine.file.source).defined_between(unit.line.first, unit.end.last)


@memo(1024)
def _words_of(routine: Analyses) -> tuple[set[str], set[str]]:
    """Return what cpp sees of it, and the words that may switch off its included statements."""
    loaded, unit = routine.file, routine.body.unit
    source, macros = loaded.source, macros_of(loaded.source)
    words = set(macros.words(loaded.path, unit.line.first, unit.end.last))
    guards: set[str] = set()
    for path in {line.file for line in loaded.tree.lines[unit.first : unit.stop]} - {loaded.path}:
        words.update(macros.words(path, 1, len(source.files[path].line_starts())))
        for number, keyword in sheet_of(source, path).cpp_lines.items():
            guards.update(macros.words(path, number, number) if keyword.startswith("if") else [])
    return words, guards
