"""What keeps a routine from being copied, whatever names it uses.

Invariant: a routine that passes has no state of its own, and its text means the same in the
target file in every cpp configuration.
"""

import os.path
import re
from functools import lru_cache
from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.places import is_saved
from fortflow.edit.edits import Refused
from fortflow.edit.imports import depends_on, private_members
from fortflow.edit.inactive import WORD
from fortflow.edit.macros import definitions
from fortflow.edit.name_lists import check_run
from fortflow.edit.sheet import sheet_of
from fortflow.edit.traits import common_of
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.derived import defined_types
from fortflow.semantics.interfaces import used_modules
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import CONDITIONAL, SENTINEL, Line
from fortflow.source.reader import Source
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Name
from fortflow.syntax.walk import children, expressions, own_statements
from fortflow.transforms.localize.home import Home

_USE: Final = re.compile(r"\buse\b(?:\s*,\s*\w+)?[\s:]*(\w+)")
_STATE: Final = re.compile(r"(?m)\bsave\b|^\s*(?:data|entry)\b|^(?!.*parameter).*::[^=\n]*=")


def check_form(routine: Analyses, unit: d.Unit, home: Home) -> None:
    name = unit.name.name
    what = ""
    if unit.binding or unit.entries or is_separate(unit):
        what = "has BIND(C) or an ENTRY, or is a separate module procedure; keep the call"
    elif routine.host is not None and routine.host.scope.kind != sym.MODULE_SCOPE:
        what = "is an internal procedure; move it to a module"
    elif unit.contains and not home.is_module:
        what = "has internal procedures, so its copy needs a module; put the caller in one"
    if what:
        raise Refused("localize-unsupported", f"{name} {what}")
    for each in [unit, *unit.contains]:
        for stmt in own_statements(each):
            if isinstance(stmt, s.MissingInclude):
                reason = f"{name} includes {stmt.line.text}, which is missing; give -I"
                raise Refused("localize-opaque", reason)
            if isinstance(stmt, s.Opaque) or each.irregular:
                reason = f"{name} has text that cannot be parsed (line {stmt.line.first}); mend it"
                raise Refused("localize-opaque", reason)
    check_run(routine.file, unit.line, unit.end)


def check_cpp(routine: Analyses, unit: d.Unit, home: Home) -> None:
    name, loaded = unit.name.name, routine.file
    source = loaded.source
    if unit.line.flags & (CONDITIONAL | SENTINEL):
        raise Refused("localize-cpp", f"{name} exists only in some configurations; keep the call")
    numbers = range(unit.line.first, unit.end.last + 1)
    cpp = sheet_of(source, loaded.path).cpp_lines
    keywords = {cpp[number] for number in numbers if number in cpp}
    if keywords & {"define", "undef"}:
        raise Refused("localize-cpp", f"{name} defines macros; move them to an include file")
    if keywords and not home.writer.has_cpp:
        reason = f"{name} has cpp lines, but {home.loaded.path} may not be preprocessed; "
        raise Refused("edit-needs-cpp", reason + "give it a suffix in capitals")
    here, there = os.path.dirname(loaded.path), os.path.dirname(home.loaded.path)
    for path in {line.file for line in loaded.tree.lines[unit.first : unit.stop]} - {loaded.path}:
        beside = os.path.samefile(os.path.dirname(path) or ".", here or ".")
        folders = [there or ".", *home.loaded.parsed.input.build.include]
        found = not beside or os.path.abspath(here) in map(os.path.abspath, folders)
        if not found or source.fixed != home.loaded.source.fixed:
            reason = f"{name} includes {path}, which the caller's file would not find or read alike"
            raise Refused("localize-include", reason + "; give -I, or move the text into it")
    check_macros(routine, name, unit.line, unit.end, home)


def check_macros(routine: Analyses, name: str, first: Line, last: Line, home: Home) -> None:
    """Refuse lines with a word that is a macro in only one of the two files, or differs."""
    source, target = routine.file.source, home.loaded.source
    mine, theirs = _definers(source), _definers(target)
    given = dict(routine.file.parsed.input.build.defines)
    wanted = dict(home.loaded.parsed.input.build.defines) if home.writer.has_cpp else {}
    if not (mine or theirs or given or wanted):
        return
    text = "\n".join(source.physical(first.file, n) for n in range(first.first, last.last + 1))
    for word in dict.fromkeys(re.findall(r"\w+", text)):
        if mine.get(word) != theirs.get(word) or given.get(word) != wanted.get(word):
            reason = f"{name} uses {word}, which is not the same macro in {target.path}; "
            raise Refused("localize-cpp", reason + "define it in a header that both include")


