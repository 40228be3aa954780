"""`check` in a later snapshot finds what a fresh start does, and examines only what it must."""

import gc
import random
from pathlib import Path

import pytest

from fortflow import Project
from fortflow.analysis.accesses.body import Body
from fortflow.project.memory import collector_paused

FILES = 6


def statement(rng: random.Random, level: int) -> str:
    """Return one for the routine of this level, which may call any other."""
    other = rng.choice([each for each in range(FILES) if each != level])
    one, two = rng.choice("abxyg"), rng.choice("abxyg")
    return rng.choice(
        [
            f"{one} = 1",
            f"{one} = {two}",
            f"print *, {one}",
            f"call s{other}({one}, {two})",
            f"call s{min(level + 1, FILES)}({one}, {two})",
            f"call s{other}(1, {two})",
            f"call apply(s{other}, {one})",
            f"call s{other}({one})",
            f"call s{other}(1.5, {two})",
            rng.choice(["deallocate (h)", "allocate (h(2))", "print *, h(1)"]),
            "continue",
            "stop" if rng.random() < 0.3 else "continue",
        ]
    )


def routine(level: int, body: list[str]) -> str:
    others = ", ".join(f"s{each}" for each in range(FILES + 1) if each != level)
    lines = [f"subroutine s{level}(a, b)", "use state", f"external {others}"]
    lines += ["integer :: a, b, x, y", *body, "end"]
    return "\n".join(lines) + "\n"


def write(folder: Path, routines: list[str]) -> None:
    (folder / "state.f90").write_text(
        "module state\ninteger :: g\ninteger, allocatable :: h(:)\nend\n"
    )
    (folder / "apply.f90").write_text("subroutine apply(f, n)\ncall f(n, m)\nend\n")
    for level, text in enumerate(routines):
        (folder / f"s{level}.f90").write_text(text)


def found(project: Project) -> list[object]:
    return [
        (str(each), [(str(note.location), note.message) for note in each.notes])
        for each in project.check(select="all")
    ]


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_give_what_a_fresh_start_does(seed, tmp_path):
    rng = random.Random(seed)
    bodies = [[statement(rng, level) for _ in range(3)] for level in range(FILES)]
    write(tmp_path, [routine(level, body) for level, body in enumerate(bodies)])

    def fresh() -> Project:
        if seed % 2:  # two of the files are only context
            names = ["state", "apply", "s0", "s1", "s3", "s4"]
            paths = [tmp_path / f"{name}.f90" for name in names]
            return Project(*paths, context=[tmp_path], cache=False)
        return Project(tmp_path, cache=False)

    project = fresh()
    seen = {repr(found(project))}
    for _ in range(12):
        level = rng.choice([0, 1, 3, 4] if seed % 2 else range(FILES))
        line = rng.choice([5, 6, 7])
        old = next(s for s in project.routine(f"s{level}").statements if s.location.line == line)
        project = project.apply(old.replace(statement(rng, level)))
        if rng.random() < 0.8:
            project.write()
            assert found(project) == found(fresh())
            seen.add(repr(found(project)))
    assert len(seen) > 1


@pytest.fixture
def chain(tmp_path) -> Project:
    """s0 calls s1, which calls s2, which sets `x`. s3 stands aside."""
    bodies = [["call s1(x, b)", "print *, x"], ["call s2(a, b)"], ["a = 1"], ["a = b"]]
    write(tmp_path, [routine(level, body) for level, body in enumerate(bodies)])
    project = Project(tmp_path, cache=False, trace=True)
    assert not project.check(select="uninitialised")
    return project


def examined(project: Project, select: str = "uninitialised") -> list[str]:
    def so_far() -> list[str]:
        events = [each for each in project.time_trace()["traceEvents"] if each["name"] == select]
        return [Path(each["args"]["detail"]).stem for each in events]

    before = len(so_far())
    project.check(select=select)
    return sorted(so_far()[before:])


