"""Calls of a binding that many types override."""

from counting import steps
from marked_fortran import project_with


def overrides(count, tail=""):
    """Each type's `put` sets `f0` and its own component, and its `run` calls any `put`."""
    parts = ["module m"]
    for i in range(count):
        parts += [f"type, extends(t0) :: t{i}" if i else "type t0", f"real :: f{i}", "contains"]
        parts += [f"procedure :: put => put{i}", "end type"]
    parts.append("contains")
    for i in range(count):
        parts += [f"subroutine put{i}(s)", f"class(t{i}) :: s", f"s%f0 = 0; s%f{i} = 1", "end"]
        parts += [f"subroutine run{i}(s)", "class(t0) :: s", "call s%put()", "end"]
    return "\n".join([*parts, tail, "end", ""])


def test_a_call_costs_no_more_than_its_targets():
    def cost(count):
        with project_with(overrides(count)) as project:
            return steps(project.check)

    cost(2)
    # The third difference of a square is 0. Merging each target into a copy made it 96,000.
    a, b, c, d = (cost(count) for count in (10, 30, 50, 70))
    assert abs(d - 3 * c + 3 * b - a) < 20_000


def test_only_what_every_target_sets_is_certainly_set():
    with project_with(overrides(12)) as project:
        for name in ("run0", "run11"):
            effects = project.routine(name).effects
            assert {str(each) for each in effects.writes} == {f"s%f{i}" for i in range(12)}
            assert {str(each) for each in effects.must_writes} == {"s%f0"}


def test_a_call_on_a_local_does_not_stand_for_one_on_a_dummy():
    local = "subroutine own\nclass(t0), allocatable :: s\nallocate(s)\ncall s%put()\nend"
    with project_with(overrides(12, local)) as project:
        assert not project.routine("own").effects.writes
        assert len(project.routine("run0").effects.writes) == 12
