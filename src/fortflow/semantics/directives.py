"""Gives symbols what the directives of a specification part say of them."""

from fortflow.semantics import symbols as sym
from fortflow.semantics.symbols import Scope


def declare_directives(scope: Scope) -> None:
    for stmt in scope.directives:
        for word, names in stmt.clauses:
            for name in names if word == "threadprivate" else []:
                if name.name in scope.symbols:
                    scope.symbols[name.name].attributes |= sym.THREADPRIVATE
