"""Fixtures for all tests."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def gfortran() -> str:
    """The compiler's path. Without one the test is skipped, or fails if skips are forbidden."""
    path = shutil.which("gfortran")
    if path is None:
        if os.environ.get("FORTFLOW_REQUIRE_GFORTRAN") == "1":
            pytest.fail("gfortran is not installed, and FORTFLOW_REQUIRE_GFORTRAN is 1")
        pytest.skip("gfortran is not installed")
    return path
