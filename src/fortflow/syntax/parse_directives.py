"""Parses OpenMP, OpenACC and vendors' directives."""

from typing import Final

from fortflow.source.lines import Line
from fortflow.syntax import characters as ch
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Directive
from fortflow.syntax.unparsed import is_component, words

_DECLARING: Final = ("threadprivate", "groupprivate", "declare", "routine", "requires")


def directive(line: Line) -> Directive:
    text = ch.fold(line.text)
    clauses: list[tuple[str, list[Name]]] = []
    close = 0
    for name in words(line.text):
        if name.start >= close:
            clauses.append((name.name, []))
            at = ch.skip_blanks(text, name.end)
            if ord(text[at]) == ch.OPEN:
                close = ch.skip_brackets(text, at)
        elif not is_component(text, name):
            clauses[-1][1].append(name)
    return Directive(line, clauses)


def only_declares(statement: Directive) -> bool:
    for word, _ in statement.clauses:
        if word != "begin" and word != "end":
            return word.startswith(_DECLARING)
    return False
