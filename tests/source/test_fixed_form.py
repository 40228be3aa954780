import pytest
from source_reading import flagged, read, texts

from fortflow.source.lines import FIXED, OPENACC, OPENMP, SENTINEL


def cards(*rows):
    return "".join(row + "\n" for row in rows)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["      DO 10 I = 1, N", "      CA LL FOO (A)"], ["DO10I=1,N", "CALLFOO(A)"]),
        (["C a", "c", "* 'b", "! c", "D     X=1", "  ! d", "         ! e", ""], []),
        (["      A = 1 ! c", "C comment", "", "     $ + 2", "     !+3"], ["A=1+2+3"]),
        (["      A = 1", "        ! comment", "     #2"], ["A=12"]),
        (["      A = 1", "     0B = 2"], ["A=1", "B=2"]),
        (["      A = 1", "     0", "     1END"], ["A=1", "END"]),
        (["      A = 1; B = 'x ; y'"], ["A=1", "B='x ; y'"]),
        (["      A = 1".ljust(71) + "2SEQ00010", " " * 72 + "SEQ00020", "     +3"], ["A=123"]),
        (["\tA =\t1", "\t1+ 2", "  \tB = 3"], ["A=1+2", "B=3"]),
        (["\tA = 1".ljust(66) + "2X"], ["A=12"]),
        (["      S = 'a", "     &b'"], ["S='a" + " " * 60 + "b'"]),
        (["      S = 'a".ljust(72, "x") + "SEQ", "     & b'"], ["S='a" + "x" * 60 + " b'"]),
        (["      A = 1".ljust(72) + "&", "     &+ 2"], ["A=1+2"]),
        (["      A = 1", "&+ 2"], ["A=1+2"]),
        (["\f      A = 1", "\f", "\fC comment"], ["A=1"]),
    ],
)
def test_statements(rows, expected):
    assert texts(cards(*rows), "a.f") == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("CALL F(6HA' !;B, 1H\", X)", "CALLF('A'' !;B','\"',X)"),
        ("DATA A, B /2HA , 3*1H//", "DATAA,B/'A ',3*'/'/"),
        ("DATA A /N*1HX/", "DATAA/N*'X'/"),
        ("I = 4HAB", "I='AB  '"),
        ("IF (I .EQ. 1Hx) J = 1 hy", "IF(I.EQ.'x')J='y'"),
        ("FORMAT(1H1,1X2HA)/1 2HABCDEF GHIJK1H')", "FORMAT('1',1X'A)'/'ABCDEF GHIJK','''')"),
        ("FORMAT(1HA'B')", "FORMAT('A','B')"),
        ("REAL*8 HX, H2", "REAL*8HX,H2"),
        ("CHARACTER*4 H", "CHARACTER*4H"),
        ("DO 10 H = 1, 2", "DO10H=1,2"),
        ("X = A1H + C2 H6", "X=A1H+C2H6"),
        ("S = '(1H!)'", "S='(1H!)'"),
    ],
)
def test_hollerith(written, expected):
    assert texts(cards("   10 " + written), "a.f") == [expected]


def test_hollerith_across_rows():
    assert texts(cards("      CALL F(".ljust(69) + "4HA", "     &B!C)"), "a.f") == ["CALLF('AB!C')"]
    assert texts(cards("      CALL F(1", "     &0", "     &H0123456789)"), "a.f") == [
        "CALLF('0123456789')"
    ]
    assert texts(cards("      CALL F(".ljust(67) + "5HA", "     &BC)"), "a.f") == ["CALLF('A  BC')"]


def test_labels():
    lines = read(cards("1 0 0 A = 1", "   20 CONTINUE", "3\tEND"), "a.f").lines
    assert [(line.label, line.flags) for line in lines] == [(100, FIXED), (20, FIXED), (3, FIXED)]


def test_last_line_is_not_a_following_comment():
    lines = read(cards("      A =", "C", "     & 1", "C", "      B = 2"), "a.f").lines
    assert [(line.first, line.last) for line in lines] == [(1, 3), (5, 5)]


def test_line_length():
    source = cards("      A = 1".ljust(100) + "2".ljust(32) + "3")
    assert texts(source, "a.f") == ["A=1"]
    assert texts(source, "a.f", line_length=132) == ["A=12"]
    assert texts(cards("      S='a", "     &b'"), "a.f", line_length=10**9) == ["S='ab'"]


@pytest.mark.parametrize(
    "suffix", ["f", "for", "ftn", "f77", "F", "FOR", "FTN", "F77", "fpp", "FPP"]
)
def test_fixed_suffixes(suffix):
    assert flagged("      a = 1", "a." + suffix) == [("a=1", FIXED)]


def test_form_by_option_or_other_suffix():
    assert flagged("      a = 1", "a.inc") == [("a = 1", 0)]
    assert flagged("      a = 1", "a.f", form="free") == [("a = 1", 0)]
    assert flagged("      a = 1", "a.f90", form="fixed") == [("a=1", FIXED)]


def test_free_form_text_gets_one_warning():
    source = read("module m\nend\n", "a.f")
    assert [line.text for line in source.lines] == ["modulem", "end"]
    assert [(warning.file, warning.line) for warning in source.warnings] == [("a.f", 1)]


def test_directives_and_conditional_lines():
    source = cards(
        "      A = 1",
        "c$OMP PARALLEL DO",
        "*$omp+PRIVATE(I, J)",
        "!$acc loop",
        "C$ 10 B = 2",
        "      CALL F(A",
        "!$   & , B",
        "     & )",
        "C$Id: a.f $",
        "C$$$  C = 3",
        "CDIR$ IVDEP",
    )
    assert flagged(source, "a.f") == [
        ("A=1", FIXED),
        ("PARALLEL DO PRIVATE(I, J)", OPENMP),
        ("loop", OPENACC),
        ("B=2", FIXED | SENTINEL),
        ("CALLF(A,B)", FIXED | SENTINEL),
    ]
    assert read(source, "a.f").lines[3].label == 10