@lru_cache(maxsize=256)
def _definers(source: Source) -> dict[str, set[str]]:
    """Return the files that define each macro."""
    found: dict[str, set[str]] = {}
    for each in definitions(source):
        found.setdefault(each.name, set()).add(os.path.realpath(each.file))
    return found


def check_modules(unit: d.Unit, inactive: str, home: Home) -> list[d.Use]:
    """Refuse a cycle of modules. Return the USEs of the home itself, which the copy drops."""
    key = home.scope.key
    uses = [each for each in unit.declarations if isinstance(each, d.Use) and each.module == key]
    plain = all(local.name == remote for each in uses for local, remote in each.items)
    inner = used_modules(unit.contains) + _USE.findall(inactive)
    for module in used_modules([unit]) + inner if home.unit.kind == d.MODULE else []:
        if module == key and uses and plain and key not in inner:
            continue
        if depends_on(home.scope, module, key):
            reason = f"{unit.name.name} uses {module}, which needs {key}; move what it needs out"
            raise Refused("localize-cycle", reason)
    return uses


def check_state(family: list[Analyses], inactive: str) -> None:
    """Refuse saved variables that may be written, and writes that only the old host allows."""
    top = family[0]
    name = top.scope.key.rpartition("::")[2]
    if _STATE.search(inactive):
        reason = f"{name} may keep state in an inactive cpp branch; move that to a module"
        raise Refused("localize-state", reason)
    scopes = {each.scope for each in family}
    host = None if top.host is None else top.host.scope
    words = set(WORD.findall(inactive))
    watched: dict[Symbol, Refused | None] = {}
    for each in family:
        for symbol in each.body.variables:
            if symbol not in watched:
                watched[symbol] = _if_written(name, symbol, scopes, host)
        for word in words:
            hidden = find(each.scope, word)
            if hidden and (refused := _if_written(name, hidden, scopes, host)):
                raise refused
    for each in family if any(watched.values()) else []:
        for access in each.body.accesses:
            for touch in each.flow.touches(access):
                touched = touch.place.variable.data.symbol
                if touched is not None and (refused := watched.get(touched)):
                    if touch.flags & modes.WRITE and not access.declares:
                        raise refused
                    if touched.attributes & sym.TARGET and touched.scope is not host:
                        raise refused


def _if_written(name: str, symbol: Symbol, own: set[Scope], host: Scope | None) -> Refused | None:
    scope = symbol.scope
    if symbol.kind != sym.VARIABLE:
        return None
    if scope is host and symbol.attributes & sym.PROTECTED:
        reason = f"{name} writes {symbol.name}, which is PROTECTED; drop that attribute"
        return Refused("localize-private-name", reason)
    if scope.owner() not in own or common_of(symbol) is not None:
        return None
    shares = scope.equivalences and any(
        is_saved(other) and other.kind == sym.VARIABLE for other in scope.symbols.values()
    )
    if is_saved(symbol) or (shares and symbol.name in _equivalenced(scope)):
        reason = f"{name} keeps {symbol.name} between calls; move it to a module, as public"
        return Refused("localize-state", reason)
    return None


@lru_cache(maxsize=64)
def _equivalenced(scope: Scope) -> set[str]:
    members = [member for group in scope.equivalences for member in group]
    roots = [each.base if isinstance(each, Apply) else each for each in members]
    return {each.name for each in roots if isinstance(each, Name)}


@lru_cache(maxsize=64)
def _hidden_by_type(host: Scope, user: Scope) -> tuple[dict[str, set[str]], set[str]]:
    """Return the members of a module's types that a user may not name: by type, and together."""
    hidden = {each.name: private_members(each, user) for each in defined_types(host)}
    return hidden, {member for each in hidden.values() for member in each}


def check_members(unit: d.Unit, host: Scope, inactive: str, user: Scope) -> None:
    """Refuse what may name a private component of one of the old host's types."""
    hidden, members = _hidden_by_type(host, user)
    if not members:
        return
    named = set(re.findall(r"%\s*(\w+)", inactive)) & members
    statements = [stmt for each in [unit, *unit.contains] for stmt in own_statements(each)]
    pending = [expr for stmt in statements for expr in expressions(stmt)]
    while pending:
        expr = pending.pop()
        if isinstance(expr, Component) and expr.name in members:
            named.add(expr.name)
        elif isinstance(expr, Apply) and isinstance(expr.base, Name):
            named |= hidden.get(expr.base.name, set())
        pending += children(expr)
    if named:
        reason = f"{unit.name.name} uses the private component {min(named)}; make it public"
        raise Refused("localize-private-name", reason)
