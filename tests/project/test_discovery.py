"""Which files a program has, and what becomes of those that are bad."""

import os
from pathlib import Path

import pytest
from project_runs import Run, notes, refusal, routine, write

from fortflow.project.errors import InputError


def test_folders_are_searched_in_sorted_order() -> None:
    wanted = ["s/a.F", "s/b/c.f90", "s/b/d.F08", "s/e.for", "s/f.f90/g.FTN"]
    ignored = ["s/.git/h.f90", "s/.#i.f90", "s/j.h", "s/k.inc", "s/f90", "s/l.f90.orig"]
    write(dict.fromkeys(reversed(wanted + ignored), ""))
    assert Run("s").program.files == wanted


def test_the_working_folder_adds_no_prefix() -> None:
    write({"a.f90": "", "s/b.f90": ""})
    assert Run(".").program.files == ["a.f90", "s/b.f90"]


def test_a_named_file_may_have_any_suffix() -> None:
    write({"a.inc": routine("a")})
    assert Run("a.inc").program.analyze().routines == 1


def test_every_spelling_is_one_file() -> None:
    write({"s/a.f90": routine("a"), "s/b.f90": routine("b")})
    os.symlink("s/a.f90", "link.f90")
    program = Run("./s/a.f90", "s/../s/a.f90", "link.f90", context=["s", "."]).program
    assert program.files == ["./s/a.f90"]
    assert program.file(os.path.abspath("link.f90")) == "./s/a.f90"
    assert program.file("./s/b.f90") == "s/b.f90"
    assert program.find("a") == [("./s/a.f90", "a")]
    assert program.warnings == []


def test_linked_folders_are_followed_once() -> None:
    write({"s/a.f90": "", "other/b.f90": ""})
    os.symlink("../other", "s/link")
    os.symlink(".", "s/loop")
    assert Run("s").program.files == ["s/a.f90", "s/link/b.f90"]


def test_unusable_paths() -> None:
    write({"empty/notes.txt": "", "a.f90": ""})
    os.mkfifo("pipe.f90")
    assert refusal("nowhere") == "nowhere: no such file or folder"
    assert refusal("a.f90", context=["nowhere"]) == "nowhere: no such file or folder"
    assert refusal("empty") == "no Fortran files in empty"
    assert refusal("pipe.f90") == "pipe.f90: not a regular file"
    assert refusal().startswith("no sources")


def test_unusable_settings() -> None:
    write({"a.f90": ""})
    assert "'loose'" in refusal("a.f90", form="loose")
    assert "negative" in refusal("a.f90", line_length=-1)
    assert "negative" in refusal("a.f90", jobs=-1)


def test_a_file_outside_the_program_is_an_error() -> None:
    write({"a.f90": "", "b.f90": ""})
    with pytest.raises(InputError, match="not one of the sources"):
        Run("a.f90").program.file("b.f90")
    with pytest.raises(InputError, match="no such file"):
        Run("a.f90").program.load("c.f90")


def test_a_link_to_nothing_in_the_context_is_skipped() -> None:
    write({"a.f90": routine("a"), "s/good.f90": routine("good")})
    os.symlink("nowhere", "s/dangling.f90")
    program = Run("a.f90", context=["s"]).program
    assert program.analyze().routines == 1 and program.find("good")
    assert not program.warnings and not program.failed


def test_bad_files_do_not_stop_the_others() -> None:
    write({"s/binary.f90": "x = 1\n\0", "s/good.f90": routine("good")})
    os.symlink("nowhere", "s/dangling.f90")
    os.mkfifo("s/pipe.f90")
    program = Run("s").program
    totals = program.analyze()
    assert (totals.files, totals.routines) == (4, 1)
    failed = [(file, line) for file, line, _ in notes(totals.failed_files)]
    assert failed == [("s/binary.f90", 2), ("s/dangling.f90", 0), ("s/pipe.f90", 0)]
    with pytest.raises(InputError, match=r"binary\.f90:2: a NUL byte"):
        program.load("s/binary.f90")


def test_a_failure_is_listed_once() -> None:
    write({"a.f90": "\0"})
    program = Run("a.f90").program
    for _ in range(2):
        with pytest.raises(InputError):
            program.load("a.f90")
    assert len(program.analyze().failed_files) == 1


def test_a_failure_in_an_include_names_the_includer() -> None:
    write({"a.f90": "include 'a.h'\n", "a.h": "\0"})
    [(file, line, message)] = notes(Run("a.f90").program.analyze().failed_files)
    assert (file, line) == ("a.h", 1)
    assert message.endswith("(included from a.f90)")


def test_context_is_not_reported_on_unless_it_is_lost() -> None:
    write({"a.f90": routine("a"), "c/bad.f90": "\0", "c/odd.f90": "include 'no.h'\nx = = 1\nend"})
    program = Run("a.f90", context=["c"]).program
    totals = program.analyze()
    assert (totals.files, totals.opaque_statements, totals.failed_files) == (1, [], [])
    assert [problem.file for problem in program.warnings] == ["c/bad.f90"]


def test_totals() -> None:
    write({
        "a.f90": """
            module m
              use iso_c_binding
              use omp_lib
              use nowhere
            contains
              subroutine s()
                ! a remark
                x = = 1
              contains
                subroutine inner()
                end subroutine
              end subroutine
            end module
            program p
              use m
            end
        """
    })  # fmt: skip
    totals = Run("a.f90").program.analyze()
    assert (totals.files, totals.lines, totals.routines, totals.statements) == (1, 16, 3, 15)
    assert [each[:3] for each in totals.opaque_statements] == [("a.f90", 8, "x = = 1")]
    assert totals.unresolved_modules == ["nowhere"]


def test_includers() -> None:
    body = "subroutine {}()\ninclude '{}'\nend\n"
    write({
        "s/a.f90": body.format("a", "part.f90"),
        "s/b/b.f90": body.format("b", "../part.f90"),
        "s/c.f90": body.format("c", "c.h"),
        "s/part.f90": "x = 1\n",
        "s/c.h": "x = 1\n",
    })  # fmt: skip
    program = Run("s").program
    assert program.includers("s/part.f90") == ["s/a.f90", "s/b/b.f90"]
    assert program.includers("./s/c.h") == ["s/c.f90"]
    assert program.includers("s/a.f90") == []


def test_text_and_names_that_are_not_utf8_survive_the_cache() -> None:
    Path(os.fsdecode(b"caf\xe9.f90")).write_bytes(
        b"module m\ncharacter, parameter :: e = '\xe9'\ncontains\n"
        b"subroutine s() bind(c, name='\xe9')\nx = = '\xe9'\nend subroutine\nend module\n"
    )
    write({"user.f90": "subroutine user()\nuse m\ncall s()\nend\n"})
    cold = Run(".").answers()
    warm = Run(".").analyzed()
    assert warm.did("parse") == []
    assert warm.answers() == cold
    assert cold["opaque_statements"][0][2] == "x = = '\udce9'"
