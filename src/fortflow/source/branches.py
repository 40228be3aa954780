"""The `#if` tree of a file: which branch holds a statement, and what that says of the others.

Invariant: conditions are compared as text, so `implies` and `excludes` may miss a relation
but never claim a false one. Equal tests have equal values, since a test that follows a new
definition of one of its macros is spelt differently.
"""

from typing import final


@final
class Group:
    """An `#if`, with all its branches."""

    def __init__(self, file: str, line: int, outer: "Branch | None") -> None:
        self.file = file
        self.first = line
        self.last = line  # of its `#endif`
        self.outer = outer
        self.size = 0  # its branches
        self.complete = False  # it has an `#else`
        self.cuts = False  # one of its directives stands inside a statement


@final
class Branch:
    """The lines between two directives of one `#if`."""

    def __init__(self, group: Group, previous: "Branch | None", line: int) -> None:
        self.group = group
        self.previous = previous  # the branch before it in its group
        self.outer = group.outer
        self.depth: int = 1 if group.outer is None else group.outer.depth + 1
        self.first = line  # of its own directive
        self.last = line  # of the directive that ends it
        self.written: list[str] = []  # the physical lines of its own directive
        self.test = ""  # empty for `#else`
        self.wanted = True  # the value of `test` that leads here
        self.chosen = False  # the given macros take it, once they reach its group
        self.active = False  # and they do reach it
        self.fails = False  # it begins with `#error`, and its group's size leaves it out
        self._facts: dict[str, bool] | None = None

    def facts(self) -> dict[str, bool]:
        """Return the value that each test must have for this branch to be compiled."""
        if self._facts is None:
            self._facts = {}
            branch: Branch | None = self
            while branch is not None:
                self._facts[branch.test] = branch.wanted
                earlier = branch.previous
                while earlier is not None:
                    self._facts[earlier.test] = not earlier.wanted
                    earlier = earlier.previous
                branch = branch.outer
            self._facts.pop("", None)
        return self._facts


def implies(branch: Branch | None, other: Branch | None) -> bool:
    """Tell whether every configuration that compiles `branch` compiles `other`."""
    if other is None or branch is other:
        return True
    if branch is None:
        return False
    facts = branch.facts()
    for test, value in other.facts().items():
        if facts.get(test) is not value:
            return False
    return True


def are_nested(branch: Branch | None, other: Branch | None) -> bool:
    """Tell whether one of them is never compiled without the other."""
    return implies(branch, other) or implies(other, branch)


def excludes(branch: Branch | None, other: Branch | None) -> bool:
    """Tell whether no configuration compiles both."""
    if branch is None or other is None:
        return False
    facts = branch.facts()
    for test, value in other.facts().items():
        if facts.get(test, value) is not value:
            return True
    return False


def lies_in(branch: Branch | None, other: Branch | None) -> bool:
    """Tell whether `branch` is `other`, or is written inside it."""
    while branch is not None and other is not None and branch.depth > other.depth:
        branch = branch.outer
    return other is None or branch is other


def path_to(branch: Branch | None, start: Branch | None = None) -> list[Branch]:
    """Return the branches that hold `branch` and not `start`, from the outside in."""
    found: list[Branch] = []
    while branch is not None and not lies_in(start, branch):
        found.append(branch)
        branch = branch.outer
    found.reverse()
    return found


def cover(branches: list[Branch | None], within: Branch | None) -> bool:
    """Tell whether every configuration that compiles `within` compiles one of the branches."""
    if not branches or branches[0] is None:
        return bool(branches)
    pending = list(dict.fromkeys(branches))
    seen = set(pending)
    counts: dict[Group, int] = {}
    firsts: set[tuple[Branch | None, str, bool]] = set()
    for branch in pending:
        if branch is None or implies(within, branch):
            return True
        group = branch.group
        counts[group] = counts.get(group, 0) + 1
        is_covered = group.complete and counts[group] == group.size
        head = branch.previous if branch.previous is not None and not branch.test else branch
        if head.previous is None:  # one test decides it, so its opposite is as good as an `#else`
            wanted = head.wanted == (head is branch)
            is_covered |= (group.outer, head.test, not wanted) in firsts
            firsts.add((group.outer, head.test, wanted))
        if is_covered and group.outer not in seen:
            seen.add(group.outer)
            pending.append(group.outer)
    return False
