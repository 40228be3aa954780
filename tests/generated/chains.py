"""Requires every flow of data that a tracing copy logged to be in fortflow's chains.

A write and a read are each a path of calls and then a designator. In the deepest procedure that
holds both, they must be linked by `defs` and `uses`. Below it, each step of the read's path must
be `from_entry`, and each of the write's `to_exit`.
"""

from collections import Counter
from functools import cache

from .flows import UNMARKED
from .tree import Call, Ref


class Chains:
    def __init__(self, listing, project, file):
        self.listing, self.project, self.file = listing, project, file
        self.counts = Counter()
        self.faults = []
        self.accesses = {}
        for routine in project.routines:
            for access in routine.accesses:
                self.accesses[access.location.line, access.location.column] = access
        self.ask = cache(lambda access, question: list(getattr(access, question)()))

    def check(self, flows):
        links, entries, exits = set(), set(), set()
        for shared, *paths in [each for each in flows if each.shared != UNMARKED]:
            writes, reads = (self.steps(path) for path in paths)
            if shared >= 0:
                links.add((writes[shared], reads[shared]))
                exits.update(writes[shared + 1 :])
            entries.update(reads[shared + 1 :])
        for write, read in links:
            self.require_link(write, read, "uses")
            self.require_link(read, write, "defs")
        for steps, attribute in ((entries, "from_entry"), (exits, "to_exit")):
            for step in steps:
                if found := self.find(step):
                    self.counts[attribute] += 1
                    if not any(getattr(access, attribute) for access in found):
                        self.faults.append(f"{attribute} is false for {found[0]!r}")
        self.measure(links)
        self.faults.sort()

    def steps(self, path):
        """Return what each procedure on a path does: (its node, what it calls the storage).

        That is a Ref, or a variable that a call reaches unseen, or None if it has no certain name.
        """
        *calls, ref = path
        steps, name = [(ref, ref)], ref
        for call in reversed(calls):
            name = name and self.in_caller(name, call)
            steps.append((call, name))
        return steps[::-1]

    def in_caller(self, name, call):
        variable = name.variable if isinstance(name, Ref) else name
        root, caller = variable.root, self.listing.procedure_of[call]
        if variable.has("pointer") or variable.has("parameter"):
            return None
        if root.owner in (call.procedure, *call.procedure.overrides) and not root.is_saved:
            actual = {dummy.name: each for dummy, each in call.actuals.items()}.get(root.name)
            return actual if isinstance(actual, Ref) else None
        while variable.is_associate_name:
            variable = variable.parent
        if variable in root.extension:  # the caller has no name for it
            variable = root
        return variable if self.listing.sees(caller, variable) else None

    def find(self, step):
        node, name = step
        if isinstance(name, Ref):
            return [self.accesses[self.listing.positions[name]]]
        if name is None:
            return []
        line, _ = self.listing.positions[node]
        found = self.project.accesses_at(self.file, line, name.name + name.suffix)
        found = [access for access in found if access.implicit]
        if not found:
            self.faults.append(f"line {line} has no implicit access of {name.name}")
        return found

    def require_link(self, start, end, question):
        starts = self.find(start)
        if not starts or end[0] is None:
            return
        self.counts[question] += 1
        node = end[0]
        positions = {self.listing.positions[node]}
        if isinstance(node, Call):
            positions |= {self.listing.positions.get(each) for each in node.actuals.values()}
        for access in starts:
            for other in self.ask(access, question):
                if (other.location.line, other.location.column) in positions:
                    return
        self.faults.append(f"{question} of {starts[0]!r} lacks {self.listing.positions[node]}")

    def measure(self, links):
        """Count the `defs` that join two designators which both ran, and those that did occur."""
        position = self.listing.positions
        pairs = {
            (position[write], position[read])
            for (write, _), (read, _) in links
            if isinstance(write, Ref) and isinstance(read, Ref)
        }
        writes = {write for write, _ in pairs}
        for read in {read for _, read in pairs}:
            for other in self.ask(self.accesses[read], "defs"):
                write = other.location.line, other.location.column
                if write in writes:
                    self.counts["reported pairs"] += 1
                    self.counts["observed pairs"] += (write, read) in pairs
