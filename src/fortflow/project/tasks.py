"""What a process is asked to do with a file, and what it answers.

Invariant: these can be pickled, and hold no tree.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from fortflow.project.module_graph import ModuleGraph
from fortflow.project.plan import Input
from fortflow.project.summaries import ABSENT, FileShapes, Head, Summary

if TYPE_CHECKING:
    from fortflow.project.loaded import LoadedFile

Goal = Literal[
    "sketches",  # a summary
    "chains",  # a summary, after building all chains
    "bodies",  # a summary, keeping the bodies for a sweep
    "turn",  # the same, where the job's turn at this file comes next
    "shapes",
    "answer",  # that of a sweep's job
]
Job = Callable[["LoadedFile"], object]


class Task(Struct):
    """Without a `digest` it asks for the file's head, and the goal only says what will follow."""

    input: Input
    goal: Goal
    digest: bytes = ABSENT  # these two are its head's
    uses: list[str] = []


class Result(Struct, kw_only=True):
    head: Head | None = None
    summary: Summary | None = None
    shapes: FileShapes | None = None
    answer: object = None
    kept: bool = False  # the process has the tree


class Sweep(Struct):
    """A job, and all that another process needs to solve the effects for it."""

    job: Job
    inputs: list[Input]
    heads: dict[str, Head]
    summaries: dict[str, Summary]
    externals: dict[str, str]
    distrust_intent: bool


class Briefing(Struct):
    """What the tasks of one stage share."""

    graph: ModuleGraph | None = None
    sweep: Sweep | None = None


Deliver = Callable[[str, Result], None]  # takes a file's path
