"""Outer loops that are proved through their callees print the same on simulated threads.

`python -m loops.test_random_call_trees FIRST STOP`, in `tests/`, tries a longer range of seeds.
"""

import sys
import tempfile
from pathlib import Path

import fortflow
from generated.running import Runner
from loops.call_trees import program


def trial(seeds, folder):
    """Return the faults, and the number of valid programs whose outer loop got a directive."""
    runner, source, pairs = Runner(folder), folder / "case.f90", []
    for seed in seeds:
        text, head = program(seed)
        source.write_text(text)
        project = fortflow.Project(source, jobs=1, cache=False, config=False)
        change = fortflow.parallelize(project, small=True)
        assert not change.refusals, text
        project.apply(change).write()
        threaded = source.read_text()
        if "!$omp" in threaded.partition(head)[0].rpartition("\ni = 1\n")[2]:
            pairs.append((text, threaded))
    before = runner.run([text for text, _ in pairs], "serial")
    after = runner.run([threaded for _, threaded in pairs], "omp")
    runs = [each for each in zip(pairs, before, after, strict=True) if not each[1].error]
    return [f"{new.error}\n{pair[1]}" for pair, old, new in runs if old != new], len(runs)


def test_threaded_call_trees_print_the_same(tmp_path, gfortran):
    faults, threaded = trial(range(120), tmp_path)
    assert not faults, faults[0]
    assert threaded > 120 / 5


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        faults, threaded = trial(range(*map(int, sys.argv[1:])), Path(scratch))
    print(*sorted(faults, key=len)[:2], sep="\n\n")
    print(f"{threaded} threaded, {len(faults)} wrong")
