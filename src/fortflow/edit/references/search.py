"""Finds every place that names an entity, in all files and configurations.

Invariant: the names that must change together form one *group*, and none of them is left out.
Only the files that spell the name are parsed, and for a local entity only its own.
"""

from collections.abc import Iterable
from typing import NamedTuple

from fortflow.edit.references.entities import GLOBAL, OUTSIDE, Denoted, Entity, entities_of
from fortflow.edit.references.files import file_tokens
from fortflow.edit.references.statements import dummies_named
from fortflow.edit.references.tokens import Role, Token
from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import bound_callee
from fortflow.semantics.derived import subtypes
from fortflow.semantics.lookup import lineage
from fortflow.semantics.symbols import DerivedType, Scope
from fortflow.syntax.declarations import Unit
from fortflow.syntax.statements import Entry


class Groups:
    """Entities that have been joined, however indirectly."""

    def __init__(self, joined: Iterable[list[Entity]] = ()) -> None:
        self._parents: dict[Entity, Entity] = {}
        for entities in joined:
            self.join(entities)

    def of(self, entity: Entity) -> Entity:
        """Return the one that stands for its group."""
        parents = self._parents
        while (parent := parents.get(entity, entity)) != entity:
            parents[entity] = entity = parents.get(parent, parent)
        return entity

    def join(self, entities: list[Entity]) -> None:
        roots = [self.of(each) for each in entities]
        for root in roots[1:]:
            self._parents[root] = roots[0]


class References(NamedTuple):
    tokens: list[Token]  # those of the group
    alike: list[list[Token]]  # other groups: a dummy as its interface bodies or its routine have it
    others: list[Token]  # all else that is spelt so in `files`
    files: list[LoadedFile]
    unread: list[str]  # the files that may spell it, and cannot be read
    is_shared: bool  # all files were searched

    def entities(self) -> set[Entity]:
        return {entity for token in self.tokens for entity in token.entities}


def files_spelling(program: Program, word: str) -> tuple[list[LoadedFile], list[str]]:
    """Return those that can be read, and the paths of the others."""
    paths = program.among(program.files_naming([word]), [word])
    files = program.readable(paths)
    return files, sorted(set(paths) - {file.path for file in files})


def references(program: Program, home: LoadedFile, entities: list[Entity]) -> References:
    """`home` is a file that names or declares the entities, which are all spelt alike."""
    word = entities[0].name
    if not any(each.is_shared for each in entities):
        found = _grouped([home], [], entities, False)
        described = any(token.like for token in found.tokens)
        if not described and not any(each.is_shared for each in found.entities()):
            return found
    files, unread = files_spelling(program, word)
    files = list(dict.fromkeys([home, *files]))
    tokens = [token for file in files for token in file_tokens(file).spelt(word)]
    homes = {each.scope.file for token in tokens for each in token.symbols if each.name == word}
    files += program.readable(sorted(homes - {"", *[file.path for file in files]}))  # found ones
    return _grouped(files, unread, entities, True)


def _grouped(
    files: list[LoadedFile], unread: list[str], entities: list[Entity], is_shared: bool
) -> References:
    word = entities[0].name
    tokens = [token for file in files for token in file_tokens(file).spelt(word)]
    groups = Groups([entities, *[token.entities for token in tokens]])
    root = groups.of(entities[0])
    dummies = [x for x in tokens if x.role is Role.DUMMY and groups.of(x.entities[0]) == root]
    for pair in overriding_dummies(dummies[0].scope, word) if dummies else []:
        groups.join(pair)
    by_group: dict[Entity | None, list[Token]] = {}
    for token in tokens:
        by_group.setdefault(groups.of(token.entities[0]) if token.entities else None, []).append(
            token
        )
    root = groups.of(entities[0])
    kin = Groups([groups.of(x.like), groups.of(x.entities[0])] for x in tokens if x.like)
    own = by_group.pop(root, [])
    alike = [by_group.pop(x) for x in list(by_group) if x and kin.of(x) == kin.of(root)]
    others = [token for group in by_group.values() for token in group]
    return References(own, alike, others, files, unread, is_shared)


def extensions(scope: Scope) -> list[DerivedType]:
    """Return the types in all modules that extend another."""
    subtypes(scope, DerivedType("", scope, ""))  # which makes the index
    found = (scope.library.subtypes or {}).values()
    return list(dict.fromkeys([each for children in found for each in children]))


def overriding_dummies(scope: Scope, word: str) -> list[list[Entity]]:
    """Return the dummies that must keep one name, since a binding overrides another."""
    found: list[list[Entity]] = []
    for child in extensions(scope):
        for name, binding in child.bindings.items():
            family = [each.bindings[name] for each in lineage(child) if name in each.bindings]
            if len(family) > 1 and binding.kind == sym.PROCEDURE:
                dummies = [
                    x for each in family for x in dummies_named(bound_callee(each).symbol, word)
                ]
                found.append([entity for each in dummies for entity in entities_of(each)])
    return found


def under_other_names(program: Program, tokens: list[Token]) -> list[Token]:
    """Return the places where a USE gives the entity of some tokens another name, and its uses."""
    found: list[Token] = []
    pending, seen = list(tokens), {entity for token in tokens for entity in token.entities}
    for token in pending:
        local = token.partner if token.role is Role.REMOTE else None
        if local is not None and not seen.issuperset(local.entities):
            seen.update(local.entities)
            more = references(program, token.routine.file, local.entities).tokens
            found += more
            pending += more
    return found


def definition(program: Program, home: LoadedFile, denoted: Denoted) -> Token | None:
    """Return the place that best declares something. Only the files that may do so are parsed."""
    entities, word = set(denoted.entities), denoted.entities[0].name
    paths = [each.scope.file for each in denoted.symbols if each.name == word and each.scope.file]
    if Entity(GLOBAL, word) in entities:
        linked = [path for path, key in program.find(word) if key == word]
        paths = linked + [path for path, _ in program.find_module(word)] + paths
    elif any(each.attributes & sym.SEPARATE for each in denoted.symbols):
        paths = [path for path, _ in program.find(word)] + paths
    files = [*program.readable(list(dict.fromkeys(paths))), home]
    spelt = [token for file in files for token in file_tokens(file).spelt(word)]
    own = [token for token in spelt if not entities.isdisjoint(token.entities)]
    best = min(own, key=lambda token: _rank(token, denoted.entities[0]), default=None)
    if best is None or best.role < Role.USED:
        return best
    return None if any(each.owner in (GLOBAL, OUTSIDE) for each in entities) else own[0]


def _rank(token: Token, first: Entity) -> tuple[int, bool, bool]:
    """A header comes before a type statement, and an override before what it overrides."""
    return token.role, not isinstance(token.stmt, (Unit, Entry)), token.entities[0] != first
