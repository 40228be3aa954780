"""Where an include is looked for: the compiler's folders, and then the source tree."""

import json
import os

import pytest
from project_runs import Run, write

from fortflow.project.parsing import Parsed
from fortflow.source.reader import Options, read_source
from fortflow.timeline import Timeline

MAIN = {"src/a.F90": '#include "k.h"\n'}
MISSING = ["k.h"]


def text(*paths, **settings):
    return Run(*(paths or ["."]), **settings).analyzed().text("src/a.F90")


@pytest.mark.parametrize(
    ("compiler", "line", "order"),
    [
        ("gnu", '#include "b.h"', ["src/sub", "inc", "src"]),
        ("gnu", "#include <b.h>", ["inc"]),
        ("gnu", "include 'b.h'", ["src", "inc", "src/sub"]),
        ("flang", "include 'b.h'", ["src/sub", "inc", "src"]),
    ],
)
def test_order_of_folders(compiler, line, order):
    probes = []
    options = Options(include=["inc"])
    options.compiler = compiler
    files = {"src/sub/a.h": line.encode()}
    read_source(
        "src/m.F90", b'#include "sub/a.h"', options, lambda p: probes.append(p) or files.get(p)
    )
    assert probes[1:] == [f"{folder}/b.h" for folder in order]


def test_the_cache_follows_the_tree():
    def check(expected):
        run = Run(".").analyzed()
        assert ("cannot find" in str([w.message for w in run.program.warnings])) == (
            expected == MISSING
        )
        assert run.did("read") == ["src/a.F90"]
        assert run.text("src/a.F90") == expected
        assert Run(".").analyzed().did("read") == []

    write(MAIN)
    check(MISSING)
    write({"one/k.h": "k = 1\n"})
    check(["k = 1"])
    write({"one/k.h": "k = 2\n", "two/k.h": "k = 2\n"})
    check(["k = 2"])
    write({"two/k.h": "k = 3\n"})
    check(MISSING)
    os.remove("one/k.h")
    check(["k = 3"])


def test_only_what_was_given_is_searched():
    write(MAIN | {".site/k.h": "k = 0\n", "inc/k.h": "k = 1\n", "inc/b.f90": ""})
    os.symlink("..", "inc/up")
    assert text("src") == MISSING
    assert text() == text("src", context=["inc"]) == text("src/a.F90", "inc/b.f90") == ["k = 1"]


def test_a_folder_decides_between_several():
    write(MAIN | {"one/k.h": "k = 1\n", "two/k.h": "k = 2\n"})
    assert text(include=["two"]) == ["k = 2"]


def test_a_name_with_a_folder_must_match_whole():
    write({"src/a.F90": '#include "b/k.h"\n', "x/b/k.h": "k = 1\n", "x/ab/k.h": "k = 2\n"})
    assert text() == ["k = 1"]


def test_equal_copies_do_not_decide_what_they_include():
    write(MAIN | {f"{folder}/k.h": '#include "n.h"\n' for folder in "xy"})
    write({"x/n.h": "n = 1\n", "y/n.h": "n = 2\n"})
    assert text() == ["n.h"]


def test_an_angled_include_is_taken_from_the_own_folder_only_if_there_is_no_other():
    write({"src/a.F90": "#include <k.h>\n", "src/k.h": "k = 0\n"})
    assert text("src/a.F90") == ["k = 0"]
    write({"inc/k.h": "k = 1\n"})
    assert text() == MISSING
    assert text(include=["inc"]) == ["k = 1"]


def listed(*options):
    entries = [{"directory": ".", "file": "src/a.F90", "command": f"fc {o}"} for o in options]
    write({"compile_commands.json": json.dumps(entries)})


def test_the_folders_of_a_database_are_complete():
    write(MAIN | {"stub/k.h": "k = 1\n"})
    listed("-I/no/such/place")
    assert text() == MISSING


def test_an_include_that_differs_between_builds_is_not_known_to_rewrites():
    write(MAIN | {"one/k.h": "k = 1\n", "two/k.h": "k = 2\n"})
    listed("-Ione", "-Itwo")
    given = Run(".").program.load("src/a.F90").parsed
    every = Parsed(given.input.reading(True), Timeline(False))
    assert text() == ["k = 1"]
    assert [line.text for line in every.source.lines] == MISSING


def test_workers_search_too(eager_workers):
    write({f"src/{name}.F90": '#include "k.h"\nend\n' for name in "abc"} | {"inc/k.h": "k = 1\n"})
    assert Run(".", jobs=2).analyzed().program.warnings == []
