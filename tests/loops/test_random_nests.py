"""Every loop that is called parallel in random nests is run on make-believe threads.

`python test_random_nests.py FIRST STOP` tries a longer range of seeds.
"""

import sys
import tempfile
from pathlib import Path

import pytest
from nests import Generator, add_routine
from threads import Invalid, Machine, Wrong

import fortflow

INPUTS = [
    {"n": n, "m": m, "on": n % 2} for n, m in [(4, 2), (5, 3), (3, 4), (4, 4), (0, 1), (1, 0)]
]


def fault(body, printed, loop, clauses):
    """Return what goes wrong on threads, or nothing."""
    for seed, inputs in enumerate(INPUTS):
        try:
            serial = Machine(inputs, seed).output(body, printed)
        except Invalid:
            continue
        try:
            if Machine(inputs, seed, loop, clauses).output(body, printed) != serial:
                return f"another result for {inputs}"
        except (Wrong, Invalid) as error:
            return f"{error!r} for {inputs}"
    return ""


def trial(seeds, folder):
    """Return the faults, and the counts of loops and of parallel ones."""
    lines, loops, owners = [], {}, {}
    for seed in seeds:
        body, printed = Generator(seed).routine()
        first = len(lines)
        add_routine(f"nest{seed}", body, printed, lines, loops)
        owners[f"nest{seed}"] = body, printed, first, len(lines)
    source = folder / "nests.f90"
    source.write_text("\n".join(lines) + "\n")
    found = fortflow.verdicts(fortflow.Project(source, jobs=1, cache=False, config=False))
    parallel = [verdict for verdict in found if verdict.parallel]
    faults = []
    for verdict in parallel:
        body, printed, first, stop = owners[verdict.routine]
        number = verdict.location.line
        if problem := fault(body, printed, loops[number], verdict.clauses):
            head = f"line {number - first} {verdict.clauses}: {problem}"
            faults.append("\n".join([head, *lines[first:stop]]))
    return faults, len(found), len(parallel)


def test_parallel_loops_give_the_serial_result(tmp_path):
    faults, loops, parallel = trial(range(300), tmp_path)
    assert not faults, faults[0]
    assert parallel > loops / 4


@pytest.mark.parametrize(
    ("statements", "printed", "clauses"),
    [
        ([("=", ("element", "a", ["i"]), ("element", "a", [("-", "i", 1)]))], [], ()),
        ([("=", "t", "i")], ["t"], ("private(t)",)),
        ([("=", ("element", "a", ["i"]), "t"), ("=", "t", "i")], [], ("private(t)",)),
        ([("if", ("<", "i", 3), [("=", "t", "i")], [])], ["t"], ("lastprivate(t)",)),
    ],
)
def test_the_threads_catch_a_wrong_verdict(statements, printed, clauses):
    loop = ("do", "i", 1, "n", 1, statements)
    assert fault([loop], printed, loop, clauses)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        faults, loops, parallel = trial(range(*map(int, sys.argv[1:])), Path(scratch))
    print(*sorted(faults, key=len)[:3], sep="\n\n")
    print(f"{loops} loops, {parallel} parallel, {len(faults)} wrong")
