"""The acceptance cases of `check`."""

from pathlib import Path

import pytest

from marked_findings import check_findings

CASES = sorted(Path(__file__).with_name("findings").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_exactly_the_marked_findings(case):
    check_findings(case)
