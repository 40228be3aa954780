"""Small programs with model-labelled traces. `marked_traces.py` explains the comments."""

from pathlib import Path

import pytest

from marked_traces import check_traces

CASES = sorted((Path(__file__).parent / "trace").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_expectation_holds(case, tmp_path):
    project = check_traces(tmp_path, case.read_text(), case.suffix)
    assert not project.analyze().opaque_statements
