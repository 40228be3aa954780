"""The chosen calls in a home, and the declarations that stand between them and the copies.

Invariant: a declaration is dropped only if nothing but those calls relies on it, in any
configuration, inside the unit or among its users.
"""

from collections.abc import Mapping
from typing import NamedTuple

from fortflow.analysis.accesses.body import Site
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Edit
from fortflow.edit.name_lists import Deletions
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.project.loaded import Analyses
from fortflow.semantics.lookup import PERHAPS, find, visible
from fortflow.semantics.modules import module_scope
from fortflow.semantics.symbols import Scope
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Stmt
from fortflow.transforms.localize.copies import like
from fortflow.transforms.localize.home import Home, holder
from fortflow.transforms.localize.original import can_drop
from fortflow.transforms.localize.selectors import hoisted
from fortflow.transforms.localize.shields import written


class Chosen(NamedTuple):
    site: Site
    scope: Scope
    stmt: Stmt
    name: Name
    callee: Analyses
    hoists_in: EditedRoutine | None  # its caller, if its value must go into a variable


def by_wildcard(scope: Scope, word: str) -> bool:
    """Tell whether a USE without ONLY may give a scope a name."""
    modules = [module_scope(scope.library, name, scope.file) for name in scope.wildcards]
    return any(visible(each, word) and each.access.get(word, not each.private) for each in modules)


class Callers:
    def __init__(self, home: Home, calls: list[Chosen]) -> None:
        self._home = home
        self._calls = calls
        self._chosen = {call.name: call.callee for call in calls}
        self._dropped: dict[tuple[Scope | None, str], list[Occurrence]] = {}
        self._scopes: dict[Analyses, set[Scope]] = {}
        for call in calls:
            self._scopes.setdefault(call.callee, set()).add(call.scope)
        for word in dict.fromkeys(call.name.name for call in calls):
            groups: dict[Scope | None, list[Occurrence]] = {}
            for each in home.found[word]:
                groups.setdefault(holder(each.scope, word), []).append(each)
            for scope, found in groups.items():
                if self._is_idle(scope, word, found):
                    self._dropped[scope, word] = [e for e in found if e.role is not Role.MENTION]

    def _is_idle(self, scope: Scope | None, word: str, found: list[Occurrence]) -> bool:
        home = self._home
        if word in home.unread or (scope is home.scope and home.offers(word)):
            return False
        if scope is not None and (scope.unit not in home.file.scopes or by_wildcard(scope, word)):
            return False
        return any(each.name in self._chosen for each in found) and all(
            each.name in self._chosen or can_drop(home.file, each) for each in found
        )

    def allows(self, callee: Analyses, word: str) -> bool:
        """Tell whether a copy can have this name, once the idle declarations are gone."""
        home = self._home
        if home.is_reserved(word):
            return False
        if find(home.scope, word) is not None and (home.scope, word) not in self._dropped:
            return False
        for each in home.found.get(word, []):
            scope = holder(each.scope, word)
            if scope is None and (None, word) not in self._dropped and each.role is not Role.INNER:
                return False
            if each.role is Role.INNER and each.scope in self._scopes.get(callee, ()):
                return False
        for start in self._scopes.get(callee, ()):
            inner: Scope | None = start
            while inner is not None and inner.unit is not None and inner is not home.scope:
                seen = visible(inner, word)
                if (seen and (inner, word) not in self._dropped) or PERHAPS in seen:
                    return False
                if home.file.of(inner.unit).has_inner_wildcard:
                    return False
                inner = inner.host
        return True

    def edits(self, names: Mapping[Analyses, str]) -> list[Edit]:
        home = self._home
        deletions = Deletions([each for found in self._dropped.values() for each in found])
        changes = deletions.parts
        selectors: dict[tuple[EditedRoutine, Stmt], dict[Name, Analyses]] = {}
        for _, _, stmt, name, callee, caller in self._calls:
            if caller is not None:
                selectors.setdefault((caller, stmt), {})[name] = callee
            if names[callee] != name.name:
                new = like(written(stmt, name), names[callee])
                changes.setdefault(stmt.line, []).append((name.start, name.end, new))
        edits = deletions.edits(home.loaded, home.writer)
        for (caller, stmt), calls in selectors.items():
            edits += hoisted(caller, stmt, calls, list(set(changes.pop(stmt.line, []))))
        for line, replacements in changes.items():
            edits += home.writer.change(line, sorted(set(replacements)))
        return edits
