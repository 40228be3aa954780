"""The names that cannot change, because something outside the Fortran sources knows them."""

from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.references.entities import GLOBAL, is_outside, member_entity
from fortflow.edit.references.files import file_tokens
from fortflow.edit.references.search import References, under_other_names
from fortflow.edit.references.tokens import Role, Token
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import type_of
from fortflow.semantics.derived import contained_types
from fortflow.semantics.lookup import find, has_no_implicit_type, lineage
from fortflow.semantics.symbols import DerivedType
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.unparsed import words

_OLD_LIMIT = 31


def check_renameable(program: Program, found: References, old: str, new: str) -> None:
    if not _is_declared(found):
        reason = f"`{old}` is intrinsic, or is not defined in the sources; add the file that has it"
        raise Refused("rename-not-defined", reason)
    for token in found.tokens:
        if any(each.attributes & sym.TYPE_PARAMETER for each in token.symbols):
            raise Refused("rename-unsupported", f"`{old}` is a type parameter; rename it by hand")
        if _gives_label(token):
            reason = f"`{old}` is also the binding label at {token.where()}"
            raise Refused("rename-binding-label", f"{reason}; give it BIND(C, NAME='{old}') first")
    for file in {token.routine.file for token in found.tokens}:
        if 0 < file.tree.dialect.standard < 2003 and len(new) > _OLD_LIMIT:
            reason = f"{file.path} is built as Fortran 95, whose names have {_OLD_LIMIT} characters"
            raise Refused("rename-too-long", reason)
        macros = macros_of(file.source)
        spelt = {x.line.text[x.name.start : x.name.end] for x in file_tokens(file).spelt(old)}
        for word in sorted({new, *spelt}):
            if file.source.is_preprocessed and macros.may_be_macro(word):
                raise Refused("rename-macro", f"`{word}` is a macro in some build of {file.path}")
    if where := _namelist(program, found):
        reason = f"`{old}` is part of the format of the namelist at {where}"
        raise Refused("rename-namelist", f"{reason}, so its input files would have to change too")


def _is_declared(found: References) -> bool:
    entities, tokens = found.entities(), found.tokens
    if not tokens or is_outside(entities):
        return False
    if any(each.owner == GLOBAL for each in entities):
        return any(_defines_global(each) for each in tokens)
    is_listed = any(each.role < Role.USED or each.role is Role.NAMELISTED for each in tokens)
    return is_listed or not any(has_no_implicit_type(x.scope, x.name.name) for x in tokens)


def _defines_global(token: Token) -> bool:
    is_header = isinstance(token.stmt, (d.Unit, s.Entry)) and token.role is Role.DEFINED
    return is_header and token.routine.host is None


def _gives_label(token: Token) -> bool:
    """Tell whether it has BIND(C) without NAME=, in a place where that makes a label of it."""
    stmt = token.stmt
    if isinstance(stmt, (d.Unit, s.Entry)):
        is_linked = not any(x.attributes & sym.DUMMY for x in token.symbols)
        return token.name is stmt.name and len(stmt.bind) == 1 and is_linked
    if not isinstance(stmt, d.Declaration) or "bind" not in stmt.attributes:
        return False
    head = words(stmt.line.text[: stmt.entities[0].name.start])
    is_listed = any(entity.name is token.name for entity in stmt.entities)
    return is_listed and all(each.name != "name" for each in head)


def _namelist(program: Program, found: References) -> str:
    """Return where a namelist has it: as its group, as a member, or as a component of one."""
    for token in found.tokens + under_other_names(program, found.tokens):
        if token.role is Role.NAMELISTED:
            return token.where()
    word, entities = found.tokens[0].name.name, found.entities()
    if not any(token.derived for token in found.tokens):
        return ""
    parents = {x.derived.key for x in found.tokens if x.derived and x.is_scoped}
    for file in program.readable(program.files_holding(["namelist"])):
        for routine in [each for each in file.units if each.scope.listed]:
            for name in sorted(routine.scope.listed or ()):
                symbol = find(routine.scope, name)
                for each in _types_within(None if symbol is None else type_of(symbol).derived):
                    is_part = word in each.components and member_entity(each, word) in entities
                    if is_part or each.key in parents:
                        return f"{file.path}, which lists `{name}`"
    return ""


def _types_within(derived: DerivedType | None) -> list[DerivedType]:
    if derived is None:
        return []
    inner = [each.derived for each in contained_types(derived) if each.derived is not None]
    return [ancestor for each in [derived, *inner] for ancestor in lineage(each)]
