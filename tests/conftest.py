"""Fixtures for all tests."""

import os
import shlex
import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def host_builds(tmp_path_factory):
    """Put a gfortran that builds only for the host first on PATH, for make and CMake too.

    Where an offload compiler is installed, gfortran would otherwise run it on each kernel.
    """
    with pytest.MonkeyPatch.context() as patch:
        if real := shutil.which("gfortran"):
            script = tmp_path_factory.mktemp("host") / "gfortran"
            script.write_text(f'#!/bin/sh\nexec {shlex.quote(real)} -foffload=disable "$@"\n')
            script.chmod(0o755)
            patch.setenv("PATH", str(script.parent), prepend=os.pathsep)
        yield


def compiler(name, switch):
    """Return its path. Without it the test is skipped, or fails if `switch` forbids skips."""
    path = shutil.which(name)
    if path is None:
        if os.environ.get(switch) == "1":
            pytest.fail(f"{name} is not installed, and {switch} is 1")
        pytest.skip(f"{name} is not installed")
    return path


@pytest.fixture(scope="session")
def gfortran(host_builds) -> str:
    return compiler("gfortran", "FORTFLOW_REQUIRE_GFORTRAN")


@pytest.fixture(scope="session")
def flang() -> str:
    return compiler("flang-new-22", "FORTFLOW_REQUIRE_FLANG")
