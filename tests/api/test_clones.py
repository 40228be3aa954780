"""Which runs of statements count as copies of each other."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fortflow

RUN = """\
t = a - b
a = ieor(t, 5)
b = b + 2*a
do i = 1, 3
a = a + i*t
x = real(a, 4) * x**2
end do
t = max(a, b) - t
b = b - mod(t, 5)
a = abs(a) + b/3
"""
DECLARED = "integer :: a, b, c, t, i\nreal :: x\n"
WHOLE = RUN.splitlines()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def module(name, bodies, declared=DECLARED):
    routines = [f"subroutine s{n}\n{declared}{body}end\n" for n, body in enumerate(bodies)]
    return f"module {name}\ncontains\n{''.join(routines)}end\n"


def project_of(*bodies, declared=DECLARED):
    Path("m.F90").write_text(module("m", bodies, declared))
    return fortflow.Project("m.F90", cache=False, config=False)


def lines_of(region):
    return Path(region.file).read_text().splitlines()[region.first - 1 : region.last]


def sizes(*bodies, **options):
    return [(len(g.regions), g.statements) for g in project_of(*bodies, **options).clones()]


def test_a_group_has_its_places_and_differences():
    other = RUN.replace("t,", "c,").replace("t =", "c =").replace("t\n", "c\n")
    other = other.replace("c, 5)\nb", "c, 9)\nb").upper().replace(" = ", "=")
    (group,) = project_of(RUN, RUN, other).clones()
    assert [lines_of(region) for region in group.regions] == [WHOLE, WHOLE, other.splitlines()]
    assert group.differences == [("t", "t", "c"), ("5", "5", "9")]
    # Two copies go. There come three calls, which are long, six declarations and two ends.
    assert (group.statements, group.saved) == (10, 20 - 6 - 6 - 2)
    assert group.regions[0].inputs == ["a", "b", "x"]


@pytest.mark.parametrize(
    "odd",
    [
        RUN.replace("b = b + 2*a", "b = b + 2*b").replace("- t", "- a"),
        "real(8) :: y\n" + RUN.replace("x", "y").replace("may", "max"),
        "real :: y(2)\n" + RUN.replace("x", "y").replace("may", "max"),
        "target :: a\n" + RUN,
        RUN.replace("a, 4", "a, 8"),
        RUN.replace("**2", "**3"),
        RUN.replace("2*a", "2_8*a"),
        RUN.replace("max", "min"),
    ],
    ids=["roles", "kind", "rank", "target", "kind argument", "exponent", "literal", "function"],
)
def test_a_copy_that_could_not_share_the_routine_is_left_out(odd):
    assert sizes(RUN, odd, RUN, RUN) == [(3, 10)]


def test_roles_that_differ_only_far_apart_keep_the_good_part():
    def body(last):
        return f"c = b*b\n{RUN}{last} = a - 1\nt = a + b + t\n"

    groups = project_of(body("c"), body("c"), body("j"), body("j")).clones()
    assert [(len(group.regions), group.statements) for group in groups] == [(4, 11)]


@pytest.mark.parametrize(
    "obstacle",
    ["10 continue", "!$omp barrier", "!$ a = a + 1", "#define A", "goto 9", "a = = 1"],
)
def test_a_copy_stops_at_what_cannot_move(obstacle):
    body = f"{RUN}{obstacle}\na = a*a\n9 continue\n"
    (group,) = project_of(body, body, body).clones()
    assert lines_of(group.regions[0]) == WHOLE


def test_a_copy_never_cuts_a_construct():
    ends = ["a = 1\nend if\n", "else\nend if\n", "b = b*b\nend if\n"]
    (group,) = project_of(*[f"if (a > 0) then\n{RUN}{end}" for end in ends]).clones()
    assert [lines_of(region) for region in group.regions] == [WHOLE] * 3


def test_a_copy_never_cuts_a_line():
    assert sizes(*[f"{first}; {RUN}" for first in ["c = 1", "c = a", "c = -a"]]) == [(3, 9)]


def test_a_loop_stays_with_its_directive():
    body = f"!$omp do\ndo c = 1, 2\n{RUN}end do\n"
    assert sizes(body, body, body) == [(3, 10)]


def test_nothing_is_taken_from_inside_a_where():
    inner = "v = v*w\nw = w - v\nv = v/w\nw = -v*v\nv = w + w\nw = v**2\n"
    bodies = [f"where (v {test} w)\n{inner}end where\n" for test in ["<", ">", "<=", ">=", "=="]]
    assert sizes(*bodies, declared="real :: v(3), w(3)\n") == []


def test_tracing_calls_stay_in_their_routines():
    body = f"if (c > 0) call hook(1)\n{RUN}if (c > 0) call hook(2)\nreturn\n"
    assert sizes(body, body, body) == [(3, 10)]


def test_initialisations_and_lists_are_no_clones():
    assert sizes(*["a = 0\nb = 0\nx = 1.0\nt = a\nc = -1\ni = b\n"] * 20) == []
    assert sizes("call add(1)\n" * 200) == []


def test_periodic_code_gives_its_period():
    assert sizes(RUN * 60) == [(60, 10)]


def test_the_least_size_counts():
    project = project_of(RUN, RUN, RUN)
    assert len(project.clones(min_statements=10)) == 1
    assert project.clones(min_statements=11) == []
    assert project.clones() == project.clones(3)
    with pytest.raises(fortflow.InputError):
        project.clones(min_statements=0)


def test_deep_nesting():
    body = "if (a > b) then\na = a - b\n" * 1200 + "end if\n" * 1200
    assert sizes(body, body) == [(2, 3600)]


def test_workers_and_the_cache_give_the_same_groups():
    for name in "pqr":
        Path(f"{name}.f90").write_text(module(name, [RUN]) + "! filling\n" * 30_000)

    def places(**options):
        project = fortflow.Project(".", config=False, **options)
        found = [[(r.file, r.first) for r in group.regions] for group in project.clones()]
        return found, project.counts.get("parse", 0)

    expected, _ = places(jobs=1, cache=False)
    assert len(expected[0]) == 3
    with ThreadPoolExecutor(2) as executor:
        assert places(executor=executor, cache=False)[0] == expected
    assert places(jobs=2)[0] == expected
    assert places() == (expected, 0)
    Path("r.f90").write_text(module("r", ["a = 1\n"]))
    assert places()[0] == []


def test_copies_in_different_modules_are_not_folded():
    Path("m.f90").write_text("".join(module(name, [RUN]) for name in "pqr"))
    change = fortflow.fold(fortflow.Project("m.f90", cache=False, config=False).clones())
    assert not change
    assert [refusal.code for refusal in change.refusals] == ["clones-apart"]


def test_each_module_gets_its_own_routine():
    Path("m.f90").write_text(module("p", [RUN] * 3) + module("q", [RUN] * 3) + module("r", [RUN]))
    project = fortflow.Project("m.f90", cache=False, config=False)
    folded = project.apply(fortflow.fold(project.clones()[0], name="mix"))
    assert (len(folded.calls("mix")), folded.refusals) == (6, [])
    assert len(folded.routines) == 7 + 2


def test_fold_checks_what_it_is_given():
    first, second = project_of(RUN, RUN, RUN), project_of(RUN, RUN, RUN)
    assert not fortflow.fold([])
    with pytest.raises(TypeError):
        fortflow.fold(first.routines)
    with pytest.raises(fortflow.InputError, match="snapshots"):
        fortflow.fold(first.clones() + second.clones())
    with pytest.raises(fortflow.InputError, match="one group"):
        fortflow.fold(first.clones() + second.clones(), name="mix")


def test_one_copy_can_be_outlined():
    project = project_of(RUN, RUN, RUN)
    change = fortflow.outline(project.clones()[0].regions[1], "mix")
    assert [call.caller.name for call in project.apply(change).calls("mix")] == ["s1"]
