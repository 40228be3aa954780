"""Which modules may supply a name through USE without ONLY, without a walk through all of them.

A module *mentions* a name if it does anything but hand it on unchanged. Sets of modules are
integers, one bit for each. Invariant: a module that is left out supplies nothing under the name,
or only what those that are returned supply, in the same order.
"""

from fortflow.semantics.intrinsics import intrinsic_module
from fortflow.semantics.modules import ANYWHERE, absent_module, module_scope
from fortflow.semantics.symbols import Reach, Scope


def used_whole(scope: Scope, name: str) -> list[Scope]:
    """Return the modules that a scope uses without ONLY, and in which a name may be visible."""
    reach = _reach(scope)
    mentions = reach.modules & _mentions(scope, name)
    found: list[Scope] = []
    for index, module in enumerate(reach.used):
        if not reach.has_cycle:
            theirs = _offer(module)
            if not theirs.is_open and not theirs.modules & mentions:
                continue
        if name not in reach.renamed or (scope.wildcards[index], name) not in scope.renamed:
            found.append(module)
    return found


def first_suppliers(scope: Scope, name: str) -> list[Scope]:
    """Return what `used_whole` leads to, past the modules that only hand the name on.

    That takes one step if at most one module in reach mentions the name.
    """
    reach = _reach(scope)
    mentions = reach.modules & _mentions(scope, name)
    if reach.has_cycle or mentions & (mentions - 1) or name in reach.renamed:
        return used_whole(scope, name)
    unseen = [absent_module(scope.library, ANYWHERE)] if reach.is_open else []
    if not mentions:
        return unseen
    module = scope.library.used_whole[mentions.bit_length() - 1]
    if not mentions & reach.before_open:
        return [*unseen, module]
    is_plain = name in module.symbols and module.access.get(name, True) and not module.renamed
    if _offer(module).is_open and (module.open or not is_plain):  # it may hide all that is open
        return used_whole(scope, name)
    return [module, *unseen]


def mentioned_among(module: Scope, names: set[str]) -> set[str]:
    """Return those of the names that a USE of a module may supply, or more."""
    if not module.private:
        _reach(module)
    offer = _offer(module)
    if offer.is_open or offer.has_cycle or offer.modules & module.library.lacking_mpi:
        return names
    found: list[str] = []
    rest = offer.modules
    while rest and len(found) <= len(names):  # or else trying all the names is less work
        number = rest.bit_length() - 1
        found += _mentioned_names(module.library.used_whole[number])
        rest ^= 1 << number
    return names if rest else names.intersection(found)


def has_guarded_use(scope: Scope) -> bool:
    """Tell whether the configuration may decide which modules a scope reaches."""
    return _reach(scope).is_guarded


def _mentions(scope: Scope, name: str) -> int:
    mentions = scope.library.mentions.get(name, 0)
    return mentions | scope.library.lacking_mpi if "mpi" in name[:4] else mentions


def _reach(start: Scope) -> Reach:
    known = start.reach
    if known is not None:
        return known
    begun: set[Scope] = set()
    pending = [start]
    while True:
        scope = pending[-1]
        reach = scope.reach
        if reach is None:
            used = [module_scope(scope.library, name, scope.file) for name in scope.wildcards]
            if scope not in begun:
                begun.add(scope)
                pending += [each for each in used if not each.private and each not in begun]
                continue
            reach = scope.reach = _join(scope, used)
        pending.pop()
        if not pending:
            return reach


def _join(scope: Scope, used: list[Scope]) -> Reach:
    reach = Reach(used)
    reach.renamed = {name for _, name in scope.renamed}
    reach.is_guarded = scope.guards is not None and bool(scope.guards.uses)
    for module in used:
        if not module.private and module.reach is None:
            reach.has_cycle = reach.is_guarded = True
            continue
        theirs = _offer(module)
        reach.modules |= theirs.modules
        reach.before_open |= 0 if reach.is_open else theirs.before_open
        reach.is_open |= theirs.is_open
        reach.is_guarded |= theirs.is_guarded
        reach.has_cycle |= theirs.has_cycle
    return reach


def _offer(module: Scope) -> Reach:
    """Return what a USE of a module reaches, and index its names the first time."""
    known = module.offer
    if known is not None:
        return known
    library = module.library
    bit = 1 << len(library.used_whole)
    library.used_whole.append(module)
    for name in _mentioned_names(module):
        others = library.mentions.get(name, 0)
        library.mentions[name] = others | bit if others else bit
    offer = module.offer = Reach([])
    offer.modules = offer.before_open = bit
    offer.is_guarded = module.unit is not None and module.unit.branch is not None
    inner = module.reach
    if inner is not None and not module.private:
        library.lacking_mpi |= bit if module.open and module.lacks_only_mpi else 0
        is_open = module.open and not module.lacks_only_mpi
        offer.modules |= inner.modules
        offer.before_open |= 0 if is_open else inner.before_open
        offer.is_open = is_open or inner.is_open
        offer.is_guarded |= inner.is_guarded
        offer.has_cycle = inner.has_cycle
    return offer


def _mentioned_names(module: Scope) -> list[str]:
    if module.private:
        return [name for name, is_public in module.access.items() if is_public]
    names = [*module.symbols, *module.imports, *module.access, *module.doubtful]
    names += [name for _, name in module.renamed]
    if module.listed is not None:
        names += module.listed
    standard = intrinsic_module(module.key) if module.unit is None else None
    return names if standard is None else names + standard.procedure_names()
