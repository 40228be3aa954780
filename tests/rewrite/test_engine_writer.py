"""New code follows its file, and every other byte stays."""

from itertools import product

import pytest
from engine_files import File, refusal

from fortflow.edit.edits import BadEdits
from fortflow.edit.rows import code
from fortflow.source.lines import OPENMP

LONG = "call f(" + ", ".join(f"argument{n}" for n in range(10)) + ")"


def replaced(text: str, new: str = "y = 2", name: str = "a.f90", index: int = 0) -> str:
    file = File(text, name)
    return file.edited(file.writer.replace(file.lines[index], [code(new)]))


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.f90", "  x = 1\r\nend\r\n", "  y = 2\r\nend\r\n"),
        ("a.f90", "\ufeffx = 1\nend\n", "\ufeffy = 2\nend\n"),
        ("a.f90", "  x = 1 ! caf\udce9\n", "  ! caf\udce9\n  y = 2\n"),
        ("a.f90", "  x = 1", "  y = 2"),
        ("a.f90", "x = 1\n\x1a", "y = 2\n\x1a"),
        ("a.f90", "\tx = 1\n", "\ty = 2\n"),
        ("a.f90", "10  x = &\n  1\n", "    y = 2\n"),
        ("a.f90", "  !$ x = 1\n", "  !$ y = 2\n"),
        ("a.f90", "!$  x = 1\n", "!$  y = 2\n"),
        ("a.f", "\tx = 1\n\t1 + 3\n", "\ty = 2\n"),
        ("a.f", "c$       x = 1\n", "c$       y = 2\n"),
        ("a.f", "      x = 1".ljust(72) + "SEQ00010\n", "      y = 2\n"),
    ],
)
def test_replacing(name, before, after):
    assert replaced(before, name=name) == after


def test_inserting_after_a_last_line_without_an_end():
    file = File("x = 1")
    line = file.lines[0]
    edits = file.writer.after(line, [code("z = 3")]), file.writer.replace(line, [code("y = 2")])
    assert file.edited(*edits) == "y = 2\nz = 3"


def test_text_after_one_statement_precedes_text_before_the_next():
    file = File("a = 1\n10 b = 2\n")
    second = file.writer.before(file.lines[1], [code("d = 4", -3)])
    first = file.writer.after(file.lines[0], [code("c = 3")])
    assert file.edited(second, first) == "a = 1\nc = 3\nd = 4\n10 b = 2\n"


@pytest.mark.parametrize("name", ["a.f90", "a.f"])
@pytest.mark.parametrize("separator", [";", " ; "])
def test_any_edits_to_statements_that_share_a_line(name, separator):
    file = File("        " + separator.join(["a=0", "b=0", "c=0"]) + "\n", name)
    writer = file.writer
    for actions in product(["keep", "replace", "delete", "surround", "change"], repeat=3):
        edits, expected = [], []
        for line, action in zip(file.lines, actions, strict=True):
            own = line.text[0]
            if action == "replace":
                edits.append(writer.replace(line, [code(f"{own}=1")]))
            elif action == "delete":
                edits.append(writer.delete(line))
            elif action == "surround":
                edits += [writer.after(line, [code("y=1")]), writer.before(line, [code("x=1")])]
            elif action == "change":
                edits.append(writer.change(line, [(2, 3, "1")]))
            expected += {
                "keep": [f"{own}=0"],
                "delete": [],
                "surround": ["x=1", f"{own}=0", "y=1"],
            }.get(action, [f"{own}=1"])
        text = file.edited(*reversed(edits))
        assert [line.text for line in File(text, name).lines] == expected
        assert all(len(line) - len(line.lstrip()) == 8 for line in text.splitlines())


def test_parting_a_line_never_shifts_sequence_numbers_into_code():
    text = "      a = 1; b = 2".ljust(72) + "SEQ00010\n"
    assert refusal(lambda: replaced(text, name="a.f")) == "edit-unusual-layout"


@pytest.mark.parametrize(("longest", "limit"), [(40, 80), (81, 100), (120, 120), (200, 132)])
def test_the_evident_line_length(longest, limit):
    text = replaced("x = 1\n" + "y = " + "1" * (longest - 4) + "\n", "z = '" + "z" * 300 + "'")
    assert len(text.split("\n")[1]) == limit


