"""Projects for the API's tests."""

from collections.abc import Iterable
from pathlib import Path
from textwrap import dedent

import fortflow

MODEL = Path(__file__).parents[2] / "examples" / "model"


def open_project(*paths: object, **options: object) -> fortflow.Project:
    return fortflow.Project(*paths, **{"jobs": 1, "cache": False, "config": False, **options})


def write(folder: Path, name: str, text: str) -> Path:
    """Line 1 is the first that is not empty."""
    path = folder / name
    path.write_text(dedent(text).lstrip("\n"))
    return path


def project_of(folder: Path, text: str, **options: object) -> fortflow.Project:
    return open_project(write(folder, "a.f90", text), **options)


def brief(accesses: Iterable[fortflow.Access]) -> list[str]:
    return [f"{a.kind} {a.name} {a.location.line}" for a in accesses]


def lines(accesses: Iterable[fortflow.Access]) -> list[int]:
    return sorted({access.location.line for access in accesses})
