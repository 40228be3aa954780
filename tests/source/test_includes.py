import pytest
from source_reading import failure, flagged, read, texts

from fortflow.source.lines import FIXED, MISSING_INCLUDE, SENTINEL
from fortflow.source.reader import Options, read_source


@pytest.mark.parametrize(
    "line",
    [
        '#include "i.h"',
        "# include <i.h> /* why */",
        "#define NAME <i.h>\n#include NAME",
        "#define Q(x) #x\n#include Q(i.h)",
        "include 'i.h'",
        '  INCLUDE"i.h" ! why',
        "#define NAME 'i.h'\ninclude NAME",
    ],
)
def test_spellings(line):
    assert texts(f"a\n{line}\nc\n", files={"i.h": "b"}, include=[""]) == ["a", "b", "c"]


def test_variable_named_include():
    assert texts("include = 'i.h'\n") == ["include = 'i.h'"]


def test_included_statements_have_their_own_file():
    source = read("a\ninclude 'i.h'\nc\n", files={"i.h": "! comment\r\n  b\r\n"})
    assert [(x.file, x.first) for x in source.lines] == [("a.F90", 1), ("i.h", 2), ("a.F90", 3)]
    assert source.line_count == 3
    assert source.physical("i.h", 2) == "  b"
    assert source.physical("i.h", 3) == source.physical("other", 1) == ""


def test_search_order_and_each_probe_once():
    probes = []

    def load(path):
        probes.append(path)
        return b"include 'b.h'\ninclude 'b.h'\n" if path == "two/sub/a.h" else None

    read_source("src/m.f90", b"include 'sub/a.h'\n", Options(include=["one", "two"]), load)
    assert probes == [
        *["src/sub/a.h", "one/sub/a.h", "two/sub/a.h"],
        *["two/sub/b.h", "src/b.h", "one/b.h", "two/b.h"],
    ]


@pytest.mark.parametrize("line", ['#include "i.h"', "include 'i.h'"])
def test_include_within_a_statement(line):
    (statement,) = read(f"x = [1, &\n{line}\n3]\n", files={"i.h": "\n\n\n\n2, &\n"}).lines
    assert (statement.text, statement.first, statement.last) == ("x = [1, 2, 3]", 1, 3)
    assert statement.locate(8).file == "i.h"
    assert statement.exact(8, 9).file == "i.h"
    assert statement.exact(0, 13) is None


def test_includes_take_the_form_of_the_includer():
    files = {"i.f90": "C comment\n      b = \n     & 2\n"}
    source = "      a = 1\n      IN CLUDE 'i.f90'\n      c = 3\n"
    assert flagged(source, "a.f", files) == [("a=1", FIXED), ("b=2", FIXED), ("c=3", FIXED)]


def test_only_cpp_includes_are_preprocessed():
    files = {"i.h": "a = N\n", "d.h": "#define M 2\n"}
    source = "#define N 1\n#include \"i.h\"\ninclude 'i.h'\ninclude 'd.h'\na = M\n"
    assert texts(source, files=files) == ["a = 1", "a = N", "a = 2"]


def test_flags_pass_into_includes():
    source = "#if 1\n#include \"i.h\"\n#endif\n!$ include 'i.h'\n"
    assert flagged(source, files={"i.h": "a"}) == [("a", 0), ("a", SENTINEL)]


def test_missing_includes():
    source = read('      a = 1\n#include "x.h"\n      include "y.h"\n      b = 2\n', "a.F")
    assert [(line.text, line.flags, line.first) for line in source.lines] == [
        ("a=1", FIXED, 1),
        ("x.h", MISSING_INCLUDE, 2),
        ("y.h", MISSING_INCLUDE, 3),
        ("b=2", FIXED, 4),
    ]
    assert [(warning.file, warning.line) for warning in source.warnings] == [("a.F", 2), ("a.F", 3)]
    assert source.lines[2].locate(1).column == 7


def test_guards_end_a_cycle():
    guarded = '#ifndef I\n#define I\n#include "i.h"\na\n#endif\n'
    once = '#pragma once\n#include "./j.h"\nb\n'
    files = {"i.h": guarded, "j.h": once, "./j.h": once}
    assert texts('#include "i.h"\n#include "j.h"\n', files=files) == ["a", "b"]


def test_cycle():
    files = {"i.h": "include 'j.h'\n", "j.h": "include 'i.h'\n"}
    assert failure("include 'i.h'\n", files=files)[1:] == (1, "include cycle: i.h -> j.h -> i.h")


def test_errors_name_the_include():
    assert failure('#include "i.h"\n#endif\n', files={"i.h": "\n#if 1\n"})[:2] == ("i.h", 2)
    assert failure("#include i.h\n") == ("a.F90", 1, '#include needs "FILE" or <FILE>')
