"""Every key of `fortflow.toml`, and every way to get one wrong."""

import os
from pathlib import Path

import pytest
from project_runs import Run, refusal, routine, write


def test_sources_are_analysed_when_no_path_is_given() -> None:
    write({"fortflow.toml": 'sources = ["s", "b.f90"]', "s/a.f90": "", "b.f90": "", "c.f90": ""})
    assert Run().program.files == ["s/a.f90", "b.f90"]


def test_sources_are_context_when_a_path_is_given() -> None:
    write({"fortflow.toml": 'sources = ["s"]', "s/a.f90": routine("a"), "s/b.f90": routine("b")})
    program = Run("s/b.f90").program
    assert program.files == ["s/b.f90"]
    assert program.find("a") == [("s/a.f90", "a")]


def test_it_is_found_above_and_paths_start_at_it(monkeypatch: pytest.MonkeyPatch) -> None:
    write({
        "fortflow.toml": 'sources = ["s"]\ninclude = ["inc"]',
        "s/a.f90": "include 'a.h'\n",
        "inc/a.h": "end\n",
        "deep/er/.keep": "",
    })  # fmt: skip
    monkeypatch.chdir("deep/er")
    run = Run().analyzed()
    assert run.text("../../s/a.f90") == ["end"]
    assert os.path.isdir("../../.fortflow_cache")
    assert not os.path.exists(".fortflow_cache")


def test_it_can_be_named_or_ignored() -> None:
    write({"fortflow.toml": "nonsense", "c/own.toml": 'sources = ["a.f90"]', "c/a.f90": ""})
    assert Run(config="c/own.toml").program.files == ["c/a.f90"]
    assert Run("c", config=None).program.files == ["c/a.f90"]
    assert refusal("c", config="no.toml").startswith("no.toml: cannot be read")


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("old", ["s/a.f90", "s/a_test.f90"]),
        ("old/", ["s/a.f90", "s/a_test.f90"]),
        ("s/old", ["old/c.f90", "s/a.f90", "s/a_test.f90"]),
        ("./old", ["s/a.f90", "s/a_test.f90", "s/old/b.f90"]),
        ("*_test.f90", ["old/c.f90", "s/a.f90", "s/old/b.f90"]),
        ("s/*.f90", ["old/c.f90"]),
    ],
)
def test_exclude(pattern: str, left: list[str]) -> None:
    write(dict.fromkeys(["old/c.f90", "s/a.f90", "s/a_test.f90", "s/old/b.f90"], ""))
    write({"fortflow.toml": f'sources = ["."]\nexclude = ["{pattern}"]'})
    assert Run().program.files == left


def test_what_is_named_is_not_excluded() -> None:
    write({"fortflow.toml": 'exclude = ["old", "a.f90"]', "old/b.f90": "", "a.f90": ""})
    assert Run("a.f90", "old").program.files == ["a.f90", "old/b.f90"]


def test_defines_and_what_overrides_them() -> None:
    write({"fortflow.toml": 'defines = { A = 1, B = "two", C = 3 }', "a.F90": "x = A+B+C+D\n"})
    assert Run("a.F90").text("a.F90") == ["x = 1+two+3+D"]
    run = Run("a.F90", defines={"A": "5", "D": "4"}, undefines=["C"])
    assert run.text("a.F90") == ["x = 5+two+C+4"]


def test_given_include_folders_come_first() -> None:
    write({
        "fortflow.toml": 'include = ["theirs"]',
        "a.f90": "include 'a.h'\ninclude 'b.h'\n",
        "ours/a.h": "a = 1\n",
        "theirs/a.h": "a = 2\n",
        "theirs/b.h": "b = 2\n",
    })  # fmt: skip
    assert Run("a.f90", include=["ours"]).text("a.f90") == ["a = 1", "b = 2"]


def test_form() -> None:
    write({"fortflow.toml": 'form = "fixed"', "a.f90": "      end\n"})
    assert Run("a.f90").program.load("a.f90").source.fixed
    assert not Run("a.f90", form="free").program.load("a.f90").source.fixed


def test_line_length_never_cuts_free_form() -> None:
    line = "!\n" + "      x=1".ljust(75) + "+2".ljust(10) + "+3\n"
    write({"fortflow.toml": "line-length = 80", "a.f": line, "b.f90": line})
    assert Run(".").text("a.f") == ["x=1+2"]
    assert Run(".").text("b.f90")[0].endswith("+3")
    assert Run(".", line_length=132).text("a.f") == ["x=1+2+3"]


def test_distrust_intent() -> None:
    write({
        "a.f90": """
            subroutine a(x)
              interface
                subroutine look(x)
                  real, intent(in) :: x
                end subroutine
              end interface
              call look(x)
            end
        """
    })  # fmt: skip
    assert "x" not in Run("a.f90").writes("a")
    assert "x" in Run("a.f90", distrust_intent=True).writes("a")
    write({"fortflow.toml": "distrust-intent = true"})
    assert "x" in Run("a.f90").writes("a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('source = ["s"]', "unknown key 'source'; did you mean 'sources'?"),
        ("line_length = 80", "unknown key 'line_length'; did you mean 'line-length'?"),
        ("[external]", "unknown key 'external'; did you mean 'externals'?"),
        ("zzz = 1", "unknown key 'zzz'; expected one of sources, exclude, "),
        ('sources = "s"', "bad value for 'sources': expected `array`, got `str`"),
        ("exclude = [1]", "bad value for 'exclude': expected `str`, got `int`"),
        ('defines = ["A"]', "bad value for 'defines': expected `object`, got `array`"),
        ("defines.A = true", "bad value for 'defines': expected `int | str`, got `bool`"),
        ('form = "loose"', "bad value for 'form': expected 'free' or 'fixed'"),
        ("line-length = -1", "bad value for 'line-length': expected `int` >= 0"),
        ("distrust-intent = 1", "bad value for 'distrust-intent': expected `bool`, got `int`"),
        ('externals = { f = "argument" }', "'f' cannot be 'argument'; did you mean 'arguments'?"),
        ('sources = ["no"]', "'sources' names 'no', which does not exist"),
        ('stubs = ["no"]', "'stubs' names 'no', which does not exist"),
        ('compile-commands = "no"', "'compile-commands' names 'no', which does not exist"),
        ("check.selekt = []", "unknown key 'selekt'; did you mean 'select'?"),
        ("check = { size-threshold = 0 }", "bad value for 'size-threshold': expected `int` >= 1"),
        ("check = 1", "bad value for 'check': expected `object`, got `int`"),
        ("form = fixed", "not valid TOML: "),
        ("sources = [", "not valid TOML: "),
    ],
)
def test_errors_give_the_line(text: str, message: str) -> None:
    write({"fortflow.toml": f"# sources, source, form\n{text}", "a.f90": ""})
    assert refusal("a.f90").startswith(f"fortflow.toml:2: {message}")


def test_it_must_be_utf8() -> None:
    Path("fortflow.toml").write_bytes(b"\n# caf\xe9\n")
    assert refusal(".") == "fortflow.toml:2: the text is not UTF-8"
