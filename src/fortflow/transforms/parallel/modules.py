"""What cpp may change in the modules from which a routine takes its names.

Invariant: a name is steady only if no other branch of its module mentions it in a declaration,
and no macro with several definitions stands in one.
"""

import re

from fortflow.analysis.accesses.body import Body
from fortflow.edit.branches import declaring_words, inactive_text
from fortflow.edit.conditions import Varying
from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import INTEGER
from fortflow.syntax.walk import names_in


class Modules:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._macros: dict[LoadedFile, set[str]] = {}
        self._hidden: dict[str, tuple[str, set[str]]] = {}

    def macros(self, file: LoadedFile) -> set[str]:
        """Return those that a file defines in more than one way."""
        if file not in self._macros:
            self._macros[file] = set(Varying(file).macros)
        return self._macros[file]

    def otherwise(self, symbol: Symbol) -> str:
        """Return the declarations that its module may have instead, if they mention a symbol."""
        if symbol.scope.kind != sym.MODULE_SCOPE:
            return ""
        text, words = self._of(symbol.scope)
        return text if symbol.name in words else ""

    def constants_vary(self, body: Body) -> bool:
        """Tell whether a routine uses an integer constant, other than a kind, that may differ."""
        pending = list({each.symbol for each in body.accesses if each.symbol is not None})
        seen = set(pending)
        for symbol in pending:
            parts = list(symbol.shape or [])
            if symbol.kind == sym.CONSTANT and type_of(symbol).base == INTEGER:
                parts += [] if symbol.initial is None else [symbol.initial]
                if any(name.name.endswith("kind") for name in names_in(parts)):
                    continue
                if self.otherwise(symbol):
                    return True
            for name in names_in(parts):
                if (other := find(symbol.scope, name.name)) is not None and other not in seen:
                    seen.add(other)
                    pending.append(other)
        return False

    def _of(self, scope: Scope) -> tuple[str, set[str]]:
        if scope.key not in self._hidden:
            files = [self.program.load(path) for path, _ in self.program.find_module(scope.key)]
            text = "\n".join(
                self._hidden_in(file, each.scope.unit)
                for file in files
                for each in file.units
                if each.scope.key == scope.key and each.scope.unit is not None
            )
            self._hidden[scope.key] = (text, declaring_words(text))
        return self._hidden[scope.key]

    def _hidden_in(self, file: LoadedFile, unit: Unit) -> str:
        source, macros = file.source, self.macros(file)
        end = unit.contains[0].line if unit.contains else unit.end
        texts = [each.text.lower() for each in source.inactive if each.file != file.path]
        texts.append(inactive_text(source, file.path, unit.line.first, end.first))
        lines = [stmt.line for stmt in unit.declarations]
        return "\n".join(
            texts + [each.text.lower() for each in lines if has_macro(file, each, macros)]
        )


def has_macro(file: LoadedFile, line: Line, macros: set[str]) -> bool:
    numbers = range(line.first, line.last + 1) if macros else ()
    texts = [file.source.physical(line.file, number) for number in numbers]
    return any(word in macros for text in texts for word in re.findall(r"\w+", text))
