"""Flags for each file from a compilation database."""

import json
import os
from pathlib import Path

import pytest
from project_runs import Run, notes, refusal, write


def database(*entries: dict[str, object]) -> str:
    return json.dumps([{"directory": ".", "file": "a.F90"} | entry for entry in entries])


def test_each_file_has_its_own_flags_and_folder() -> None:
    build = os.path.abspath("build")
    write({
        "compile_commands.json": database(
            {"directory": build, "file": "../a.F90", "command": "fc -DN=1 -Igen"},
            {"file": os.path.abspath("b.F90"), "arguments": ["fc", "-D", "N=2"]},
            {"file": "b.F90", "command": "fc -DN=3"},
            {"file": "other.c", "command": "cc 'unclosed"},
        ),
        "a.F90": '#include "a.h"\n',
        "build/gen/a.h": "x = N\n",
        "b.F90": "x = N\n",
        "c.F90": "x = N\n",
    })  # fmt: skip
    run = Run(".")
    assert [run.text(file) for file in run.program.files] == [["x = 1"], ["x = 2"], ["x = N"]]


def test_it_ranks_between_the_settings_and_the_configuration() -> None:
    write({
        "fortflow.toml": 'compile-commands = "b/db.json"\ndefines = { A = 1, B = 1, C = 1, D = 1 }',
        "b/db.json": database({"directory": "..", "command": "fc -DB=2 -DC=2 -UD -UE"}),
        "a.F90": "x = A+B+C+D+E\n",
    })  # fmt: skip
    assert Run("a.F90", defines={"C": "3", "E": "3"}).text("a.F90") == ["x = 1+2+3+D+3"]


def test_where_it_is_looked_for(monkeypatch: pytest.MonkeyPatch) -> None:
    write({"fortflow.toml": "", "s/a.F90": "x = N\n"})
    write({"s/compile_commands.json": database({"command": "fc -DN=1"})})
    monkeypatch.chdir("s")
    assert Run("a.F90").text("a.F90") == ["x = 1"]
    write({"../compile_commands.json": database({"directory": "s", "command": "fc -DN=2"})})
    assert Run("a.F90").text("a.F90") == ["x = 2"]
    assert Run("a.F90", config=None).text("a.F90") == ["x = N"]
    write({"../fortflow.toml": 'compile-commands = ""'})
    assert Run("a.F90").text("a.F90") == ["x = N"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[\n oops]", ":2: not a compilation database: "),
        ("{}", ": not a compilation database: Expected `array`"),
        ('[{"file": "a.F90"}]', ": not a compilation database: Object missing required field"),
        (database({"command": "fc 'open"}), ": the command for a.F90: No closing quotation"),
    ],
)
def test_errors(text: str, message: str) -> None:
    write({"compile_commands.json": text, "a.F90": ""})
    assert refusal("a.F90").startswith("compile_commands.json" + message)


def build_of(file="a.F90", *paths, **settings):
    return Run(file, *paths, **settings).program.load(file).parsed.input.build


def warnings_of(*paths):
    return [f"{file}: {message}" for file, _, message in notes(Run(*paths).program.warnings)]


@pytest.mark.parametrize("folder", ["build", "_build", "build/debug", "out/build/x", "gnu-build"])
def test_it_is_found_in_a_build_folder(folder):
    entry = {"directory": os.getcwd(), "command": "fc -DN=1"}
    write({f"{folder}/compile_commands.json": database(entry), "a.F90": "x = N\n"})
    assert Run("a.F90").text("a.F90") == ["x = 1"]


def test_it_is_found_from_inside_a_repository(monkeypatch):
    entry = {"directory": "../s", "command": "fc -DN=1"}
    write({"build/compile_commands.json": database(entry), "s/a.F90": "x = N\n", ".git/HEAD": ""})
    monkeypatch.chdir("s")
    assert Run("a.F90").text("a.F90") == ["x = 1"]


def test_all_entries_of_all_build_folders_count():
    def entry(flags):
        return {"directory": "..", "command": f"gfortran -c a.F90 {flags}"}

    write({
        "build-a/compile_commands.json": database(entry("-DN=1 -std=f2008"), entry("-DN=1 -g")),
        "build-b/compile_commands.json": database(entry("-DN=2 -fdefault-real-8 -132 -fopenmp")),
        "a.F90": "x = N\n",
    })  # fmt: skip
    build = build_of(defines={"M": "3"})
    assert build.defines == {"N": "1", "M": "3"}
    (other,) = build.other_defines
    assert (other["N"], other["M"], "_OPENMP" in other) == ("2", "3", True)
    dialect = build.dialect
    assert (dialect.real_kind, dialect.integer_kind, dialect.openmp) == (0, 4, None)
    assert (dialect.standard, build.fixed_length) == (2008, 0)


def test_the_default_length_is_known_but_yields_to_the_configuration():
    write({"compile_commands.json": database({"command": "gfortran"}), "a.F90": "", "b.f": ""})
    assert (build_of().fixed_length, build_of("b.f").fixed_length) == (72, 0)
    write({"fortflow.toml": "line-length = 100"})
    assert build_of().fixed_length == 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_response_files_in_any_encoding(encoding):
    write({"a.F90": "x = A + B\n"})
    Path("compile_commands.json").write_text(database({"command": "fc @one -DB=3"}), encoding)
    Path("one").write_text("-DB=1\r\n@two\r\n", encoding)
    Path("two").write_text('"-DA=y + z"', encoding)
    assert Run("a.F90").text("a.F90") == ["x = y + z + 3"]
    assert warnings_of("a.F90") == []


