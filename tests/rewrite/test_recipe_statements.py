"""What a recipe can do with loops and statements."""

from pathlib import Path

import pytest
from engine_files import in_an_empty_folder, project_of, statement  # noqa: F401

import fortflow


def edited(body: str, edit, name: str = "a.f90") -> str:
    """`edit` gets a function that finds a statement by its text."""
    head, tail = "      subroutine s\n", "      end\n"
    project = project_of({name: head + body + tail})
    change = edit(lambda text: statement(project, text))
    project.apply(change).write()
    codes = "".join(refusal.code for refusal in change.refusals)
    return codes or Path(name).read_text().removeprefix(head).removesuffix(tail)


def test_loops():
    text = """subroutine s
        do i = 1, 2
          if (c) then
            do while (c)
              do concurrent (j = 1:2, k = 1:2)
              end do
            end do
          end if
          forall (j = 1:2)
          end forall
        end do
        do 10 m = 1, 2
        do 10 n = 1, 2
        10 x = 1
        end"""
    routine = project_of({"a.f90": text}).routine("s")
    first, second = routine.loops
    assert (first.variable, first.location.line, len(first.statements)) == ("i", 2, 10)
    assert [loop.variable for loop in first.loops + first.loops[0].loops] == [None, "j"]
    assert [each.text for each in second.statements] == [
        "do 10 m = 1, 2",
        "do 10 n = 1, 2",
        "x = 1",
    ]
    assert {first, second} == set(routine.loops)


def test_text_is_laid_out_in_the_files_form():
    text = """
        ! why
        !$acc kernels
#ifdef X
        if (a) then
          call f(a, &  ! first
                 b); y = 2
        end if
#endif
        include 'more.inc'
    """
    assert edited("      x = 1\n", lambda at: at("x = 1").insert_after(text), "a.F") == (
        "      x = 1\n"
        "      ! why\n"
        "!$acc kernels\n"
        "#ifdef X\n"
        "      if (a) then\n"
        "        call f(a,  ! first\n"
        "     &         b)\n"
        "        y = 2\n"
        "      end if\n"
        "#endif\n"
        "      include 'more.inc'\n"
    )


def test_cpp_lines_need_a_file_that_is_preprocessed():
    assert edited("x = 1\n", lambda at: at("x = 1").insert_after("#undef X")) == "edit-needs-cpp"


@pytest.mark.parametrize("text", ["x = 'open", "x = 1 + &", "x = \0"])
def test_text_must_be_whole_lines(text):
    with pytest.raises(fortflow.InputError):
        edited("x = 1\n", lambda at: at("x = 1").replace(text))


def test_text_inside_a_construct_is_indented():
    def edit(at):
        return at("do").insert_after("a = 1") + at("end do").insert_before("b = 2")

    assert edited("do\n   exit\nend do\n", edit) == "do\n   a = 1\n   exit\n   b = 2\nend do\n"


@pytest.mark.parametrize(
    ("new", "after"),
    [
        ("", "10  continue\n"),
        ("y = 2\nz = 3", "10  y = 2\n    z = 3\n"),
        ("!$omp atomic\ny = y + 1", "10  continue\n    !$omp atomic\n    y = y + 1\n"),
    ],
)
def test_a_label_is_kept(new, after):
    assert edited("10  x = 1\n", lambda at: at("x = 1").replace(new)) == after


def test_a_label_that_ends_a_loop_stays_at_its_end():
    def edit(at):
        return at("x = 1").replace("y = 2\nz = 3")

    assert edited("do 10 i = 1, 2\n10  x = 1\n", edit).endswith("z = 3\n10  continue\n")
    assert edited("do 10 i = 1, 2\nif (c) goto 10\n10  x = 1\n", edit) == "edit-label"


def test_a_deleted_format_takes_its_label_along():
    assert edited("10 format(a)\n", lambda at: at("format(a)").delete()) == ""


def test_text_beside_an_action_stays_under_its_condition():
    def edit(at):
        action = at("x = 1")
        return (
            action.insert_after("c = 3")
            + action.insert_before("b = 2")
            + at("if (c)").insert_before("a = 1")
        )

    assert (
        edited("if (c) x = 1\n", edit) == "a = 1\nif (c) then\n  b = 2\n  x = 1\n  c = 3\nend if\n"
    )


@pytest.mark.parametrize(
    ("body", "old", "new", "after"),
    [
        ("if (c) x = 1\n", "if (c)", "", "x = 1\n"),
        ("if (c) x = 1\n", "if (c)", "if (d)", "if (d) then\n  x = 1\nend if\n"),
        ("where (m) x = 1\n", "x = 1", "y = 2", "where (m)\n  y = 2\nend where\n"),
    ],
)
def test_replacing_a_guard_or_its_action(body, old, new, after):
    assert edited(body, lambda at: at(old).replace(new)) == after


def test_a_declaration_can_be_edited():
    project = project_of({"a.f90": "subroutine s(n)\n  real :: a(n)\nend\n"})
    declaration = project.routine("s").declaration("a")[0].statement
    assert "+  real :: b\n" in declaration.insert_after("real :: b").diff()
