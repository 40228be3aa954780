"""Each unusable file is named with its cause, and the others are still analysed."""

import json
import os
from pathlib import Path

import pytest
from capped import in_an_empty_folder, launch  # noqa: F401

from fortflow import COMPILED
from fortflow.source.problems import MAX_FILE_BYTES
from fortflow.syntax.nesting import MAX_CONSTRUCT_DEPTH

GOOD = "subroutine good(x)\n  x = 1\nend\n"


def too_large(path: str) -> None:
    Path(path).touch()
    os.truncate(path, MAX_FILE_BYTES + 1)  # a hole, which takes no space


UNREADABLE = {
    "fifo": (os.mkfifo, "Not a regular file"),
    "device": (lambda path: os.symlink("/dev/zero", path), "Not a regular file"),
    "loop": (lambda path: os.symlink(path, path), "Too many levels of symbolic links"),
    "large": (too_large, f"Larger than {MAX_FILE_BYTES:,} bytes"),
}


def failures(**caps: int) -> dict[str, tuple[int, str]]:
    Path("good.f90").write_text(GOOD)
    ending = launch("analyze . --format json --jobs 1", **caps)
    report = json.loads(ending.out)
    assert (ending.code, report["routines"]) == (2, 1)
    for failure in report["failed_files"]:
        assert f"error: {failure['file']}" in ending.err
    return {each["file"]: (each["line"], each["message"]) for each in report["failed_files"]}


def test_sources_that_cannot_be_read():
    for name, (make, _) in UNREADABLE.items():
        make(f"{name}.f90")
    assert {file: message for file, (_, message) in failures().items()} == {
        f"{name}.f90": f"cannot be read: {cause}" for name, (_, cause) in UNREADABLE.items()
    }


def test_includes_that_cannot_be_read():
    for name, (make, _) in UNREADABLE.items():
        make(f"{name}.h")
        Path(f"{name}.f90").write_text(f"subroutine s\ninclude '{name}.h'\nend\n")
    assert failures() == {
        f"{name}.f90": (2, f"the include file '{name}.h' cannot be read: {cause}")
        for name, (_, cause) in UNREADABLE.items()
    }


def test_the_other_files_are_still_written():
    os.mkdir("src")
    for name in ["fifo", "device", "loop"]:
        UNREADABLE[name][0](os.path.abspath(f"src/{name}.f90"))
    Path("src/a.f90").write_text(f"real x\ncall good(x)\nend\n{GOOD}")
    Path("src/other.F90").write_text("#error it needs -D\n")
    code, _, err = launch("inline src --callee good -o copies")
    assert (code, err.count("error: src/")) == (2, 4)
    assert sorted(os.listdir("copies")) == ["a.f90", "other.F90"]
    assert "call" not in Path("copies/a.f90").read_text()


def test_a_folder_does_not_hide_an_include_of_its_name():
    os.makedirs("headers")
    os.mkdir("sizes")
    Path("headers/sizes").write_text("x = 1\n")
    Path("a.f90").write_text("subroutine s(x)\ninclude 'sizes'\nend\n")
    assert launch("analyze a.f90 -I headers")[::2] == (0, "")


def test_text_that_cannot_be_used():
    deep = "if (x > 0) then\n" * (MAX_CONSTRUCT_DEPTH + 1)
    cases = {
        "binary.f90": ("\x7fELF\0", 1, "a NUL byte"),
        "mac.f90": (GOOD.replace("\n", "\r"), 1, "its lines end in a lone CR"),
        "cycle.F90": ('#include "cycle.F90"\n', 1, "include cycle: cycle.F90 -> cycle.F90"),
        "deep.f90": (deep, MAX_CONSTRUCT_DEPTH + 1, "constructs nest more than 2,000 deep"),
        "open.F90": ("\n#if 1\n", 2, "#if without #endif"),
    }
    for name, (text, _, _) in cases.items():
        Path(name).write_text(text)
    found = failures()
    assert found.keys() == cases.keys()
    for name, (_, line, message) in cases.items():
        assert found[name][0] == line and found[name][1].startswith(message)


@pytest.mark.parametrize(
    ("name", "cause"), [("fifo", "not a regular file"), ("loop", "levels of symbolic links")]
)
def test_a_named_path_that_is_no_file(name, cause):
    UNREADABLE[name][0]("a.f90")
    code, _, err = launch("analyze a.f90")
    assert code == 2 and err.startswith("error: a.f90: ") and cause in err


@pytest.mark.parametrize(
    "lines",
    [
        7_000_000,  # its bytes fit, and its text does not
        pytest.param(
            1_000_000,
            marks=pytest.mark.skipif(COMPILED, reason="mypyc aborts if an integer finds no room"),
        ),
    ],
)
def test_running_out_of_memory(lines):
    Path("a.f90").write_text("x = 1\n" * lines)
    ((file, (_, message)),) = failures(memory=60 << 20).items()
    assert file == "a.f90" and message.startswith("out of memory")
