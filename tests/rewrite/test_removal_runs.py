"""A routine goes with all its entries, or is refused with the place that still mentions it."""

import pytest
from localize_programs import LAYOUTS, Sources

import fortflow
from fortflow.cli.main import run

LIBRARY = """
    module lib
    integer :: k = 1
    public :: gone
    private :: helper, kept
    interface both
    module procedure gone
    end interface
    contains
    subroutine kept()
    end subroutine

    ! About gone.
    subroutine gone()
    call helper()
    end subroutine

    recursive subroutine helper()
    if (k > 1) call helper()
    end subroutine
    end module
    function outside()
    outside = 1
    end
"""
MAIN = """
    use lib, only: gone
    use lib, only: both, other => gone
    real :: outside, x
    external outside
    k = 5
    call show()
    end
    subroutine show()
    use lib, only: gone, k
    interface
    function outside()
    end function
    end interface
    print *, k
    end
"""


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().split("\n")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_entries_go_and_no_list_is_left_empty(tmp_path, gfortran, layout):
    sources = Sources(tmp_path, [LIBRARY, MAIN], layout)
    project = sources.project()
    change = fortflow.remove(project.routine(name) for name in ("gone", "helper", "outside"))
    assert change.refusals == []
    assert lines(sources.check(project, change)) == lines("""
        real :: x
        k = 5
        call show()
        end
        subroutine show()
        use lib, only: k
        print *, k
        end
    """)
    assert lines(sources.paths[0].read_text()) == lines("""
        module lib
        integer :: k = 1
        private :: kept
        contains
        subroutine kept()
        end subroutine

        end module
    """)


@pytest.mark.parametrize(
    "body",
    [
        "use lib\ncall gone()",
        "use lib, only: other => gone\ncall other()",
        "use lib, only: both\ncall both()",
        "use lib\ncall apply(gone)",
        "use lib\nprocedure(gone), pointer :: p",
        "use lib\ntype t\ncontains\nprocedure, nopass :: gone\nend type",
        "use lib\n!$acc routine(gone) seq",
        "use lib\n!$ call gone()",
        "use lib\n#ifdef A\ncall gone()\n#endif",
        "#ifdef A\nuse lib\n#endif\ncall gone()",
        "use lib\ncall apply( &\n#ifdef A\ngone &\n#else\nother &\n#endif\n)",
        "use lib\n#ifndef A\nreal gone\n#endif\ncall apply(gone)",
        "#define GO call gone()",
        "block\nuse lib\ncall gone()\nend block",
        "use lib\nk = 0\ninclude 'absent.h'",
        "use lib\ncontains\ninclude 'absent.h'",
    ],
)
def test_a_mention_keeps_a_routine_and_what_it_calls(tmp_path, body):
    project = Sources(tmp_path, [LIBRARY, f"subroutine s()\n{body}\nend"], suffix=".F90").project()
    change = fortflow.remove([project.routine("gone"), project.routine("helper")])
    assert [each.code for each in change.refusals] == ["remove-mentioned"] * 2
    assert "file1.F90:" in change.refusals[0].reason
    assert not change


def test_another_thing_of_the_same_name_is_no_mention(tmp_path):
    main = "integer gone, outside\ngone = 1\noutside = 2\nend"
    project = Sources(tmp_path, [LIBRARY, main]).project()
    change = fortflow.remove([project.routine("gone"), project.routine("outside")])
    assert change.refusals == [] and len(change.files) == 1


def test_an_entry_in_a_context_file_is_a_mention(tmp_path):
    library, main = Sources(tmp_path, [LIBRARY, MAIN]).paths
    project = fortflow.Project(library, context=main, config=False, cache=False)
    assert [x.code for x in fortflow.remove(project.routine("gone")).refusals] == [
        "remove-mentioned"
    ]


@pytest.mark.parametrize("text", ["subroutine f() bind(c)\nend", "subroutine f()\nentry g\nend"])
def test_other_names_for_it(tmp_path, text):
    change = fortflow.remove(Sources(tmp_path, [text]).project().routine("f"))
    assert [each.code for each in change.refusals] == ["remove-mentioned"]


def test_inline_and_remove_in_one_command(tmp_path, gfortran, capfd):
    library = "module lib\ncontains\nsubroutine f(k)\nk = k + 1\nend subroutine\nend module"
    sources = Sources(tmp_path, [library, "use lib, only: f\nk = 1\ncall f(k)\nprint *, k\nend"])
    before = sources.outputs()
    assert run(["inline", str(tmp_path), "--callee=f", "--remove", "--write", "--no-cache"]) == 0
    assert "1 routine removed" in capfd.readouterr().err
    assert sources.outputs() == before
    assert lines(sources.paths[0].read_text()) == ["module lib", "end module"]
    assert "use" not in sources.paths[1].read_text()


def test_the_localize_command_twice(tmp_path, gfortran):
    sources = Sources(tmp_path, [LIBRARY, "use lib\ncall gone()\nend"])
    command = ["localize", str(sources.paths[1]), "-p", str(tmp_path), "--callee=gone"]
    assert run([*command, "--write", "--no-cache"]) == 0
    once = sources.paths[1].read_text()
    assert run([*command, "--write", "--no-cache"]) == 0
    assert sources.paths[1].read_text() == once and sources.outputs() == [b""]


def test_a_file_may_be_left_empty(tmp_path):
    path = tmp_path / "f.f90"
    path.write_text("! About f.\nsubroutine f()\nend")
    project = fortflow.Project(path, config=False, cache=False)
    project.apply(fortflow.remove(project.routine("f"))).write()
    assert path.read_text() == ""
