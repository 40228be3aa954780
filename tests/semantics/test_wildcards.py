"""Passing over the modules that only hand a name on finds what a walk through all would."""

from random import Random

from fortflow.semantics import symbols as sym
from fortflow.semantics.interfaces import module_interface
from fortflow.semantics.lookup import PERHAPS, exports, is_final, is_only_listed, visible
from fortflow.semantics.modules import module_scope
from fortflow.semantics.symbols import Library
from fortflow.source.reader import Options, read_source
from fortflow.syntax.parser import parse

NAMES = ["a", "b", "g", "t", "mpi_x", "c_int"]
DECLARATIONS = ["real :: a", "real :: b", "interface g\nend interface", "type t\nend type"]
DECLARATIONS += ["private", "private :: a", "private :: t", "public :: b", "public :: g"]
DECLARATIONS += ["include 'mpif.h'", "include 'lost.h'"]


def random_modules(random, count):
    parts = []
    for index in range(count):
        parts.append(f"module m{index}")
        for other in random.sample(range(index), min(index, random.randrange(4))):
            tail = random.choices(["", ", only: a", ", only: g", ", b => a"], [20, 1, 1, 1])[0]
            parts.append(f"use m{other}{tail}")
            parts += [f"use {each}" for each in ["lost", "iso_c_binding"] if random.random() < 0.05]
        parts += [each for each in DECLARATIONS if random.random() < 0.1]
        parts.append("end module\n")
    return "\n".join(parts)


def walked(scope, name):
    """Return the keys of what is visible, each with whether it is final, by the plain rule."""
    local = scope.symbols.get(name)
    found = {} if local is None else {local.key(): is_final(local)}
    if any(found.values()):
        return found
    if local is None and scope.may_hide(name):
        found[PERHAPS.key()] = False
    whole = [(each, name) for each in scope.wildcards if (each, name) not in scope.renamed]
    listed = scope.imports.get(name, [])
    for index, (used, remote) in enumerate(listed + whole):
        module, is_listed = module_scope(scope.library, used, scope.file), index < len(listed)
        theirs = walked(module, remote) if is_listed or exports(module, name) else {}
        if is_listed and theirs.keys() <= {PERHAPS.key()}:
            theirs = {f"{module.key}::{remote}": False}
        found |= theirs
        if any(theirs.values()):
            break
    return {f"{scope.key}::{name}": True} if not found and is_only_listed(scope, name) else found


def test_random_modules():
    seen = set()
    for seed in range(150):
        text = random_modules(Random(seed), 8)
        tree = parse(read_source("a.f90", text.encode(), Options({}), lambda _: None).lines)
        modules = {each.name.name: [("a", module_interface(tree, each))] for each in tree.units}
        library, plain = Library(modules), Library(modules)
        for module in reversed(modules):
            for name in NAMES:
                found = visible(module_scope(library, module, "a"), name)
                expected = walked(module_scope(plain, module, "a"), name)
                is_valid = not any(expected.values()) or name not in ("g", "t")
                if is_valid:  # otherwise a generic and a variable share the name
                    assert {each.key() for each in found} == set(expected), (seed, module, name)
                seen.add(tuple(each.kind for each in found))
    assert {(), (sym.VARIABLE, sym.UNKNOWN), (sym.GENERIC, sym.GENERIC)} <= seen
