"""Writes small programs, runs the project layer on them, and says what it did."""

from concurrent.futures import Executor
from pathlib import Path
from textwrap import dedent
from typing import Any

import pytest
from msgspec.structs import asdict

from fortflow.analysis.effects.report import effect_report
from fortflow.project.errors import InputError
from fortflow.project.pipeline import Progress
from fortflow.project.program import Program
from fortflow.project.settings import Settings
from fortflow.source.problems import Problem
from fortflow.timeline import Timeline

# `top` uses `middle`, which uses `base`. `top` calls `leaf`. Nothing touches `aside`.
MODEL = {
    "src/base.f90": """
        module base
          integer :: counter, spare
        contains
          subroutine tick()
            counter = 1
          end subroutine
        end module
    """,
    "src/middle.f90": """
        module middle
          use base
        contains
          subroutine step(x)
            real :: x
            call tick()
            x = x + 1
          end subroutine
        end module
    """,
    "src/top.F90": """
        subroutine top(x, y)
          use middle
          real :: x, y
          call step(x)
          call leaf(y)
        #include "extra.h"
        end subroutine
    """,
    "src/extra.h": "x = 2\n",
    "src/leaf.f90": """
        subroutine leaf(y)
          real :: y
          y = 0
        end subroutine
    """,
    "src/aside.f90": """
        subroutine aside(z)
          use absent_module
          call absent_routine(z)
          z = = 1
        end subroutine
    """,
}


def write(files: dict[str, str]) -> None:
    for name, text in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))


def edit(name: str, old: str, new: str) -> None:
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def routine(name: str) -> str:
    return f"subroutine {name}()\nend\n"


def notes(problems: list[Problem]) -> list[tuple[str, int, str]]:
    return [(problem.file, problem.line, problem.message) for problem in problems]


def refusal(*paths: str, **settings: Any) -> str:
    with pytest.raises(InputError) as caught:
        Run(*paths, **settings)
    return str(caught.value)


class Run:
    """One program, as one command would have it."""

    def __init__(
        self,
        *paths: str,
        executor: Executor | None = None,
        progress: Progress | None = None,
        jobs: int = 1,
        **settings: Any,
    ) -> None:
        self.trace = Timeline(True)
        asked = Settings(paths=list(paths), jobs=jobs, **settings)
        self.program = Program(asked, executor, self.trace, progress)

    def analyzed(self) -> "Run":
        self.program.analyze()
        return self

    def did(self, phase: str) -> list[str]:
        """Return the files or routines that a phase ran for, with repeats."""
        return sorted(detail for name, detail, *_ in self.trace.events if name == phase)

    def processes(self) -> set[int]:
        return {event[4] for event in self.trace.events}

    def text(self, file: str) -> list[str]:
        return [line.text for line in self.program.load(file).source.lines]

    def effects(self, name: str) -> Any:
        (_, key), *_ = self.program.find(name)
        return effect_report(self.program.flows(key)[0])

    def writes(self, name: str) -> set[str]:
        return {place.rpartition("::")[2] for place in self.effects(name).writes}

    def answers(self) -> dict[str, Any]:
        """Return all that must not depend on how the work was done."""
        program = self.program
        found = asdict(program.analyze())
        found["failed_files"] = notes(program.failed)
        found["warnings"] = notes(program.warnings)
        for name in program.routine_names():
            report = self.effects(name)
            found["routine", name] = (report.reads, report.writes, report.must_writes, report.pure)
        return found