def edited(project: Project, name: str, text: str) -> Project:
    return project.apply(project.routine(name).statements[-1].replace(text))


def test_an_edit_that_callers_cannot_see_examines_one_file(chain):
    assert examined(chain) == []
    assert examined(edited(chain, "s2", "a = 2")) == ["s2"]


def test_other_effects_reach_every_caller_above(chain):
    later = edited(chain, "s2", "b = 1")
    assert examined(later) == ["s0", "s1", "s2"]
    assert [each.message for each in later.check(select="uninitialised")] == [
        "`x` is read before it has a value"
    ]
    assert not chain.check(select="uninitialised")


def test_other_rules_examine_everything(chain):
    assert len(examined(chain, "dead-store")) == len(chain.files)


def test_a_fix_in_an_interface_reaches_the_users(tmp_path):
    (tmp_path / "m.f90").write_text("module m\ncontains\nsubroutine s(a)\na = 1\nend\nend\n")
    (tmp_path / "u.f90").write_text("subroutine u()\nuse m\ncall s(x)\nend\n")
    (tmp_path / "v.f90").write_text("subroutine v()\nend\n")
    project = Project(tmp_path, cache=False, trace=True)
    assert examined(project, "missing-intent") == ["m", "u", "v"]
    project.fix(select="missing-intent")
    assert project.counts["missing-intent"] == 3 + 2


def test_the_snapshots_between_rounds_do_not_pile_up(tmp_path):
    def bodies() -> int:
        return sum(type(each) is Body for each in gc.get_objects())

    # Each variable is unused only once the next has gone, so each takes a round.
    lines = ["subroutine s()", "integer :: n0"]
    lines += [f"integer(kind(n{n})) :: n{n + 1}" for n in range(12)]
    (tmp_path / "s.f90").write_text("\n".join([*lines, "end\n"]))
    (tmp_path / "t.f90").write_text("subroutine t()\nend\n")
    gc.collect()
    before, project = bodies(), Project(tmp_path, cache=False, trace=True)
    with collector_paused():
        fixed = project.fix()
        assert bodies() - before <= 2 * 2  # of the first snapshot and the last
    assert fixed.diff().count("\n-integer") == 13


def test_what_a_fix_leaves_unused_goes_without_checking_other_files(tmp_path):
    lines = ["subroutine s()", "use iso_c_binding, only: c_int", "integer(c_int) :: spare", "end\n"]
    (tmp_path / "s.f90").write_text("\n".join(lines))
    (tmp_path / "t.f90").write_text("subroutine t(a)\nreal, intent(in) :: a\nend\n")
    phases = []
    project = Project(tmp_path, cache=False, progress=lambda *step: phases.append(step))
    assert project.fix().diff().count("\n-") == 2
    assert [done for phase, done, _ in phases if phase == "examining"].count(1) == 2


@pytest.fixture
def reader(tmp_path) -> Project:
    """s0 passes an unset `x` through s1 to s2, which reads it. s3 stands aside."""
    bodies = [["call s1(x, b)"], ["call s2(a, b)"], ["b = 0", "print *, a"], ["a = b"]]
    write(tmp_path, [routine(level, body) for level, body in enumerate(bodies)])
    project = Project(tmp_path, cache=False, trace=True)
    assert witness_lines(project) == [[5, 6]]
    return project


def witness_lines(project: Project) -> list[list[int]]:
    found = project.check(select="uninitialised")
    return [[note.location.line for note in each.notes] for each in found]


def test_a_witness_is_not_sought_again_after_an_edit_elsewhere(reader):
    later = edited(reader, "s3", "a = b + 1")
    before = later.counts["flow"]
    assert witness_lines(later) == [[5, 6]]
    assert later.counts["flow"] == before + 1


