"""What keeps a routine from being copied, whatever names it uses.

Invariant: a routine that passes has text that means the same in the target file, in every cpp
configuration and under that file's build.
"""

import filecmp
import os.path

from fortflow.analysis.accesses.storage import KNOWN_HEADERS, can_be_static
from fortflow.edit.cpp import check_conditions, check_moved, check_words, macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.imports import depends_on, private_members
from fortflow.edit.memos import memo
from fortflow.edit.name_lists import check_run
from fortflow.edit.sheet import sheet_of
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.declare import is_separate
from fortflow.semantics.derived import defined_types
from fortflow.semantics.guards import dummies_vary
from fortflow.semantics.interfaces import used_modules
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import OPENACC, OPENMP, SENTINEL, UNMATCHED
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Name
from fortflow.syntax.walk import action_of, children, expressions, own_statements
from fortflow.transforms.localize.home import Home, is_certain
from fortflow.transforms.localize.state import unset_locals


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
            if isinstance(stmt, s.MissingInclude) and stmt.line.text.lower() not in KNOWN_HEADERS:
                reason = f"{name} includes {stmt.line.text}, which is missing; give -I"
                raise Refused("localize-opaque", reason)
            if (isinstance(stmt, s.Opaque) and not stmt.line.flags & UNMATCHED) or each.irregular:
                reason = f"{name} has text that cannot be parsed (line {stmt.line.first}); mend it"
                raise Refused("localize-opaque", reason)
    check_run(routine.file, unit.line, unit.end)


def check_cpp(loaded: LoadedFile, unit: d.Unit, home: Home) -> None:
    name, source, target = unit.name.name, loaded.source, home.loaded.source
    if unit.line.flags & SENTINEL or dummies_vary(unit):
        reason = f"{name} has another header, or none, in some configurations; keep the call"
        raise Refused("localize-cpp", reason)
    first, last, there = unit.line.first, unit.end.last, home.unit.end.first
    cpp = sheet_of(source, loaded.path).cpp_lines
    keywords = {cpp[number] for number in range(first, last) if number in cpp}
    if keywords and (keywords != {"include"} or not target.is_preprocessed):
        check_conditions(source, target, "localize-cpp")
    defined = [each for each in source.definitions if first < each.anchor < last]
    later = macros_of(target).words(target.path, there, target.line_count) if defined else []
    if any(each.file == loaded.path or each.name in later for each in defined):
        raise Refused("localize-cpp", f"{name} defines macros; move them above it, to a header")
    home.check_guard(source, unit.branch, None)
    check_moved(source, loaded.path, first, last, target, there, "localize-cpp")
    paths = {line.file for line in loaded.tree.lines[unit.first : unit.stop]}
    paths |= {each.file for each in defined}
    for path in sorted(paths - {loaded.path}):
        if not _is_found(path, loaded, home.loaded):
            reason = f"{name} includes {path}, which the caller's file would not find or read alike"
            raise Refused("localize-include", reason + "; give -I, or move the text into it")
        words = macros_of(source).words(path, 1, len(source.files[path].line_starts()))
        check_words(words, source, first, target, there, "localize-cpp")


def _is_found(path: str, loaded: LoadedFile, target: LoadedFile) -> bool:
    """Tell whether the target finds the same text for an include, and reads it alike."""
    ours, theirs = _folders(loaded), _folders(target)
    if loaded.source.fixed != target.source.fixed:
        return False
    if loaded.source.fixed and loaded.source.line_length != target.source.line_length:
        return False
    real = os.path.abspath(path)
    names = [os.path.relpath(real, each) for each in ours if real.startswith(each + os.sep)]
    name = min(names, key=len, default=os.path.basename(path))
    found = [each for each in (os.path.join(x, name) for x in theirs) if os.path.isfile(each)]
    if ours == theirs or not found:  # a folder that neither build names serves both
        return ours == theirs or not any(os.path.isfile(os.path.join(x, name)) for x in ours)
    return filecmp.cmp(found[0], path, shallow=False)


def _folders(loaded: LoadedFile) -> list[str]:
    folders = [os.path.dirname(loaded.path), *loaded.source.options.include]
    return [os.path.abspath(each) for each in folders]


def check_build(name: str, family: list[Analyses], home: Home) -> None:
    """Refuse text that the flags of the target would give another meaning."""
    top = family[0]
    ours, theirs = top.scope.dialect, home.scope.dialect
    if ours == theirs:
        return
    flags = 0
    for line in top.file.tree.lines[top.body.unit.first : top.body.unit.stop]:
        flags |= line.flags
    symbols = [x for each in family for x in each.body.variables if x.scope.owner() is each.scope]
    what = ""
    if ours.openmp != theirs.openmp and flags & (OPENMP | SENTINEL):
        what = "OpenMP"
    elif ours.openacc != theirs.openacc and flags & OPENACC:
        what = "OpenACC"
    elif theirs.standard and not 0 < ours.standard <= theirs.standard:
        what = "the standard"
    elif ours.reallocates != theirs.reallocates and any(map(_may_reallocate, family)):
        what = "reallocation"
    elif ours.zeroed_locals != theirs.zeroed_locals and any(map(unset_locals, family)):
        what = "zeroed locals"
    elif theirs.static_locals and not ours.static_locals and any(map(can_be_static, symbols)):
        what = "static locals"
    if what:
        reason = f"{name} depends on flags for {what}, and {home.loaded.path} has others; "
        raise Refused("localize-build", reason + "compile both files alike")


def _may_reallocate(routine: Analyses) -> bool:
    for stmt, scope in zip(routine.body.unit.body, routine.body.scopes, strict=False):
        action = action_of(stmt)
        if isinstance(action, s.Assignment) and not isinstance(action.target, Apply):
            symbol = describe(scope, action.target).symbol
            if symbol is not None and symbol.attributes & sym.ALLOCATABLE:
                return True
    return False


def check_modules(unit: d.Unit, home: Home) -> list[d.Use]:
    """Refuse a cycle of modules. Return the USEs of the home itself, which the copy drops."""
    key = home.scope.key
    uses = [each for each in unit.declarations if isinstance(each, d.Use) and each.module == key]
    plain = all(local.name == remote for each in uses for local, remote in each.items)
    plain = plain and all(is_certain(unit, each.line) for each in uses)
    inner = used_modules(unit.contains)
    for module in used_modules([unit]) if home.unit.kind == d.MODULE else []:
        if module == key and uses and plain and key not in inner:
            continue
        if depends_on(home.scope, module, key):
            reason = f"{unit.name.name} uses {module}, which needs {key}; move what it needs out"
            raise Refused("localize-cycle", reason)
    return uses


@memo(64)
def _hidden_by_type(host: Scope, user: Scope) -> tuple[dict[str, set[str]], set[str]]:
    """Return the members of a module's types that a user may not name: by type, and together."""
    hidden = {each.name: private_members(each, user) for each in defined_types(host)}
    return hidden, {member for each in hidden.values() for member in each}


def check_members(unit: d.Unit, host: Scope, user: Scope) -> None:
    """Refuse what may name a private component of one of the old host's types."""
    hidden, members = _hidden_by_type(host, user)
    if not members:
        return
    named: set[str] = set()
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
