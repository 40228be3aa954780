"""A quick seeded run, and proof that the checks find faults which are planted in fortflow."""

import re

import pytest

import fortflow

from .grammar.programs import generate
from .printing import Listing
from .running import Runner
from .shrinking import smallest
from .trials import try_programs

BATCH = 8
VARIED = range(33, 57, 2)
interpreted = pytest.mark.skipif(fortflow.COMPILED, reason="compiled code cannot be patched")


@pytest.fixture(scope="module")
def runner(gfortran, tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("generated"))


@pytest.fixture(scope="module")
def texts():
    return [Listing(generate(seed)).text for seed in range(200)]


def first_fault(runner, parts):
    for start in range(0, 400, 2 * BATCH):
        programs = [generate(seed) for seed in range(start, start + 2 * BATCH, 2)]
        for trial in try_programs(programs, runner, parts):
            if trial.fault:
                return trial
    pytest.fail("the planted fault was not found")


def passes(trial, runner, parts):
    return not try_programs([trial.listing.program], runner, parts)[0].fault


def test_a_seed_always_gives_the_same_program():
    assert Listing(generate(1)).text == Listing(generate(1)).text != Listing(generate(2)).text


@pytest.mark.parametrize("seeds", [range(0, 32, 2), VARIED], ids=["plain", "varied"])
def test_chains_and_rewrites_agree_with_runs(runner, seeds):
    trials = try_programs([generate(seed) for seed in seeds], runner)
    assert [(each.listing.program.seed, each.detail) for each in trials if each.fault] == []
    counted = {name for each in trials for name in +each.counts}
    assert counted >= {"defs", "uses", "from_entry", "to_exit", "rewritten programs compared"}
    for step in ("inline", "outline", "fix", "omp"):
        assert f"programs changed by {step}" in counted


@pytest.mark.parametrize(
    "pattern",
    [
        r"#if.*\n +integer :: some\n#endif",
        r"#else\n +integer.* :: either",
        r"#else\n +integer, parameter :: lag",
        r"#else\n#define \w+ \d",
        r"#define .* = mod",
        r"#elif",
        r"^#if.*\n([^#].*\n)+#if",
        r"&\n#if",
        r"#else\n.* do .*\n#endif",
        r"_OPENMP\n!\$omp parallel do",
        r"^!GCC\$",
    ],
)
def test_the_varied_programs_have_each_feature(texts, pattern):
    assert any(re.search(pattern, text, re.I | re.M) for text in texts[1::2])


@pytest.mark.parametrize(
    ("pattern", "percent"),
    [
        (r"^ *(real|double precision).* :: ", 50),
        (r"^ *character.* :: (?!record)", 50),
        (r"character\(len=:\)", 40),
        (r"character\(len=\*\)", 25),
        (r"%act\(", 50),
        (r"select type", 40),
        (r"source=", 50),
        (r"final ::", 50),
        (r"optional", 50),
        (r"^(?!.*(subroutine|function|entry) ).*(, |=)opt[,)]", 50),
        (r"write \(", 50),
        (r"read \(", 40),
        (r"nml=", 5),
        (r"= .*sf\(", 5),
        (r"entry ", 5),
    ],
)
def test_enough_programs_have_each_feature(texts, pattern, percent):
    assert sum(bool(re.search(pattern, text, re.I | re.M)) for text in texts) >= 2 * percent


def always(*_):
    return True


def by_position(interface, keywords, passed):
    return list(range(len(keywords)))


@pytest.mark.parametrize(
    ("function", "wrong", "part"),
    [
        # A dummy overwrites all of an actual that is larger.
        pytest.param("analysis.effects.outcomes.covers", always, "chains", marks=interpreted),
        # Keywords are ignored.
        pytest.param("analysis.accesses.sites.positions", by_position, "chains", marks=interpreted),
        # An actual is pasted into the callee's body, although that changes its operands.
        pytest.param(
            "transforms.inline.scalars._can_substitute", always, "inline", marks=interpreted
        ),
    ],
)
def test_finds_a_fault_in_argument_binding(runner, monkeypatch, function, wrong, part):
    monkeypatch.setattr(f"fortflow.{function}", wrong)
    trial = first_fault(runner, [part])
    assert trial.fault != "exception"
    monkeypatch.undo()
    assert passes(trial, runner, [part])


@interpreted
def test_finds_and_shrinks_a_fault_in_the_kill_rule(runner, monkeypatch):
    monkeypatch.setattr(
        "fortflow.analysis.accesses.references.spans_all", always
    )  # an element overwrites
    trial = first_fault(runner, ["chains"])
    small = smallest(trial, runner, ["chains"])
    assert small.fault == "chains"
    assert small.listing.text.count("\n") <= 25 < trial.listing.text.count("\n")
    monkeypatch.undo()
    assert passes(small, runner, ["chains"])


RACE = """
program race
  integer :: a(8), i, t, total
  total = 0
  !$omp parallel do {}
  do i = 1, 8
    t = i
    a(i) = 2*t
    total = total + i
  end do
  print *, a, total
end program race
"""


def test_a_missing_clause_shows_on_every_run(runner):
    clauses = ["private(t) reduction(+:total)", "private(t)", "reduction(+:total)"]
    right, *wrong = (runner.run([RACE.format(each)], "omp")[0].output for each in clauses)
    assert right == ["2", "4", "6", "8", "10", "12", "14", "16", "36"]
    assert right not in wrong