def test_effects_are_kept_only_while_no_sketch_changes(chain):
    def effects(project):
        project.check(select="uninitialised")
        return project._program.twin.solver.effects("s1")[0]

    assert effects(edited(chain, "s2", "a = 2")) is effects(chain)
    assert effects(edited(chain, "s2", "b = 2")) is not effects(chain)


def test_a_witness_follows_an_edit_that_leaves_the_effects_alone(reader):
    first = reader.routine("s2").statements[0]
    assert witness_lines(reader.apply(first.insert_before("continue"))) == [[5, 7]]
    assert witness_lines(edited(reader, "s2", "if (.false.) print *, a")) == []
    assert witness_lines(reader) == [[5, 6]]


def test_a_guard_is_judged_again_when_a_caller_above_changes(tmp_path):
    (tmp_path / "top.f90").write_text("subroutine top()\ncall mid(.false.)\nend\n")
    (tmp_path / "mid.f90").write_text("subroutine mid(on)\nlogical on\ncall low(on, x)\nend\n")
    (tmp_path / "low.f90").write_text("subroutine low(on, a)\nlogical on\nif (on) print *, a\nend")
    project = Project(tmp_path, cache=False)
    assert witness_lines(project) == []
    assert witness_lines(edited(project, "top", "call mid(.true.)")) == [[3]]


# For each rule: the files, and then new last statements, each with how many findings it leaves.
ACROSS_FILES = {
    "argument-mismatch": (
        ["subroutine s()\ncall t(1)\nend", "subroutine t(n)\nprint *, 0\nend"],
        [("s", "call t(1.)", 0), ("t", "print *, n", 1), ("s", "call t(2)", 0)],
    ),
    "common-mismatch": (
        [f"subroutine s{n}()\ncommon /c/ x\ncontinue\nend" for n in range(3)],
        [(f"s{n}", "common /c/ y\ncontinue", count) for n, count in enumerate([1, 1, 0])],
    ),
    "absent-optional": (
        [
            "module m\ncontains\nsubroutine s(a)\noptional a\nprint *, a\nend\nend",
            "subroutine t()\nuse m\ncall s(1.)\nend",
        ],
        [("t", "call s()", 1), ("t", "call s(2.)", 0)],
    ),
    "use-after-deallocate": (
        [
            "module m\nreal, allocatable :: a(:)\nend",
            "subroutine s()\nuse m\ndeallocate (a)\nallocate (a(1))\nend",
            "subroutine t()\nuse m\ncall s()\nprint *, a\nend",
        ],
        [("s", "continue", 1), ("s", "a = [1.]", 0)],
    ),
    "maybe-unset-output": (
        [
            "subroutine s(x, y)\nintent(out) y\nif (x > 0) y = 1\nend",
            "subroutine t(x)\ncall s(x, y)\nprint *, x\nend",
        ],
        [("t", "print *, y", 1), ("t", "continue", 0)],
    ),
    "intent-out-loses-value": (
        [
            "subroutine s(x, y)\nintent(out) y\nif (x > 0) y = 1\ny = 2\nend",
            "subroutine t(x)\ny = 0\ncall s(x, y)\nprint *, y\nend",
        ],
        [("s", "continue", 1), ("s", "y = 3", 0)],
    ),
}


@pytest.mark.parametrize("rule", ACROSS_FILES)
def test_a_rule_that_compares_files_follows_an_edit_of_any(rule, tmp_path):
    texts, edits = ACROSS_FILES[rule]
    paths = [tmp_path / f"f{number}.f90" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text + "\n")
    project = Project(tmp_path, cache=False)
    assert not project.check(select=rule)
    for name, text, count in edits:
        project = edited(project, name, text)
        project.write()
        found = project.check(select=rule)
        assert len(found) == count
        assert found == Project(tmp_path, cache=False).check(select=rule)
        alone = [Project(each, context=[tmp_path], cache=False) for each in paths]
        assert [finding for each in alone for finding in each.check(select=rule)] == found
