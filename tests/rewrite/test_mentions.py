"""The search for a name skips most units unread, and yet misses no place that spells it."""

from pathlib import Path

import pytest

from fortflow import Project
from fortflow.edit.mentions import Search

TESTS = Path(__file__).parent.parent


@pytest.mark.parametrize("folder", ["rewrite/test_inline_programs", "rewrite/outline_programs"])
def test_every_occurrence_is_found(folder):
    program = Project(TESTS / folder, cache=False, jobs=1)._program.twin
    search, count = Search(program), 0
    for file in program.readable(list(program.files)):
        names = search.names(file)
        every = {
            each for unit in names.scopes for own in names.of(unit).found.values() for each in own
        }
        found = search.in_files([file], {each.name.name: set() for each in every}).found
        assert {each.occurrence for each in found} == every
        count += len(every)
    assert count > 1000
