"""What has been released keeps working, and nothing becomes public by accident."""

from pathlib import Path

import pytest
from public_surface import RUNS, surface

PROMISED = set(Path(__file__).with_name("promised.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def present():
    return set(surface())


def test_nothing_that_is_promised_has_changed(present):
    assert sorted(PROMISED - present) == []


def test_all_that_is_public_is_recorded(present):
    assert sorted(present - PROMISED) == [], "see public_surface.py, if these are meant to last"


def test_every_command_with_json_is_run(present):
    with_json = {line.split()[1] for line in present if "--format [text|json" in line}
    assert with_json == {line.split()[0] for line in RUNS}
