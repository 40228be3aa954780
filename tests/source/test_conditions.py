import pytest
from source_reading import failure, flagged, texts

from fortflow.source.lines import FIXED, INACTIVE, VARIES


@pytest.mark.parametrize(
    "expression",
    [
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 8 - 2 - 1 == 5",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "0x1F == 31 && 010 == 8 && 0b11 == 3 && 10UL == 10",
        "(1 << 4 | 3 & 6 ^ 1) == 19 && -8 >> 1 == -4 && ~0 == -1",
        "1 < 2 && 2 <= 2 && 3 > 2 && !(2 >= 3) && 1 != 2",
        "(1 ? 2 : 0 ? 3 : 4) == 2 && (0 ? 1 : 1 ? 5 : 6) == 5 && (1 ? 0 ? 1 : 2 : 3) == 2",
        "1 || 1 / 0",
        "!(0 && 1 % 0) && (1 ? 1 : 1 / 0)",
        "-1 > 0u && 0x7fffffffffffffff + 1 < 0 && (1 << 99999999999) == 0",
        "'A' == 65 && '\\n' == 10 && '\\0' == 0 && '\\x41' == '\\101'",
        "defined N && defined(N) && defined ( F ) && !defined(X)",
        "F(N) == 6 && UNKNOWN == 0 && HAS_N",
        "1 /* comment */ && \\\n 1",
    ],
)
def test_expressions(expression):
    head = "#define N 5\n#define F(x) (x+1)\n#define HAS_N defined(N)\n"
    source = f"{head}#if {expression}\na\n#endif\n#if !({expression})\nb\n#endif\n"
    assert texts(source) == ["a"]


@pytest.mark.parametrize(
    "expression", ["", "1 +", "(1", "1)", "1 2", "1 / 0", "1.5", "09", "1 ? 2", "1 : 2", "defined"]
)
def test_bad_expressions(expression):
    file, line, message = failure(f"a\n#if {expression}\n#endif\n")
    assert (file, line) == ("a.F90", 2)
    assert message.startswith("bad #if expression: ")


BRANCHES = """\
a
#ifdef X
b
#  if 1 +
#error unseen
#  else
#  endif
#elif 1
c
#  ifndef X
d
#  endif
#elif 1 / 0
e
#else /* X */
#endif ! X
f
"""


def given(text, path="a.F90"):
    """The statements of the given configuration, with their flags among all the others."""
    found = [each for each in flagged(text, path, every_branch=True) if not each[1] & INACTIVE]
    assert [each for each, _ in found] == texts(text, path)
    return found


def test_branches():
    assert texts(BRANCHES) == ["a", "c", "d", "f"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f(a &\n#if 1\n, b &\n#endif\n)\n", "f(a , b )"),
        ("f(a &\n#if 0\n, b &\n#endif\n)\n", "f(a )"),
        ('f(a &\n#if 0\n#include "more"\n#endif\n)\n', "f(a )"),
        ("#if 0\nif (c) &\n#endif\nf(a)\n", "f(a)"),
    ],
)
def test_condition_within_a_statement(source, expected):
    assert given(f"x\n{source}y\n") == [("x", 0), (expected, VARIES), ("y", 0)]


def test_condition_within_a_fixed_form_statement():
    source = "      a = 1\n#if 0\n     & + 2\n#endif\n      b = 1\n#if 0\n      c = 1\n#endif\n"
    assert given(source + "      d = 1\n", "a.F") == [
        ("a=1", FIXED | VARIES),
        ("b=1", FIXED),
        ("d=1", FIXED),
    ]


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("a\n#if 1\nb\n", 2, "#if without #endif"),
        ("a\n#if 0\n#if 1\n#endif\n", 2, "#if without #endif"),
        ("#endif\n", 1, "#endif without #if"),
        ("#else\n", 1, "#else without #if"),
        ("#if 0\n#else\n#elif 1\n#endif\n", 3, "#elif after #else"),
        ("#ifdef\n#endif\n", 1, "#ifdef needs a macro's name"),
    ],
)
def test_unbalanced(source, line, message):
    assert failure(source) == ("a.F90", line, message)
