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
    together: Respellings = {}
    for each in renamings:
        try:
            with draft.attempt():
                tokens = _tokens(draft, each, done)
                own = _respellings(tokens, each.name)
                plan.edits = _edits(draft, own)
        except Refused as refused:
            at = each.place
            plan.refusals.append(Refusal(refused.code, at.file, at.line, at.column, refused.reason))
            continue
        done.update(entity for token in tokens for entity in token.entities)
        for file, respellings in own.items():
            together.setdefault(file, []).extend(respellings)
        plan.renamed.append((each.entities[0].name, each.name.lower()))
        plan.done += 1
    if plan.done > 1:
        plan.edits = _edits(draft, together)
    return plan


def _edits(draft: Draft, respellings: Respellings) -> list[Edit]:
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


def _respellings(tokens: list[Token], new: str) -> Respellings:
    found: Respellings = {}
    roles: dict[object, set[Role]] = {}
    for token in tokens:
        roles.setdefault(token.name, set()).add(token.role)
    for token in tokens:
        stmt, name, text = token.stmt, token.name, new
        own = found.setdefault(token.routine.file, [])
        if isinstance(stmt, Binding) and _is_half(stmt, token, roles[name]):
            old, first = stmt.line.text[name.start : name.end], stmt.items[0][0]
            text = f"{old} => {new}" if token.role is Role.BOUND else f"{new} => {old}"
            if "::" not in stmt.line.text and first is name:
                text = f":: {text}"
            elif "::" not in stmt.line.text:
                spelt = stmt.line.text[first.start : first.end]
                own.append(Respelling(stmt.line, first.start, first.end, f":: {spelt}"))
        own.append(Respelling(token.line, name.start, name.end, text, token.argument))
    return found


def _is_half(stmt: Binding, token: Token, roles: set[Role]) -> bool:
    """Tell whether `procedure :: p` names a binding and a routine, of which only one changes."""
    is_short = any(name is token.name and name in targets for name, targets in stmt.items)
    return is_short and stmt.interface is None and roles in ({Role.BOUND}, {Role.DEFINED})
