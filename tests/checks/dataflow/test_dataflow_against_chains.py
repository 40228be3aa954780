"""The bitset passes agree with the chains, which answer the same questions in another way."""

import random

import pytest

from marked_findings import project_of


def random_routine(seed, count=140):
    """Its variables fill several batches, and each is used near its own part of the text."""
    rng = random.Random(seed)
    lines, closers, labels = ["subroutine s(c, r)", "logical c"], [], set(range(1, 12))
    for index in range(count * 3):
        one, other = (f"v{max(0, index // 3 + rng.randint(-4, 4))}" for _ in range(2))
        roll = rng.random()
        if roll < 0.08 and len(closers) < 3:
            opener, closer = rng.choice([("if (c) then", "end if"), ("do while (c)", "end do")])
            lines.append(opener)
            closers.append(closer)
        elif roll < 0.2 and closers:
            lines.append(closers.pop())
        elif roll < 0.21 + 0.01 * (seed % 3):
            lines.append(f"if (c) go to {rng.randint(1, 11)}" if seed % 3 else "if (c) return")
        elif roll < 0.27 and labels and not closers:
            lines.append(f"{labels.pop()} continue")
        else:
            value = "1" if one == other or rng.random() < 0.4 else other
            lines.append(f"{rng.choice([one, one, one, 'r'])} = {value}")
    return "\n".join([*lines, *closers[::-1], *[f"{n} continue" for n in labels], "end"])


@pytest.mark.parametrize("seed", range(6))
def test_the_same_stores_and_reads(seed, tmp_path):
    path = tmp_path / "random.f90"
    path.write_text(random_routine(seed))
    project = project_of(path)
    wanted = set()
    for access in project.routine("s").accesses:
        if access.kind == "write" and not access.uses() and not access.to_exit:
            wanted.add((access.location.line, "dead-store"))
        elif access.kind == "read" and access.name != "c" and not access.defs():
            wanted.add((access.location.line, "uninitialised"))
    findings = project.check(select=["dead-store", "uninitialised"])
    assert {rule for _, rule in wanted} == {"dead-store", "uninitialised"}
    assert {(each.location.line, each.rule) for each in findings} == wanted