def test_aligned_ampersands_and_marks_are_followed():
    aligned = "a = 1 +".ljust(72) + "&\n  & 2\n"
    assert replaced("x = 1\n" + aligned * 2, LONG).split("\n")[:2] == [
        "call f(argument0, argument1, argument2, argument3, argument4,".ljust(72) + "&",
        "  & argument5, argument6, argument7, argument8, argument9)",
    ]


def test_the_fixed_form_mark_is_followed():
    assert replaced("      x = 1 +\n     $  2\n", LONG, "a.f") == (
        "      call f(argument0, argument1, argument2, argument3, argument4,\n"
        "     $    argument5, argument6, argument7, argument8, argument9)\n"
    )


def test_keyword_case_and_step():
    upper = File("DO i = 1, 2\n   CALL f\nEND DO\n").writer
    title = File("If (a) Then\n  Call f\nEnd If\n").writer
    assert (upper.word("end if"), upper.step) == ("END IF", 3)
    assert (title.word("end if"), title.step) == ("End If", 2)


def test_a_directive_goes_where_the_file_has_them():
    file = File("!$OMP BARRIER\n    x = 1\n")
    edits = file.writer.after(file.lines[0], [code("flush", flags=OPENMP), code("y = 2")])
    assert file.edited(edits) == "!$OMP BARRIER\n!$OMP flush\n    y = 2\n    x = 1\n"


def test_a_macro_call_is_not_broken():
    call = "PAIR(first_argument, second_argument)"
    text = replaced("#define PAIR(a, b) a+b\nx = 1\n", f"{'y' * 50} = {call}", "a.F90")
    assert call in text


def test_a_change_touches_only_its_line():
    text = "call f(a,    &  ! one\n  ! two\n       b,    &\n       c)\n"
    assert File(text).changed("b", "bbb") == text.replace("b,  ", "bbb,")


def test_a_change_keeps_sequence_numbers_in_place():
    file = File("      call f(long)".ljust(72) + "SEQ00010\n", "a.f")
    assert file.changed("long", "x") == "      call f(x)".ljust(72) + "SEQ00010\n"
    assert File(file.changed("long", LONG[5:]), "a.f").lines[0].text.endswith("argument9))")


@pytest.mark.parametrize(
    ("old", "after"),
    [
        ("b, ", "use m, only: a, &\n  c\nend\n"),
        (", c", "use m, only: a, &\n  b\nend\n"),
        (", b, c", "use m, only: a\nend\n"),
    ],
)
def test_a_line_that_loses_all_its_code_goes(old, after):
    assert File("use m, only: a, &\n  b, &\n  c\nend\n").changed(old, "") == after


def test_appending_to_a_directive():
    clause = " private(" + ", ".join(f"variable{n}" for n in range(6)) + ")"
    assert File("c$omp parallel do\n", "a.f").changed("", clause) == (
        "c$omp parallel do private(variable0, variable1, variable2, variable3,\n"
        "c$omp& variable4, variable5)\n"
    )


def test_a_change_beside_a_conditional_part():
    text = "!$omp parallel &\n#ifdef X\n!$omp shared(a) &\n#endif\n!$omp private(b)\n"
    assert File(text, "a.F90").changed("", " if(c)") == text[:-1] + " if(c)\n"
    assert refusal(lambda: File(text, "a.F90").changed("l p", "")) == "edit-conditional-part"
    variants = "!$omp parallel &\n#ifdef X\n!$omp shared(a)\n#else\n!$omp private(a)\n#endif\n"
    assert refusal(lambda: File(variants, "a.F90").changed("", " if(c)")) == "edit-conditional-part"


def test_includes_and_macros_are_not_edited():
    included = File("include 'a.inc'\n", header="x = 1\n")
    assert refusal(lambda: included.writer.delete(included.lines[0])) == "edit-in-include"
    assert refusal(lambda: replaced("#define SET x = 1\nSET\n", name="a.F90")) == "edit-in-macro"


def test_overlapping_edits_are_an_error():
    file = File("x = 1\n")
    with pytest.raises(BadEdits):
        file.edited(file.writer.delete(file.lines[0]), file.writer.delete(file.lines[0]))
