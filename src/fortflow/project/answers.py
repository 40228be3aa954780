"""What a sweep's job said of each file, kept for the same job in a later snapshot.

Invariant: an answer is given again only if the file's text, the interfaces that it can see, and
the sketch of every routine that its calls may lead to are as they were. So the job must not ask
who calls a routine or what a slot may hold, since any file can change that. A sequel is kept only
if the text of all those routines is as it was, too.
"""

from typing import Any, NamedTuple

from fortflow.analysis.accesses.sites import named_by
from fortflow.analysis.effects.solver import Solved, Solver
from fortflow.project.index import Index
from fortflow.project.loaded import LoadedFile
from fortflow.project.summaries import Head, Summary
from fortflow.project.tasks import Job
from fortflow.records import CallForm

# What a sweep's caller has gone on to find, by the routines at or below which it has looked.
Sequels = dict[frozenset[str], Any]


class Answer(NamedTuple):
    value: object
    keys: list[str]  # the routines that the solver may have been asked about


def answer(job: Job, file: LoadedFile) -> Answer:
    value = job(file)
    keys: set[str] = set()
    if asking := [unit for unit in file.units if unit.has_flow]:
        keys.update(file.routines)
    for unit in asking:
        keys.update(_keys_in([site.form for site in unit.body.calls]))
    return Answer(value, list(keys))


class Version(NamedTuple):
    """One file in one snapshot."""

    digest: bytes  # of its text and the interfaces that it can see
    head: Head
    summary: Summary | None  # the context has one only where it was needed

    def definitions(self) -> dict[str, object]:
        """Return, by key, what is equal in two versions only if the solver gets the same."""
        head, summary = self.head, self.summary
        if summary is None:
            return {key: self.digest for key, _, _ in head.keys}
        return {
            key: (key in head.uncallable, [summary.sketches[i] for i in summary.keys.get(key, [])])
            for key, _, _ in head.keys
        }


def versions_of(index: Index, summaries: dict[str, Summary]) -> dict[str, Version]:
    return {
        path: Version(index.digest(path, True), index.heads[path], summaries.get(path))
        for path in index.inputs
    }


class Answers(NamedTuple):
    """Those of one sweep. They hold no tree and no body."""

    question: object
    versions: dict[str, Version]
    by_file: dict[str, Answer]
    sequels: Sequels
    solved: Solved

    def standing(self, now: dict[str, Version], solver: Solver) -> dict[str, Answer]:
        """Return those that hold in the snapshot which has these versions and this solver.

        If no sketch has changed, the solver takes over the effects too.
        """
        same: dict[str, Answer] = {}
        changed: set[str] = set()
        for path in self.versions.keys() | now.keys():
            old, new = self.versions.get(path), now.get(path)
            if old is None or new is None or old.digest != new.digest:
                before, after = ({} if each is None else each.definitions() for each in (old, new))
                changed.update(key for key in before | after if before.get(key) != after.get(key))
            elif path in self.by_file:
                same[path] = self.by_file[path]
        if changed:
            asked = {key for each in same.values() for key in each.keys}
            changed = _with_callers(changed, asked, solver)
        else:
            solver.adopt(self.solved)
        return {path: each for path, each in same.items() if changed.isdisjoint(each.keys)}

    def standing_sequels(self, now: dict[str, Version], solver: Solver) -> Sequels:
        changed: set[str] = set()
        for one, other in ((self.versions, now), (now, self.versions)):
            for path, version in one.items():
                if path not in other or other[path].digest != version.digest:
                    changed.update(key for key, _, _ in version.head.keys)
        changed = changed and _with_callers(changed, set().union(*self.sequels), solver)
        return {keys: each for keys, each in self.sequels.items() if changed.isdisjoint(keys)}


def _with_callers(changed: set[str], starts: set[str], solver: Solver) -> set[str]:
    """Add the routines at or below `starts` whose calls lead to a changed one."""
    callers: dict[str, list[str]] = {key: [] for key in starts}
    pending = list(starts)
    for key in pending:
        for node in [] if key in changed else solver.definitions(key):
            for callee in _keys_in(node.sketch.calls):
                if callee not in callers:
                    callers[callee] = []
                    pending.append(callee)
                callers[callee].append(key)
    found, pending = set(changed), list(changed)
    for key in pending:
        pending += [each for each in callers.get(key, []) if each not in found]
        found.update(callers.get(key, []))
    return found


def _keys_in(forms: list[CallForm]) -> set[str]:
    return {key for form in forms for key in named_by(form)}
