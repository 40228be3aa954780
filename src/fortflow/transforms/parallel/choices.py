"""A loop that is to get a directive."""

from typing import NamedTuple

from fortflow.analysis.loops.verdicts import Loops, Verdict
from fortflow.project.loaded import Analyses


class Choice(NamedTuple):
    """The verdict holds in every cpp configuration."""

    routine: Analyses
    verdict: Verdict
    loops: Loops
