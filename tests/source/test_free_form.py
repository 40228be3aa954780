import pytest
from source_reading import flagged, read, texts

from fortflow.source.lines import OPENACC, OPENMP, SENTINEL


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("  X = a  +  B  ! it's a comment &\n\n! more\ny = 2", ["X = a  +  B", "y = 2"]),
        ("a = 1; b = 2 ;; c = ';' ;\n", ["a = 1", "b = 2", "c = ';'"]),
        ("a = 1 +   &\n    2\n", ["a = 1 + 2"]),
        ("a = 1 + & ! why\n\n  ! don't\n  & 2\n", ["a = 1 + 2"]),
        ("ca&\n  &ll f\n", ["call f"]),
        ("call&\nf\n", ["call f"]),
        ("s = 'a !b &\n  ! comment\n  & c'\n", ["s = 'a !b  c'"]),
        ("s = 'a &\n     b'\n", ["s = 'a b'"]),
        ("s = 'it'&\n&'s'\n", ["s = 'it''s'"]),
        ("s = 'a & ! b' // \"'\" ! c\n", ["s = 'a & ! b' // \"'\""]),
        ("s = 'a\\' ! b\n", ["s = 'a\\'"]),
        ("s = 'open  \nb = 1\n", ["s = 'open", "b = 1"]),
        ("a = 1 &\n &\nb = 2\n", ["a = 1", "b = 2"]),
        ("a = 1; &\n b = 2\n", ["a = 1", "b = 2"]),
        ("call f(&10)\n", ["call f(&10)"]),
        ("& a = 1\n", ["& a = 1"]),
        ("a = 1 &", ["a = 1"]),
        ("\ta\t=\t'\t'\t&\t\n\t// b\n", ["a = '\t' // b"]),
        ("c2h6 = x2h + 1\nreal*8 hx\n", ["c2h6 = x2h + 1", "real*8 hx"]),
        ("1 format(5hit's!, i2) ! c\nx = 1\n", ["format('it''s!', i2)", "x = 1"]),
        ("1 format(6hab &\n &c;d)\n", ["format('ab c;d')"]),
        ("data i/4hab!c/\n", ["data i/'ab!c'/"]),
    ],
)
def test_statements(source, expected):
    assert texts(source, "a.f90") == expected


def test_labels():
    lines = read("10 a = 1; 020 b = 2\n30 &\n continue\n40\n", "a.f90").lines
    assert [(line.label, line.text) for line in lines] == [
        (10, "a = 1"),
        (20, "b = 2"),
        (30, "continue"),
        (40, "continue"),
    ]


def test_lines_spanned():
    source = read("! c\na = &\n\n 1; b = &\n 2\n! c\n", "a.f90")
    assert [(line.file, line.first, line.last) for line in source.lines] == [
        ("a.f90", 2, 4),
        ("a.f90", 4, 5),
    ]
    assert source.line_count == 6


def test_line_length_is_unlimited_unless_given():
    text = "a = " + "1" * 200
    assert texts(text) == [text]
    assert texts(text, line_length=6) == ["a = 11"]


def test_directives():
    source = """
        !$OMP PARALLEL  DO &  ! why
        ! comment
        !$omp& private(a, &
        !$omp  b)
        do i = 1, n
        !$Acc loop gang
    """
    assert flagged(source) == [
        ("PARALLEL  DO private(a, b)", OPENMP),
        ("do i = 1, n", 0),
        ("loop gang", OPENACC),
    ]


def test_directive_within_a_statement_follows_it():
    assert texts("a = &\n!$omp barrier\n 1\nb = 2\n") == ["a = 1", "barrier", "b = 2"]


def test_unfinished_directive_ends_at_other_text():
    assert texts("!$omp do &\n!$acc loop &\na = 1\n") == ["do", "loop", "a = 1"]


def test_conditional_lines():
    source = "!$ a = &\n!$& 1\ncall f(a &\n  !$ , b &\n)\n!$ ! comment\nc = 1\n"
    assert flagged(source) == [("a = 1", SENTINEL), ("call f(a , b )", SENTINEL), ("c = 1", 0)]


@pytest.mark.parametrize(
    "comment", ["!$Id: a.f90 $", "!$$$", "!$", "!dir$ ivdep", "!GCC$ unroll 2", "!$ompx a", "!$&a"]
)
def test_other_sentinels_are_comments(comment):
    assert flagged(f"{comment}\na = 1 !$omp do\n") == [("a = 1", 0)]