@pytest.mark.parametrize(
    ("word", "problem"),
    [
        ("@gone", "the response file 'gone' does not exist"),
        ("@loop", "the response file 'loop' leads back to itself"),
        ("@open", "the response file 'open' cannot be read: no closing quotation"),
        ("$(FFLAGS)", "'$(FFLAGS)' needs a shell"),
    ],
)
def test_flags_that_cannot_be_read_are_not_known(word, problem):
    write({"a.F90": "", "loop": "@loop", "open": "'"})
    write({"compile_commands.json": database({"command": f"gfortran {word} -DA"})})
    assert warnings_of("a.F90") == [
        f"compile_commands.json: {problem}, so some flags are not known"
    ]
    build = build_of()
    assert (build.dialect.real_kind, build.fixed_length, build.defines) == (0, 0, {"A": "1"})


def test_it_warns_if_it_lists_no_file():
    write({"compile_commands.json": database({"command": "fc"}), "a.F90": "", "b.F90": ""})
    assert warnings_of(".") == []
    (warning,) = warnings_of("b.F90")
    assert warning.startswith("compile_commands.json: it lists none of the files")


def test_the_command_is_kept_for_running():
    line = "cd o && A=1 ccache gfortran -c ../a.F90 && touch -I x"
    write({"compile_commands.json": database({"command": line}), "a.F90": ""})
    command = build_of().command
    assert (command.compiler, command.arguments) == ("gfortran", ("-c", "../a.F90"))
    assert os.path.normpath(command.directory) == "o"


def test_a_preprocessed_copy_stands_for_its_source():
    copy = {"file": "o/a.F90-pp.f90", "command": "gfortran -I. -fpreprocessed -fno-automatic"}
    write({"compile_commands.json": database(copy), "a.F90": ""})
    assert build_of().dialect.static_locals
    source = {"command": "gfortran -cpp -DA -E a.F90 && cmake -E cmake_ninja_depends"}
    write({"compile_commands.json": database(copy, source, {"command": "cp a.F90 b"})})
    build = build_of()
    assert (build.defines, build.other_defines) == ({"A": "1"}, [])


def test_cmake_says_what_is_behind_a_wrapper_and_ninja_preprocesses():
    write({
        "build/compile_commands.json": database(
            {"directory": "..", "file": "a.f90", "command": "/opt/ftn -DN=1 -r8"}
        ),
        "build/CMakeFiles/3.25/CMakeFortranCompiler.cmake": """
            set(CMAKE_Fortran_COMPILER "/opt/ftn")
            set(CMAKE_Fortran_COMPILER_ID "NVHPC")
            set(CMAKE_Fortran_COMPILER_VERSION "24.3.0")
        """,
        "a.f90": "x = N + __NVCOMPILER_MAJOR__\n",
    })  # fmt: skip
    assert build_of("a.f90").dialect.double_kind == 8
    assert Run("a.f90").text("a.f90") == ["x = N + __NVCOMPILER_MAJOR__"]
    write({"build/build.ninja": "", "build/CMakeCache.txt": ""})
    assert Run("a.f90").text("a.f90") == ["x = 1 + 24"]


@pytest.mark.parametrize(
    "flags", ['"-r8 -DN=1 -I inc"', '["-real-size 64", "-D", "N=1", "-I inc"]']
)
def test_compiler_and_flags_in_the_configuration(flags, monkeypatch):
    write({"fortflow.toml": f'compiler = "ccache ifx"\nflags = {flags}', "s/a.F90": ""})
    monkeypatch.chdir("s")
    build = build_of()
    assert (build.dialect.real_kind, build.defines, build.include) == (8, {"N": "1"}, ["../inc"])
    assert (build.command.compiler, build.fixed_length) == ("ifx", 72)


def test_a_compiler_without_flags_gives_only_its_macros():
    write({"fortflow.toml": 'compiler = "gfortran"', "a.F90": "x = __GFORTRAN__\n"})
    assert Run("a.F90").text("a.F90") == ["x = 1"]
    assert Run("a.F90", undefines=["__GFORTRAN__"]).text("a.F90") == ["x = __GFORTRAN__"]
    assert build_of().dialect.real_kind == 0
    write({"fortflow.toml": 'compiler = "gfortran"\nflags = ""'})
    assert build_of().dialect.real_kind == 4


def test_an_entry_replaces_the_configured_flags_but_takes_the_compiler_for_its_wrapper():
    write({
        "fortflow.toml": 'compiler = "ifx"\nflags = "-r8"',
        "compile_commands.json": database({"command": "no-such-wrapper -c a.F90"}),
        "a.F90": "",
    })  # fmt: skip
    dialect = build_of().dialect
    assert (dialect.compiler, dialect.real_kind) == ("intel", 4)


@pytest.mark.parametrize("value", ["3", "[3]", '"\'open"'])
def test_bad_flags_in_the_configuration(value):
    write({"fortflow.toml": f"\n#\nflags = {value}", "a.F90": ""})
    assert refusal("a.F90").startswith("fortflow.toml:2: bad value for 'flags': ")


@pytest.mark.parametrize(
    ("command", "family", "kind"),
    [("./compile.sh -c", "", 0), ("mpif90.none -c", "", 4), ("mpif90 -fc=ifx -r8", "intel", 8)],
)
def test_only_a_compiler_or_its_wrapper_has_defaults(command, family, kind):
    write({"compile_commands.json": database({"command": command}), "a.F90": ""})
    dialect = build_of().dialect
    assert (dialect.compiler, dialect.real_kind) == (family, kind)


def test_a_folder_that_cmake_has_set_up_is_a_build_folder():
    write({"gpu/compile_commands.json": database({"directory": "..", "command": "fc -DN=1"})})
    write({"a.F90": "x = N\n"})
    assert Run("a.F90").text("a.F90") == ["x = N"]
    write({"gpu/CMakeCache.txt": ""})
    assert Run("a.F90").text("a.F90") == ["x = 1"]
