"""Whether a new name would clash with another entity's, hide it, or be hidden by it.

Invariant: where both could be named in one scope, the new name is allowed only if each place
would go on finding its own entity first.
"""

from fortflow.edit.edits import Refused
from fortflow.edit.references.entities import GLOBAL, UNDECLARED, Entity, is_outside
from fortflow.edit.references.files import file_tokens
from fortflow.edit.references.search import References, files_spelling
from fortflow.edit.references.tokens import Role, Token
from fortflow.project.loaded import LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find, lineage
from fortflow.semantics.modules import module_scope
from fortflow.syntax.declarations import Use


def check_captures(program: Program, found: References, new: str) -> None:
    files = files_spelling(program, new)[0] if found.is_shared else found.files
    rivals = [token for file in files for token in file_tokens(file).spelt(new)]
    ours = found.entities()
    where = _hidden_by(found.tokens, new) or _hiding(rivals, ours) or _member(found.tokens, rivals)
    if not where and any(each.owner == GLOBAL for each in ours):
        where = _global(program, files, rivals, new)
    if where:
        reason = f"`{new}` already means something else {where}; choose another name"
        raise Refused("rename-capture", reason)


def _hidden_by(tokens: list[Token], new: str) -> str:
    """Find a place that would denote what has the new name now."""
    for token in tokens:
        entities, scope = file_tokens(token.routine.file).entities, token.scope
        if token.role is Role.REMOTE and isinstance(token.stmt, Use):
            scope = module_scope(scope.library, token.stmt.module, scope.file)
            if entities.supplied(scope, new).symbols:
                return f"in the module at {token.where()}"
        elif token.is_scoped:
            theirs = entities.named(scope, new)
            is_open = token.depth == UNDECLARED and find(scope, new) not in (None, PERHAPS)
            if is_open or (theirs.depth >= token.depth > UNDECLARED):
                return f"at {token.where()}"
    return ""


def _hiding(rivals: list[Token], ours: set[Entity]) -> str:
    """Find a place with the new name that would come to denote our entity."""
    old = next(iter(ours)).name
    for rival in rivals:
        entities, scope, depth = file_tokens(rival.routine.file).entities, rival.scope, rival.depth
        if rival.role is Role.REMOTE and isinstance(rival.stmt, Use):
            scope = module_scope(scope.library, rival.stmt.module, scope.file)
            mine, depth = entities.supplied(scope, old), UNDECLARED
        elif rival.is_scoped:
            mine = entities.named(scope, old)
        else:
            continue
        if mine.depth >= depth and not ours.isdisjoint(mine.entities):
            return f"at {rival.where()}"
    return ""


def _member(tokens: list[Token], rivals: list[Token]) -> str:
    """Find a member with the new name in the type of ours, in a parent or in an extension."""
    ours = [token.derived for token in tokens if token.derived is not None]
    for rival in rivals if ours else []:
        if (theirs := rival.derived) is not None:
            line = {each.key for each in lineage(theirs)}
            if any(x.key in line or theirs.key in [y.key for y in lineage(x)] for x in ours):
                return f"at {rival.where()}"
    return ""


def _global(program: Program, files: list[LoadedFile], rivals: list[Token], new: str) -> str:
    if intrinsic(new) is not None:
        return "as an intrinsic"
    for rival in rivals:
        if Entity(GLOBAL, new) in rival.entities or (rival.call and is_outside(rival.entities)):
            return f"at {rival.where()}"
    for routine in [each for file in files for each in file.units]:
        symbols = routine.scope.symbols.values()
        labels = [x.details().binding for x in symbols if x.attributes & sym.BIND or x.more]
        if new in routine.scope.commons or new in [each.lower() for each in labels]:
            return f"as a COMMON block or a binding label in {routine.file.path}"
    keys = [key for _, key in program.find(new)]
    is_elsewhere = program.has_global(new) and (not keys or new in keys)
    return "as a module or a routine" * is_elsewhere
