"""Plans the renaming of entities.

Invariant: each place that names an entity gets the new name, in every configuration, or none does.
"""

from typing import NamedTuple

from fortflow.edit.draft import Draft
from fortflow.edit.edits import Edit, Plan, Refusal, Refused
from fortflow.edit.references.changing import check_editable, check_in_sight, is_editable
from fortflow.edit.references.entities import Entity
from fortflow.edit.references.search import references
from fortflow.edit.references.tokens import Role, Token
from fortflow.edit.respelling import Respelling, respelled
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import Position
from fortflow.syntax.declarations import Binding
from fortflow.transforms.rename.captures import check_captures
from fortflow.transforms.rename.fixed_names import check_renameable
from fortflow.transforms.rename.implicit_types import keep_types

Respellings = dict[LoadedFile, list[Respelling]]


class Renaming(NamedTuple):
    home: LoadedFile
    entities: tuple[Entity, ...]
    name: str  # the new one, as it is to be written
    place: Position


def plan_rename(draft: Draft, renamings: list[Renaming]) -> Plan:
    plan, done = Plan(), set[Entity]()
    together: dict[Token, str] = {}
    for each in renamings:
        try:
            with draft.attempt():
                tokens = _tokens(draft, each, done)
                own = dict.fromkeys(tokens, each.name)
                plan.edits = _edits(draft, own)
        except Refused as refused:
            at = each.place
            plan.refusals.append(Refusal(refused.code, at.file, at.line, at.column, refused.reason))
            continue
        done.update(entity for token in tokens for entity in token.entities)
        together |= own
        plan.renamed.append((each.entities[0].name, each.name.lower()))
        plan.done += 1
    if plan.done > 1:
        plan.edits = _edits(draft, together)
    return plan


def _edits(draft: Draft, names: dict[Token, str]) -> list[Edit]:
    respellings = _respellings(names)
    edits = [respelled(file, draft.writer(file), own) for file, own in respellings.items()]
    return [edit for own in edits for edit in own]


def _tokens(draft: Draft, renaming: Renaming, done: set[Entity]) -> list[Token]:
    """Return those to change, or raise `Refused`."""
    program, old, new = draft.program, renaming.entities[0].name, renaming.name
    found = references(program, renaming.home, list(renaming.entities))
    if not done.isdisjoint(found.entities()):
        raise Refused("rename-twice", f"`{old}` is renamed already in this change")
    tokens = list(found.tokens)
    for group in found.alike:  # an interface body need not call a dummy what its routine does
        tokens += group if all(is_editable(program, each) for each in group) else []
    found = found._replace(tokens=tokens)
    check_renameable(program, found, old, new)
    check_in_sight(program, found, "rename")
    for token in tokens:
        check_editable(program, token)
    if new.lower() != old:
        check_captures(program, found, new.lower())
        keep_types(draft, tokens, new)
    return tokens


def _respellings(names: dict[Token, str]) -> Respellings:
    found: Respellings = {}
    short: dict[Binding, list[Token]] = {}
    for token, new in names.items():
        stmt, name, own = token.stmt, token.name, found.setdefault(token.routine.file, [])
        if isinstance(stmt, Binding) and (token.derived or token.role is Role.BOUND):
            short.setdefault(stmt, []).append(token)
        else:
            own.append(Respelling(token.line, name.start, name.end, new, token.argument))
    for stmt, tokens in short.items():
        found[tokens[0].routine.file] += _bindings(stmt, {x: names[x] for x in tokens})
    return found


def _bindings(stmt: Binding, names: dict[Token, str]) -> list[Respelling]:
    """`procedure :: p` names a binding and a routine, which need `=>` once their names differ."""
    text, first = stmt.line.text, stmt.items[0][0]
    by_side = {(token.name, token.role is Role.BOUND): new for token, new in names.items()}
    texts = {token.name: new for token, new in names.items()}
    is_parted = False
    for name in [name for name, targets in stmt.items if name in targets and name in texts]:
        old = text[name.start : name.end]
        binding, routine = [by_side.get((name, is_bound), old) for is_bound in (False, True)]
        if stmt.interface is None and binding.lower() != routine.lower():
            texts[name], is_parted = f"{binding} => {routine}", True
    if is_parted and "::" not in text:
        texts[first] = ":: " + texts.get(first, text[first.start : first.end])
    arguments = {token.name: token.argument for token in names}
    return [
        Respelling(stmt.line, x.start, x.end, new, arguments.get(x)) for x, new in texts.items()
    ]
