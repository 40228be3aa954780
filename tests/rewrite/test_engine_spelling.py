"""A statement is copied as it was written, or refused."""

import pytest
from engine_files import File, refusal

from fortflow.edit import rows
from fortflow.edit.sheet import sheet_of
from fortflow.edit.spelling import between


def part(file: File, text: str, index: int = 0) -> str:
    start = file.lines[index].text.index(text)
    return file.spelling(index).slice(start, start + len(text))


def copied(source: File, name: str, replacements=()) -> str:
    target = File("", name)
    row = source.spelling().row(replacements)
    return target.edited(target.writer.after_line(name, 0, [row], 0))


def test_fixed_form_keeps_its_blanks():
    file = File("      CALL F( A( I, J ),\n     $        B + 1 )\n", "a.f")
    assert part(file, "A(I,J)") == "A( I, J )"
    assert part(file, "A(I,J),B") == "A( I, J ), B"
    assert file.spelling().slice(0, 17, [(8, 9, "K+1")]) == "CALL F( A( K+1, J ), B + 1 )"


def test_a_hollerith_constant_stays_one():
    file = File("      CALL F(6HIT'S!;, 2H  )  ! why\n", "a.f")
    assert not file.spelling().has_macro
    assert part(file, "'IT''S!;'") == "6HIT'S!;"
    assert copied(file, "b.f90") == "CALL F(6HIT'S!;, 2H  )  ! why\n"


def test_a_short_line_pads_a_fixed_form_string():
    file = File("      S = 'A\n     &B'\n", "a.f")
    assert part(file, file.lines[0].text) == "S = 'A" + " " * 60 + "B'"


def test_breaks_and_comments_survive():
    text = "call f(a, & ! one\n! two\n       b)  ! three\n"
    assert copied(File(text), "b.f90") == text
    assert [row.text for row in File(text).spelling().comments()] == ["! one", "! two", "! three"]


def test_comments_inside_a_replaced_span_move_above():
    file = File("call f(a, & ! one\n! two\n       b) ! three\n")
    assert copied(file, "b.f90", [(7, 11, "c")]) == "! one\n! two\ncall f(c) ! three\n"


def test_a_token_that_was_split_is_joined():
    assert copied(File("call fo& ! why\n  &o(1)\n"), "b.f90") == "! why\ncall foo(1)\n"


def test_quotes_that_a_continuation_may_join_are_not_laid_out_anew():
    assert refusal(File("7 format('don'&\n  't')\n").spelling) == "edit-unusual-layout"
    assert copied(File("s = 'don'&\n  &'t'\n"), "b.f90") == "s = 'don''t'\n"


def test_macros_keep_their_names():
    file = File("#define N (1 + 2)\n#define TWICE(x) 2*x\ny = N * TWICE(a) + b\n", "a.F90")
    assert file.spelling().has_macro
    assert part(file, "(1 + 2)") == "N"
    assert part(file, "2*a + b") == "TWICE(a) + b"
    assert refusal(lambda: part(file, "a")) == refusal(lambda: part(file, "(1")) == "edit-in-macro"


def test_an_empty_macro_is_kept_for_other_configurations():
    file = File("#define MORE\ncall f(a MORE)\n", "a.F90")
    assert copied(file, "b.F90") == "call f(a MORE)\n"


@pytest.mark.parametrize("index", [0, 1])
def test_a_macro_that_makes_two_statements_is_refused(index):
    file = File("#define BOTH a = 1; b = 2\nBOTH\n", "a.F90")
    assert refusal(lambda: file.spelling(index)) == "edit-in-macro"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.F90", "call f(a, &\n#ifdef X\n  b, &\n#endif\n  c)\n"),
        ("a.F90", "#ifdef X\nif (c) &\n#endif\ncall f(a)\n"),
        ("a.f90", "x = 1 &\n!$ + 2 &\n  + 3\n"),
        ("a.F", "      X = 1\n#ifdef X\n     & + 2\n#endif\n"),
    ],
)
def test_a_statement_with_a_conditional_part_is_refused(name, text):
    assert refusal(File(text, name).spelling) == "edit-conditional-part"


@pytest.mark.parametrize(
    "text",
    ["DO10I=1,N", "CALLF(X)", "TO TAL = 1", "X = 1 000", "L = A . EQ . B", "X = A * * 2", "REALX",
     "X = 1. 5", "X = 1.0 E 3", "S = A / / B", "L = . TRUE .", "L = A > = B"],
)  # fmt: skip
def test_text_that_needs_fixed_form_stays_out_of_free_form(text):
    file = File(f"      {text}\n", "a.f")
    assert refusal(lambda: copied(file, "b.f90")) == "edit-source-form"
    assert copied(file, "b.f") == f"      {text}\n"


@pytest.mark.parametrize(
    "text", ["GO TO 10", "DO 10 I = 1, N", "ELSE IF (A.EQ.B) THEN", "ENDDO", "REAL FUNCTION F( X )"]
)
def test_ordinary_fixed_form_goes_into_free_form(text):
    assert copied(File(f"      {text}\n", "a.f"), "b.f90") == text + "\n"


def test_the_lines_between_statements():
    file = File("a = 1\n  ! why\n\n#ifdef X\nb = 2\n#else\n#endif\nc = 3\n", "a.F90")
    found = between(file.source, file.name, 1, 8)
    assert [row.kind for row in found] == [rows.COMMENT, rows.BLANK] + [rows.CPP] * 4
    assert found[0].indent == 2
    branches = [sheet_of(file.source, file.name).branch_at(number) for number in range(3, 9)]
    assert [each and each.first for each in branches] == [None, 4, 4, 6, None, None]
    fixed = File("      END\n", "b.F")
    assert refusal(lambda: fixed.writer.before(fixed.lines[0], found)) == "edit-source-form"


def test_a_comment_never_becomes_conditional_code():
    file = File("C$ Author: nobody\n*  plain\n      END\n", "a.f")
    free = File("end\n")
    edits = free.writer.before(free.lines[0], between(file.source, file.name, 0, 3))
    assert free.edited(edits) == "! $ Author: nobody\n!  plain\nend\n"
