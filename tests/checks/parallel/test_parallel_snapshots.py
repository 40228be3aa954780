"""After an edit, the group `parallel` finds what a fresh start does."""

import random

import pytest

from fortflow import Project

HEAD = "subroutine {}(a, i)\nuse state\nreal :: a(9), t\ninteger :: i, k\n"
STATEMENTS = [
    *("g(1) = 1", "g(i) = 1", "a(i) = 1", "a(1) = 1", "print *, g", "t = 1", "continue"),
    *("call low(a, i)", "call low(g, 1)", "call kernel(a, i)", "call fetch(a, i)"),
]
FIXED = {
    "state": "module state\nreal :: g(9)\nend\n",
    "start": HEAD.format("start") + "!$acc enter data copyin(g)\nend\n",
    "fetch": HEAD.format("fetch") + "!$acc update self(g)\nend\n",
    "kernel": HEAD.format("kernel") + "!$acc kernels\ng = 2\n!$acc end kernels\nend\n",
    "team": HEAD.format("team") + "!$omp parallel do\ndo k = 1, 9\ncall mid(a, k)\nend do\nend\n",
}


def found(project):
    findings = project.check(select="parallel")
    return [(str(each), [str(note.location) for note in each.notes]) for each in findings]


@pytest.mark.parametrize("seed", range(6))
def test_random_edits(seed, tmp_path):
    rng = random.Random(seed)
    edited = {name: HEAD.format(name) + "t = 0\nt = 0\nt = 0\nend\n" for name in ("mid", "low")}
    edited["top"] = HEAD.format("top") + "call start(a, i)\nt = 0\ncall low(a, i)\nend\n"
    for name, text in (FIXED | edited).items():
        (tmp_path / f"{name}.f90").write_text(text)
    project, seen = Project(tmp_path, cache=False, jobs=1), set()
    for _ in range(25):
        name, line = rng.choice(list(edited)), rng.choice([6, 7])
        old = next(e for e in project.routine(name).statements if e.location.line == line)
        project = project.apply(old.replace(rng.choice(STATEMENTS)))
        now = found(project)
        project.write()
        assert now == found(Project(tmp_path, cache=False, jobs=1))
        seen.add(repr(now))
    assert len(seen) > 1
