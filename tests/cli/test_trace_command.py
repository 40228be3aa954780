"""`fortflow trace`: its tree, its bounds, its JSON and its picture."""

from pathlib import Path

import pytest
from cli_running import ask, fortflow, in_a_copy_of_the_model, needs_dot  # noqa: F401

SETTINGS = """\
module settings
  type :: control
    real :: rate
  end type
  real :: scale = 2
contains
  subroutine init(c)
    type(control) :: c
    read *, c%rate
  end subroutine
end module
"""
MAIN = """\
program main
  use settings
  type(control) :: c
  call init(c)
  call report()
  x = scale*c%rate
  print *, x, '<b>"&'
end program
"""
BACK = "trace main.f90:7 x -p settings.f90"


@pytest.fixture(autouse=True)
def sources(in_a_copy_of_the_model):  # noqa: F811
    Path("settings.f90").write_text(SETTINGS)
    Path("main.f90").write_text(MAIN)
    copies = "".join(f"x{n + 1} = x{n}\n" for n in range(50))
    Path("long.f90").write_text(f"read *, x0\n{copies}end\n")


def test_the_tree_has_source_lines_origins_and_one_line_for_doubts():
    assert fortflow(BACK).out.splitlines() == [
        "main.f90:7: what x may come from",
        "main.f90:7 in main | print *, x, '<b>\"&'",
        "  6 | x = scale*c%rate",
        "    4, as c%rate | call init(c)",
        "      settings.f90:9 in init | read *, c%rate  [input]",
        "    settings.f90:5 in settings | real :: scale = 2  [constant]",
        "Folded: 1 step resting only on an unknown call, which --doubts shows.",
    ]
    unfolded = fortflow(f"{BACK} --doubts").out
    assert "5, as scale | call report()  [missing routine; by an unknown call]" in unfolded
    assert "Folded" not in unfolded


def test_forward_from_the_declaration_of_a_component():
    assert fortflow("trace settings.f90:3 RATE --forward -p main.f90").out.splitlines() == [
        "settings.f90:3: what control%rate may go to",
        "settings.f90:3 in settings | real :: rate",
        "  main.f90:6 in main | x = scale*c%rate",
        "    7 | print *, x, '<b>\"&'  [output]",
    ]


def test_json_has_every_step():
    answer = ask(BACK)
    assert (answer["forward"], answer["complete"]) == (False, True)
    steps = answer["steps"]
    assert [(e["file"], e["line"], e["routine"], e["name"], e["doubt"]) for e in steps] == [
        ("main.f90", 7, "main", "x", None),
        ("main.f90", 6, "main", "x", None),
        ("main.f90", 4, "main", "c%rate", None),
        ("settings.f90", 5, "settings", "scale", None),
        ("settings.f90", 9, "init", "c%rate", None),
        ("main.f90", 5, "main", "scale", "unknown call"),
    ]
    assert [each["parent"] for each in steps] == [None, 0, 1, 1, 2, 1]
    assert sorted(steps[1]["links"]) == [2, 3, 5]
    assert (steps[4]["end"], steps[4]["mention"]["column"]) == ("input", 13)
    assert len(ask("trace long.f90:51 x50")["steps"]) == 51


@pytest.mark.parametrize(("options", "steps"), [("", 20), ("--depth 30", 31), ("--all", 51)])
def test_the_tree_is_short_unless_it_is_widened(options, steps):
    out = fortflow(f"trace long.f90:51 x50 {options}").out
    assert out.count(" | ") == steps
    assert ("[input]" in out) == ("--all shows" not in out) == (steps == 51)


def test_json_says_where_a_depth_cut_it():
    answer = ask("trace long.f90:51 x50 --depth 2")
    assert [each["more"] for each in answer["steps"]] == [False, False, True]
    assert not answer["complete"]


def test_a_value_that_goes_nowhere():
    assert fortflow("trace long.f90:51 x50 --forward").out.endswith("Nothing reads it.\n")


@needs_dot
def test_the_picture_shows_the_text_as_text():
    assert fortflow(f"{BACK} -o x.svg") == (0, "", "")
    picture = Path("x.svg").read_text()
    assert "read *, c%rate" in picture
    assert "&lt;b&gt;" in picture


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trace main.f90:7 y", "main has no variable 'y'"),
        ("trace main.f90:3 c%rat -p settings.f90", "did you mean 'c%rate'?"),
        ("trace main.f90:7 x -o x.txt", "must end in .svg"),
        ("flow settings.f90:3 rate", "'rate' is only declared on this line; `trace` can start"),
        (
            "flow settings.f90:8 c",
            "from there; nearby, 'c' is on line 9",
        ),
    ],
)
def test_errors(arguments, message):
    result = fortflow(arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
