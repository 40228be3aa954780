"""The sparse analyses against a plain search of paths, on random webs of GO TOs."""

import random
from dataclasses import dataclass, field

import pytest

from marked_fortran import project_with

VARIABLES = ["d", "t", "g"]  # a dummy, a local, and one in COMMON
OUTLIVING = {"d", "g"}
HEADER = ["subroutine s(d)", "common /c/ g"]
CALLEES = """
subroutine set(x); x = 1; end
subroutine perhaps(x); if (rand() > 0) x = 1; end
subroutine set_g; common /c/ other; other = 1; end
subroutine read_g; common /c/ g; print *, g; end
"""


@dataclass
class Node:
    """A statement. It reads before it writes, and node `len(nodes)` is the return."""

    text: str
    successors: list[int]
    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    kills: set[str] = field(default_factory=set)


def random_nodes(seed: int, backward: bool) -> list[Node]:
    rng = random.Random(seed)
    count = rng.randint(3, 24)
    nodes = []
    for index in range(count):
        v, w = rng.choice(VARIABLES), rng.choice(VARIABLES)
        one, two = (rng.randint(0 if backward else index + 1, count) for _ in range(2))
        on = [index + 1]
        choices = [
            Node(f"{v} = 1", on, set(), {v}, {v}),
            Node(f"{v} = {w} + 1", on, {w}, {v}, {v}),
            Node(f"if ({w} > 0) {v} = 1", on, {w}, {v}),
            Node(f"call set({v})", on, set(), {v}, {v}),
            Node(f"call perhaps({v})", on, set(), {v}),
            Node("call set_g", on, set(), {"g"}, {"g"}),
            Node("call read_g", on, {"g"}),
            Node(f"if ({w} > 0) goto {one + 1}", [*on, one], {w}),
            Node(f"goto ({one + 1}, {two + 1}) int({w})", [*on, one, two], {w}),
            Node(f"if ({w}) {one + 1}, {two + 1}, {two + 1}", [one, two], {w}),
            Node(f"goto {one + 1}", [one]),
            Node("return", [count]),
            Node("stop", []),
        ]
        nodes += rng.choices(choices, [2, 4, 2, 1, 1, 1, 1, 5, 2, 1, 1, 0.4, 0.2])
    return nodes


def source(nodes: list[Node]) -> str:
    body = [f"{index + 1} {node.text}" for index, node in enumerate(nodes)]
    return "\n".join([*HEADER, *body, f"{len(nodes) + 1} end", CALLEES])


def reach(nodes: list[Node], starts: list[int], name: str = "", within: range | None = None) -> set:
    """Return the nodes that control can come to without passing an overwrite of the name."""
    found, pending = set(), list(starts)
    while pending:
        index = pending.pop()
        if index not in found:
            found.add(index)
            if index in (within or range(len(nodes))) and name not in nodes[index].kills:
                pending += nodes[index].successors
    return found


def is_live(nodes: list[Node], starts: list[int], name: str) -> bool:
    return any(
        name in (OUTLIVING if index == len(nodes) else nodes[index].reads)
        for index in reach(nodes, starts, name)
    )


def line_of(index: int) -> int:
    return index + len(HEADER) + 1


@pytest.mark.parametrize("seed", range(150))
def test_chains_and_liveness_are_exact(seed):
    nodes = random_nodes(seed, backward=True)
    end = len(nodes)
    running = reach(nodes, [0]) - {end}
    with project_with(source(nodes)) as project:
        statements = {each.location.line: each for each in project.routine("s").statements[::-1]}
        for name in VARIABLES:
            writers = [index for index in running if name in nodes[index].writes]
            sees = {index: reach(nodes, nodes[index].successors, name) for index in writers}
            for index in running:
                node = nodes[index]
                live = statements[line_of(index)].live_before()
                assert (name in live) == is_live(nodes, [index], name)
                if name not in node.reads | node.writes:
                    continue
                accesses = project.accesses_at(project.files[0], line_of(index), name)
                if name in node.reads:
                    defs = {each.location.line for access in accesses for each in access.defs()}
                    assert defs == {line_of(other) for other in writers if index in sees[other]}
                    from_entry = any(access.from_entry for access in accesses)
                    assert from_entry == (index in reach(nodes, [0], name))
                if name in node.writes:
                    uses = {each.location.line for access in accesses for each in access.uses()}
                    readers = [other for other in sees[index] - {end} if name in nodes[other].reads]
                    assert uses == {line_of(other) for other in readers}
                    to_exit = any(access.to_exit for access in accesses)
                    assert to_exit == (end in sees[index] and name in OUTLIVING)


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("seed", range(100))
def test_effects_are_sound_and_without_loops_exact(seed, backward):
    nodes = random_nodes(seed, backward)
    end = len(nodes)
    running = reach(nodes, [0])
    exposed = {name: reach(nodes, [0], name) for name in OUTLIVING}
    reads = {n for n in OUTLIVING if any(n in nodes[index].reads for index in exposed[n] - {end})}
    writes = {name for index in running - {end} for name in nodes[index].writes & OUTLIVING}
    must = {name for name in writes if end in running and end not in exposed[name]}
    with project_with(source(nodes)) as project:
        effects = project.routine("s").effects
    assert set(effects.writes) == writes
    assert set(effects.reads) >= reads
    assert set(effects.must_writes) <= must
    if not backward:
        assert set(effects.must_writes) == must


@pytest.mark.parametrize("seed", range(150))
def test_regions_are_sound(seed):
    nodes = random_nodes(seed, backward=True)
    rng = random.Random(seed)
    first = rng.randrange(len(nodes))
    region = range(first, rng.randint(first + 1, len(nodes)))
    running = reach(nodes, [0]) - {len(nodes)}
    arrivals = {0} | {to for index in running - set(region) for to in nodes[index].successors}
    entries = [index for index in arrivals if index in region]
    with project_with(source(nodes)) as project:
        found = project.region(project.files[0], line_of(first), line_of(region[-1]))
        inputs, outputs = found.inputs, found.outputs
    for name in VARIABLES:
        unwritten = reach(nodes, entries, name, region)
        writers = [index for index in running if index in region and name in nodes[index].writes]
        written = reach(nodes, [to for i in writers for to in nodes[i].successors], "", region)
        is_output = is_live(nodes, [index for index in written if index not in region], name)
        is_read = any(name in nodes[index].reads for index in unwritten if index in region)
        passes = is_live(nodes, [index for index in unwritten if index not in region], name)
        assert name in outputs or not is_output
        assert name in inputs or not (is_read or (is_output and passes))
