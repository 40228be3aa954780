"""Where nothing gives the form or the line length, a text that allows only one decides."""

from pathlib import Path

import pytest
from project_runs import Run


def source_of(text, **settings):
    Path("a.F").write_text(text)
    program = Run("a.F", **settings).program
    given, every = program.load("a.F").source, program.twin.load("a.F").source
    assert (given.fixed, given.line_length) == (every.fixed, every.line_length)
    return given


def test_free_form_under_a_fixed_suffix():
    text = "subroutine s\ncall t\nend\n"
    source = source_of(text)
    assert (source.fixed, len(source.lines), source.warnings) == (False, 3, [])
    assert source_of(text, form="fixed").fixed


def test_a_final_ampersand_shows_free_form():
    source = source_of("      subroutine s\n        x = 1 + &  ! one\n          2\n      end\n")
    assert (source.fixed, len(source.lines)) == (False, 3)


def test_a_file_that_is_valid_in_both_forms_stays_fixed():
    assert source_of("!\n" + "      x = 1 +".ljust(72) + "&\n     & 2\n      end\n").fixed


def test_one_stray_line_leaves_a_file_fixed():
    assert source_of("C the main program\n   x = 1 +\n     * 2\n      end\n").fixed


def test_an_inactive_branch_does_not_decide():
    assert source_of("#ifdef A\nx = 1\n#endif\n      end\n").fixed


@pytest.mark.parametrize(("width", "length"), [(78, 80), (100, 132), (200, 10_000)])
def test_the_shortest_length_that_parses(width, length):
    text = "      x = (1 +".ljust(width - 2) + "2)\n      end\n"
    source = source_of(text)
    assert (source.line_length, source.warnings) == (length, [])
    assert source_of(text, line_length=72).line_length == 72


def test_a_longer_line_that_parses_when_cut_is_not_cut():
    text = "      x = (1 +".ljust(76) + "2)\n" + "      y = 1".ljust(90) + "+ 2\n      end\n"
    assert source_of(text).line_length == 132


def test_sequence_numbers_are_no_code():
    rows = ["      x = = 1", "      y = 1", "      end"]
    text = "".join(f"{row:72}MAIN{n:04}\n" for n, row in enumerate(rows))
    assert source_of(text).line_length == 72
