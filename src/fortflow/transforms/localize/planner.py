"""Plans the copies for any number of calls, one program unit at a time.

Invariant: each routine is copied at most once into a unit, and a refusal leaves no trace in
the edits. A routine that a copy calls is copied too if it can be, and is called as before if not.
"""

from collections.abc import Callable
from functools import cache

from fortflow.analysis.accesses.body import Site
from fortflow.edit.draft import Draft
from fortflow.edit.edited_routine import EditedRoutine
from fortflow.edit.edits import Plan, Refused
from fortflow.edit.occurrences import FileNames
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.source.branches import Branch
from fortflow.source.lines import SENTINEL
from fortflow.transforms.localize.callers import Callers, Chosen, by_wildcard
from fortflow.transforms.localize.calls import Calls
from fortflow.transforms.localize.copies import Copy, like
from fortflow.transforms.localize.guards import Guards, common
from fortflow.transforms.localize.headers import check_neighbours, defined_by
from fortflow.transforms.localize.home import Home
from fortflow.transforms.localize.hosts import Host
from fortflow.transforms.localize.original import Original
from fortflow.transforms.localize.placing import Addition, place
from fortflow.transforms.localize.selectors import check_hoisting
from fortflow.transforms.localize.shields import implicit_rows, written


def plan_localize(draft: Draft, calls: list[tuple[Analyses, Site]]) -> Plan:
    homes: dict[Analyses, list[tuple[Analyses, Site]]] = {}
    for routine, site in calls:
        homes.setdefault(_top(routine), []).append((routine, site))
    files = cache(FileNames)
    plan = Plan()
    for top, own in homes.items():
        _Move(files, top, Home(draft, files(top.file), top)).plan(plan, own)
    return plan


def _top(routine: Analyses) -> Analyses:
    while routine.host is not None:
        routine = routine.host
    return routine


def _depth(site: Site) -> int:
    """Calls that more configurations have come first, since their copies serve the others."""
    line = site.stmt.line
    return (0 if line.branch is None else line.branch.depth) + (line.flags & SENTINEL != 0)


