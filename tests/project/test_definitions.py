"""Names that are defined twice, by a stub, by a line of configuration, or not at all."""

import pytest
from project_runs import Run, notes, routine, write

CALLER = """
    module state
      integer :: shared
    end module
    subroutine caller(x, y)
      use state
      call library(x, y)
    end
"""
STUB = """
    subroutine library(a, b)
      real, intent(in) :: a
      real, intent(out) :: b
    end
"""


def test_a_routine_defined_twice_is_named_with_both_files_and_does_both() -> None:
    write({
        "a.f90": "subroutine library(a, b) bind(c)\na = 1\nend\n",
        "b.f90": "!\nsubroutine library(a, b) bind(c)\nb = 1\nend\n",
        "c.f90": CALLER,
    })  # fmt: skip
    run = Run(".").analyzed()
    message = "routine 'library' is also defined at a.f90:1; a call may reach either"
    assert notes(run.program.warnings) == [("b.f90", 2, message)]
    assert run.writes("caller") == {"x", "y"}
    assert run.effects("caller").must_writes == []


@pytest.mark.parametrize("user", ["b/user.f90", "./b/user.f90"])
def test_a_module_defined_twice_is_one_warning_and_the_nearest_is_used(user: str) -> None:
    module = "module m\ninteger :: {}\ncontains\nsubroutine s()\nend subroutine\nend module\n"
    write({
        "a/m.f90": module.format("i"),
        "b/m.f90": module.format("j"),
        "b/user.f90": "subroutine user()\nuse m\ni = 1\nj = 1\nend\n",
    })  # fmt: skip
    run = Run(user, context=["a", "b"]).analyzed()
    message = "module 'm' is also defined at a/m.f90:1; each USE takes the nearest"
    assert notes(run.program.warnings) == [("b/m.f90", 1, message)]
    assert run.writes("user") == {"j"}


def test_main_programs_may_share_a_name() -> None:
    text = "program p\ncontains\nsubroutine s()\nend subroutine\nend\nblock data\nend\n"
    write({"a.f90": text, "b.f90": text, "c.f90": "end\n", "d.f90": "end\n"})
    assert Run(".").analyzed().program.warnings == []


def test_a_main_program_does_not_stand_in_for_a_missing_routine() -> None:
    write({"a.f90": CALLER, "b.f90": "program library\nend\n"})
    assert Run(".").effects("caller").unknown_calls == ["library"]


def test_find() -> None:
    write({
        "a.f90": "module m\ncontains\nsubroutine s() bind(c)\nend subroutine\nend module\n",
        "b.f90": "subroutine s()\nentry e()\nend\n",
    })  # fmt: skip
    program = Run("b.f90", context=["a.f90"]).program
    assert program.find("s") == [("b.f90", "s"), ("a.f90", "m::s")]
    assert program.find("m::s") == [("a.f90", "m::s")]
    assert program.find("m") == program.find("x::s") == []
    assert program.find_module("m") == [("a.f90", "m")]
    assert (program.routine_names(), program.module_names()) == (["e", "s"], ["m"])
    assert program.flows("e") == program.flows("s")
    assert program.flows("c:s") == program.flows("m::s")
    assert program.flows("none") == []


def test_a_missing_routine_is_listed_and_may_do_anything() -> None:
    write({"a.f90": CALLER})
    run = Run("a.f90")
    assert run.program.analyze().missing_routines == [("library", 1, 1)]
    assert run.effects("caller").unknown_calls == ["library"]


def test_a_stub_describes_a_routine_and_is_not_reported_on() -> None:
    write({"fortflow.toml": 'stubs = ["stubs"]', "a.f90": CALLER, "stubs/library.f90": STUB})
    run = Run(".")
    totals = run.program.analyze()
    assert run.program.files == ["a.f90"]
    assert (totals.routines, totals.missing_routines) == (1, [])
    assert run.writes("caller") == {"y"}


def test_a_stub_describes_a_module() -> None:
    write({
        "fortflow.toml": 'stubs = ["hook.f90"]',
        "hook.f90": f"module hook\ncontains\n{STUB}\nend module\n",
        "a.f90": CALLER.replace("use state", "use hook"),
    })  # fmt: skip
    run = Run("a.f90")
    assert run.program.analyze().unresolved_modules == []
    assert run.writes("caller") == {"y"}


def test_a_real_definition_silently_beats_a_stub() -> None:
    write({
        "fortflow.toml": 'stubs = ["a_stub.f90"]',
        "a_stub.f90": STUB + "module state\nend module\n",
        "caller.f90": CALLER,
        "real.f90": "subroutine library(a, b)\nuse state\na = 1\nshared = 1\nend\n",
    })  # fmt: skip
    run = Run(".").analyzed()
    assert run.program.warnings == []
    assert run.writes("caller") == {"x", "shared"}


def test_a_stub_can_be_checked_by_naming_it() -> None:
    write({"fortflow.toml": 'stubs = ["s"]', "s/a.f90": routine("a")})
    assert Run("s/a.f90").program.files == ["s/a.f90"]


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ('library = "arguments"', {"x", "y"}, {"x", "y"}),
        ('LIBRARY = "reads-arguments"', {"x", "y"}, set()),
        ('"lib*" = "nothing"', set(), set()),
    ],
)
def test_externals(line: str, reads: set[str], writes: set[str]) -> None:
    write({"a.f90": CALLER})
    Run("a.f90").analyzed()  # what this caches must not hide the change
    write({"fortflow.toml": "[externals]\n" + line})
    run = Run("a.f90")
    assert run.program.analyze().missing_routines == []
    effects = run.effects("caller")
    assert (set(effects.reads), set(effects.writes), effects.unknown_calls) == (reads, writes, [])
