"""Files that were not named add caution to rewrites and fixes, and nothing else."""

import json
import subprocess
from pathlib import Path

import pytest

import fortflow

LIB = """\
module lib
contains
  subroutine clip(x, top)
    real, intent(inout) :: x
    real :: top
    if (top < 0) top = 0
    x = min(x, top)
  end subroutine
end module
"""
MAIN = "program p\n  use lib\n  real :: x = 2\n  call clip(x, 1.0)\n  print *, x\nend\n"
FAIR = MAIN.replace("x = 2", "x = 2, y = 1").replace("1.0", "y")
EXTERNAL = "".join(LIB.splitlines(True)[2:-1])
LOOP = """\
subroutine fill(a)
  use noise
  real, intent(out) :: a(40000)
  integer :: i
  do i = 1, 40000
    a(i) = draw(2.0)
  end do
end
"""
NOISE = """\
module noise
  integer :: seed = 1
contains
  real function draw(x)
    real, intent(in) :: x
    draw = x*seed
  end function
end module
"""
RANDOM = NOISE.replace("    draw =", "    seed = mod(seed*75, 65537)\n    draw =")
NOT_DEFINABLE = ["intent-actual-not-definable"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def refusals(*paths, **options):
    """Those of the fixes. Where there are none, the files must have been fixed."""
    project = fortflow.Project(*paths, **options)
    fixed = project.fix()
    assert not project.warnings + project.failed_files + fixed.warnings + fixed.failed_files
    assert fixed.refusals or fixed.changed_files
    assert set(fixed.changed_files) <= set(project.files)
    return [each.code for each in fixed.refusals]


def is_marked(path):
    return bool(fortflow.parallelize(fortflow.Project(path)))


CALLERS = {
    "plain": {"app/main.f90": MAIN},
    "renamed on the way": {
        "mid.f90": "module mid\n  use lib, only: trim_to => clip\nend\n",
        "main.f90": MAIN.replace("lib", "mid").replace("clip", "trim_to"),
    },
    "generic": {
        "mid.f90": "module mid\n use lib\n interface cut\n  procedure clip\n end interface\nend\n",
        "main.f90": MAIN.replace("lib", "mid").replace("clip", "cut"),
    },
    "in an include": {
        "main.f90": MAIN.replace("call clip(x, 1.0)", "include 'inc/call.h'"),
        "inc/call.h": "CALL CLIP(X, 1.0)\n",
    },
    "pasted": {"main.F90": "#define J(a,b) a/**/b\n" + MAIN.replace("clip", "J(cl,ip)")},
    "split": {"main.f90": MAIN.replace("clip", "cl&\n  ! comment\n  &ip")},
    "split in fixed form": {
        "main.f": "      USE LIB\n"
        + "      CALL C L".ljust(72)
        + "00000020\nC     comment\n     1IP(X, 1.0)\n      END\n"
    },
    "includes the library": {"main.f90": "include 'lib.f90'\n" + MAIN},
    "beside an old copy": {"main.f90": MAIN, "lib_old.f90": LIB},
}


@pytest.mark.parametrize("name", CALLERS)
def test_a_found_caller_counts(name):
    write({"lib.f90": LIB, **CALLERS[name]})
    assert refusals("lib.f90") == NOT_DEFINABLE
    assert refusals("lib.f90", config=False) == []


def test_the_fixed_library_still_serves_a_found_caller(gfortran):
    write({"lib.f90": LIB, "main.f90": FAIR})

    def output():
        subprocess.run([gfortran, "-foffload=disable", "lib.f90", "main.f90"], check=True)
        return subprocess.run(["./a.out"], check=True, capture_output=True).stdout

    before = output()
    fortflow.Project("lib.f90").fix().write()
    assert "intent(inout) :: top" in Path("lib.f90").read_text()
    assert (output(), Path("main.f90").read_text()) == (before, FAIR)


def test_a_found_caller_of_an_external_counts():
    write({"clip.f90": EXTERNAL, "main.f90": MAIN.replace("  use lib\n", "")})
    assert refusals("clip.f90") == NOT_DEFINABLE
    project = fortflow.Project("clip.f90")
    assert [r.code for r in fortflow.remove(project.routine("clip")).refusals] == [
        "remove-mentioned"
    ]


STRANGERS = {
    "a copy of the tree": {"out/lib.f90": LIB, "out/main.f90": MAIN},
    "one file with its own module": {"all.f90": LIB + MAIN},
    "another routine of that name": {"other.f90": EXTERNAL + MAIN.replace("  use lib\n", "")},
    "a broken file": {"bad.F90": "#error no\n#if\nsubroutine clip\n"},
    "hidden": {".attic/main.f90": MAIN},
    "excluded": {"attic/main.f90": MAIN, "fortflow.toml": 'exclude = ["attic"]'},
    "not among the sources": {"main.f90": MAIN, "fortflow.toml": 'sources = ["lib.f90"]'},
}


@pytest.mark.parametrize("name", STRANGERS)
def test_a_file_that_cannot_be_a_caller_does_not(name):
    write({"lib.f90": LIB, **STRANGERS[name]})
    assert refusals("lib.f90") == []


def test_another_program_is_no_caller_of_a_program():
    own, other = (text.replace("  use lib\n", "") for text in (FAIR, MAIN))
    write({"one.f90": own + EXTERNAL, "two.f90": other})
    assert refusals("one.f90") == []


def test_a_broken_file_that_may_be_a_caller_refuses_the_fix_in_silence():
    write({"lib.f90": LIB, "main.F90": MAIN + "#if\n"})
    assert refusals("lib.f90") == ["intent-must-match"]


def test_the_database_says_which_files_are_the_project():
    def listing(*files):
        entries = [
            {"directory": str(Path.cwd()), "file": f, "command": f"gfortran -c {f}"} for f in files
        ]
        write({"compile_commands.json": json.dumps(entries)})

    write({"lib.f90": LIB, "main.f90": MAIN, "fair.f90": FAIR})
    listing("lib.f90", "fair.f90")
    assert refusals("lib.f90") == []
    listing("lib.f90", "main.f90")
    assert refusals("lib.f90") == NOT_DEFINABLE


def test_the_repository_is_that_of_the_named_file(monkeypatch):
    write({"a/.git/HEAD": "", "a/src/lib.f90": LIB, "b/.git/HEAD": "", "b/main.f90": MAIN})
    monkeypatch.chdir("b")
    assert refusals("../a/src/lib.f90") == []
    write({"../a/app/main.f90": MAIN})
    assert refusals("../a/src/lib.f90") == NOT_DEFINABLE


def test_a_home_folder_is_no_project(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    write({".git/HEAD": "", "lib.f90": LIB, "elsewhere/main.f90": MAIN})
    assert refusals("lib.f90") == []
    write({"main.f90": MAIN})
    assert refusals("lib.f90") == NOT_DEFINABLE


def test_a_missing_module_is_used_unless_it_is_in_doubt():
    write({"src/fill.f90": LOOP})
    assert not is_marked("src/fill.f90")
    write({"a/noise.f90": NOISE, "copy/noise.f90": NOISE})
    assert is_marked("src/fill.f90")
    write({"b/noise.f90": RANDOM})
    assert not is_marked("src/fill.f90")


def test_a_found_module_displaces_no_given_one():
    write({"src/fill.f90": LOOP, "src/noise.f90": NOISE, "lib/noise.f90": RANDOM})
    assert not fortflow.parallelize(fortflow.Project("src/fill.f90", context="lib"))


def test_a_found_file_gives_no_body_for_an_external():
    write({"main.f90": FAIR.replace("  use lib\n", ""), "clip.f90": EXTERNAL})
    change = fortflow.inline(fortflow.Project("main.f90").calls("clip"))
    assert [each.code for each in change.refusals] == ["inline-no-body"]


def test_a_snapshot_keeps_the_rest_and_questions_never_see_it():
    write({"lib.f90": LIB, "main.f90": FAIR.replace("  print", "  call clip(y, x)\n  print")})
    project = fortflow.Project("main.f90")
    for _ in range(2):
        project = project.apply(fortflow.inline(project.calls("clip")[0]))
    assert (project.calls("clip"), project.refusals) == ([], [])
    assert project.analyze().unresolved_modules == ["lib"]


@pytest.mark.parametrize(
    ("fragment", "includer"),
    [
        ("integer :: n\n", "include 'part.f90'\nn = 1\nprint *, n\nend\n"),
        (
            "subroutine s\n real :: k\n n = 2\nend subroutine\n",
            "call s\ncontains\ninclude 'part.f90'\nend\n",
        ),
    ],
)
def test_a_fragment_is_not_fixed_on_its_own(fragment, includer):
    write({"part.f90": fragment, "main.f90": includer})
    assert set(refusals("part.f90")) == {"edit-in-include"}


def test_only_what_may_matter_is_parsed():
    others = {f"m{n}.f90": f"module m{n}\n  use lib\nend\n" for n in range(20)}
    write({"lib.f90": LIB, "main.f90": MAIN, **others})
    project = fortflow.Project("lib.f90", cache=False)
    assert project.check()
    assert project.counts["parse"] == 1
    assert project.fix().refusals
    assert project.counts["parse"] <= 3


def test_all_users_are_found_but_those_of_another_copy():
    block = "subroutine {}\n  common /state/ n\nend\n"
    write({"lib.f90": LIB + block.format("own"), "other/lib.f90": LIB, "other/main.f90": MAIN})
    write({"mid.f90": "module mid\n  use lib\nend\n", "top.f90": "use mid\nend\n"})
    write({"block.f90": block.format("sharer"), "apart.f90": "subroutine apart\nend\n"})
    files = fortflow.Project("lib.f90")._program.whole.all_files()
    assert sorted(files) == ["block.f90", "lib.f90", "mid.f90", "top.f90"]


def test_a_name_is_not_made_public_if_it_would_clash_in_a_found_file():
    counter = (
        "module counter\n private\n public :: tick\n integer :: total = 0\ncontains\n"
        " subroutine tick()\n  total = total + 1\n end subroutine\nend\n"
        "subroutine once()\n use counter\n call tick()\nend\n"
    )
    write({"lib.f90": counter, "mid.f90": "module mid\n use counter\nend\n"})
    assert fortflow.inline(fortflow.Project("lib.f90").calls("tick"))
    write({"main.f90": "use mid\ninteger :: total\nend\n"})
    change = fortflow.inline(fortflow.Project("lib.f90").calls("tick"))
    assert [each.code for each in change.refusals] == ["private-name"]


MOVE = "subroutine move(a, b, n)\nreal a(n), b(n)\ndo i = 1, n\na(i) = b(i)/3\nend do\nend\n"
THROUGH = "subroutine through(p, q)\nreal p(*), q(*)\ncall move(p, q, 50)\nend\n"
UPWARD = "use ieee_arithmetic\ncall ieee_set_rounding_mode(ieee_up)\n"


@pytest.mark.parametrize(
    ("main", "marked"),
    [
        ("real x(100)\ncall move(x(2), x, 50)", False),
        ("real x(100)\ncall move(x(51), x, 50)", True),
        ("real x(100)\ncall through(x(2), x)", False),
        ("real x(100), y(100)\ncall through(y, x)", True),
        (UPWARD + "call work", False),
    ],
)
def test_callers_in_found_files_bear_on_a_loop(main, marked):
    work = "subroutine work\nreal x(50), y(50)\ncall move(x, y, 50)\nend\n"
    write({"move.f90": MOVE, "mid.f90": THROUGH, "work.f90": work, "main.f90": f"{main}\nend\n"})
    assert is_marked("move.f90") == marked