class _Move:
    """All that goes into one home."""

    def __init__(self, files: Callable[[LoadedFile], FileNames], top: Analyses, home: Home) -> None:
        self._program, self._files, self._top, self._home = home.draft.program, files, top, home
        self._hosts: dict[Analyses, Host] = {}
        self._originals: dict[Analyses, Original] = {}
        self._defining: list[Analyses] = []  # the originals whose includes define macros
        self._refused: dict[Analyses, Refused] = {}
        self._dependents: dict[Analyses, list[Analyses]] = {}
        self._guards = Guards(home, self._helpers)

    def plan(self, plan: Plan, sites: list[tuple[Analyses, Site]]) -> None:
        home = self._home
        calls_of = cache(lambda routine: Calls(self._program, routine))
        edited = cache(lambda routine: EditedRoutine(home.draft, routine))
        chosen: list[Chosen] = []
        for routine, site in sorted(sites, key=lambda each: _depth(each[1])):
            try:
                calls = calls_of(routine)
                callee = calls.callee(site)
                if _top(callee) is self._top:
                    continue
                assert routine.scope.unit is not None
                reference = calls.reference(site, callee, home.is_module)
                stmt, name, unit = reference.stmt, reference.name, routine.scope.unit
                caller = edited(routine) if calls.gives_selector(site, reference) else None
                if caller is not None:
                    check_hoisting(caller, stmt, name, callee)
                call = Chosen(site, home.file.scopes[unit], stmt, name, callee, caller)
                self._study(callee)
                if callee in self._refused:
                    raise self._refused[callee].with_traceback(None)
                self._guards.add(call, self._originals[callee])
                chosen.append(call)
            except Refused as refused:
                plan.refuse(site.stmt.line, site.offset, refused.code, refused.reason)
        try:
            with home.draft.attempt():
                if chosen:
                    self._copy(plan, chosen)
            plan.done += len(chosen)
        except Refused as refused:
            for call in chosen:
                plan.refuse(call.site.stmt.line, call.site.offset, refused.code, refused.reason)

    # Which routines can move.

    def _host(self, module: Analyses) -> Host:
        if module not in self._hosts:
            self._hosts[module] = Host(self._files(module.file), module, self._home)
        return self._hosts[module]

    def _study(self, root: Analyses) -> None:
        """Sort all that a routine reaches into `_originals` and `_refused`."""
        pending, failed = [root], []
        while pending:
            routine = pending.pop()
            if routine in self._originals or routine in self._refused:
                continue
            try:
                original = self._originals[routine] = self._original(routine)
            except Refused as refused:
                self._refused[routine] = refused
                failed.append(routine)
                continue
            pending += [each for found in original.calls.values() for each in found.values()]
            for helper in (each for found in original.required.values() for each in found):
                self._dependents.setdefault(helper, []).append(routine)
                pending.append(helper)
                failed += [helper] * (helper in self._refused)
        while failed:
            helper = failed.pop()
            for routine in self._dependents.pop(helper, []):
                if routine not in self._refused:
                    self._refused[routine] = self._refused[helper]
                    failed.append(routine)

    def _original(self, routine: Analyses) -> Original:
        home = self._home
        if _top(routine) is self._top:
            raise Refused("localize-cycle", "it is there already")
        file = self._files(routine.file)
        original = Original(self._program, routine, file, home, self._host)
        for own in [home.unit.name, *[entry.name for entry in home.unit.entries]]:
            if not home.is_module and own.name in original.found:
                raise original.refuse("cycle", f"names {own.name}; put the caller in a module")
        defines = bool(defined_by(routine))
        for other in self._originals if defines else self._defining:
            check_neighbours(routine, other)
        implicit_rows(original)
        if routine.file.source.fixed != home.writer.fixed:
            # A helper that cannot be put into the other form stays where it is.
            rows = Copy(original, {routine: original.name}, set()).rows()
            home.writer.after_line(home.loaded.path, home.unit.line.last, rows, 0)
        self._defining += [routine] * defines
        return original

    def _copied_calls(self, original: Original) -> dict[str, list[Analyses]]:
        """Return the words in a routine that will name copies, each with their originals."""
        found = {
            word: [*targets.values(), *original.required.get(word, ())]
            for word, targets in original.calls.items()
        }
        return {w: own for w, own in found.items() if self._refused.keys().isdisjoint(own)}

    def _helpers(self, original: Original) -> list[Original]:
        return [self._originals[x] for own in self._copied_calls(original).values() for x in own]

    def _closure(self, roots: list[Analyses]) -> dict[Original, set[str]]:
        """Return the routines to copy, each with the words in it that will name copies."""
        found: dict[Original, set[str]] = {}
        pending = roots[::-1]
        while pending:
            original = self._originals[pending.pop()]
            if original in found:
                continue
            calls = self._copied_calls(original)
            found[original] = set(calls)
            pending += [each for word in reversed(calls) for each in calls[word]]
        return found

    # What they are called.

    def _copy(self, plan: Plan, chosen: list[Chosen]) -> None:
        home = self._home
        copies = self._closure([call.callee for call in chosen])
        callers = Callers(home, chosen)
        words = {
            word for each in copies for word in [*each.found, *each.unread, *each.renamed.values()]
        }
        scopes = [names.scope for each in copies for names in each.family]
        scopes += dict.fromkeys(call.scope for call in chosen)
        scopes = [
            scope for scope in scopes if scope.wildcards or (scope.unit and scope.unit.contains)
        ]
        hidden, pinned = _conflicts(copies)
        doubtful = {word for each in copies for word in each.doubtful}
        names: dict[Analyses, str] = {}
        for original in copies:
            name, routine = original.name, original.routine
            if routine in hidden or name in doubtful or not callers.allows(routine, name):
                if routine in pinned or original.is_pinned(name):
                    raise _cannot_rename(name)
                name = home.fresh(name, scopes, words)
            names[routine] = name
            home.names.reserve(name)
        hosts: dict[Host, Branch | None] = {}
        for original in copies:
            host = original.host
            for word in original.constants:
                assert host is not None
                guard = self._guards.of[original]
                hosts[host] = common(guard, [hosts.get(host, guard)])
                if word not in host.names and not host.share(word):
                    spare = word not in doubtful and home.is_spare(word)
                    name = host.names[word] = word if spare else home.fresh(word, scopes, words)
                    home.names.reserve(name)
                if host.names[word] != word and original.is_pinned(word):
                    raise _cannot_rename(word)
        additions = [
            Addition(
                like(written(each.unit, each.unit.name), names[each.routine]),
                Copy(each, names, own).rows(),
                (self._guards.of[each], each.unit.branch),
            )
            for each, own in copies.items()
        ]
        place(home, hosts, additions)
        plan.edits += callers.edits(names)
        plan.copies += [(f"{self._top.scope.key}::{n.lower()}", each) for each, n in names.items()]


def _conflicts(copies: dict[Original, set[str]]) -> tuple[set[Analyses], set[Analyses]]:
    """Return the routines whose own name a copy would hide, and those that must keep theirs."""
    hidden: set[Analyses] = set()
    pinned: set[Analyses] = set()
    for original, words in copies.items():
        for word in words:
            if original.is_pinned(word):
                pinned |= {*original.calls[word].values(), *original.required.get(word, ())}
            for helper in set(original.calls[word].values()):
                name = helper.scope.key.rpartition("::")[2]
                other = name != word and (name in original.found or name in original.unread)
                if other or any(by_wildcard(each.scope, name) for each in original.family):
                    hidden.add(helper)
    return hidden, pinned


def _cannot_rename(name: str) -> Refused:
    reason = f"the copy of {name} needs another name, but a macro, include or #if fixes this one; "
    return Refused("localize-cpp", reason + "free the name in the caller's unit")
