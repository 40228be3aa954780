"""A place may be pasted from our own output, with its column."""

import pytest

from fortflow.cli.options import split_place


@pytest.mark.parametrize("place", ["a.f90:38", "a.f90:38:71", "a.f90:38:71:"])
def test_a_column_is_ignored(place):
    assert split_place(place, "FILE:LINE") == ("a.f90", [38])


def test_a_file_may_end_in_a_colon_and_a_number(tmp_path):
    file = tmp_path / "a:38"
    file.touch()
    assert split_place(f"{file}:71", "FILE:LINE") == (str(file), [71])
