"""Traces agree with runs, and the check of that finds faults which are planted in them."""

import pytest

import fortflow

from .grammar.programs import generate
from .running import Runner
from .trials import try_programs

SEEDS = range(8)


@pytest.fixture(scope="module")
def runner(gfortran, tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("traces"))


def trials(runner):
    return try_programs([generate(seed) for seed in SEEDS], runner, ["trace"])


def test_traces_hold_the_ways_that_values_took(runner):
    found = trials(runner)
    assert [each.detail for each in found if each.fault] == []
    assert sum(each.counts["traced steps across calls"] for each in found) > 100


@pytest.mark.skipif(fortflow.COMPILED, reason="compiled code cannot be patched")
@pytest.mark.parametrize(
    ("method", "way"),
    [
        ("backward.Backward.come_out", "back"),  # a dummy has no actual
        ("backward.Backward.follow_result", "back"),
        ("forward.Forward.pass_value", "forward"),  # an expression reaches no dummy
        ("search.Search.meet_by_name", "forward"),  # a callee touches no module variable
    ],
)
def test_finds_a_planted_fault(runner, monkeypatch, method, way):
    monkeypatch.setattr(f"fortflow.analysis.tracing.{method}", lambda *_: None)
    faults = [line for each in trials(runner) if each.fault for line in each.detail.splitlines()]
    assert any(line.startswith(f"{way} from ") for line in faults)
