"""Hazards of macros: those with several definitions, and those that take a name."""

from .skeleton import Hazard
from .words import (
    CALLEE,
    CLONES,
    DEVICE,
    FIXES,
    INLINE,
    LOOP,
    RECURRENCE,
    REGION,
    lines,
    two_ways,
)

FRESH = ["step_local", "run_part1", "u_step", "step_u", "u_1", "u_2", "u1", "u2"]

HAZARDS = [
    Hazard(
        "macro_with_one_definition", top="#define GAIN 3", body="s = GAIN*s", step="t = t + GAIN"
    ),
    Hazard("macro_as_value", top=two_ways("GAIN", 3, 4), body="s = GAIN*s", step="t = t + GAIN"),
    Hazard(
        "macro_as_statement",
        top=two_ways("MORE", "", RECURRENCE),
        body="MORE",
        serial=True,
        may_refuse=REGION,
    ),
    Hazard(
        "macro_as_statement_in_callee",
        top=two_ways("MORE", "continue", "x = x + 1; total = mod(3*total + t, 101)"),
        step="MORE",
        serial=True,
        may_refuse=CALLEE,
    ),
    Hazard(
        "macro_names_idle_variable",
        top=two_ways("WHICH", "u", "idle"),
        after=lines("WHICH = 4", "print *, WHICH"),
        may_refuse=CLONES,
    ),
    Hazard(
        "macro_as_subscript",
        top=two_ways("AT(j)", "j", "max(j - 1, 1)"),
        body="s = s + b(AT(i))",
        serial=True,
    ),
    Hazard(
        "macro_as_type",
        top=two_ways("NUMBER", "integer", "real"),
        s="NUMBER :: s",
        body="s = s/2*2",
        call="call step(int(s), b(i))",
        step_t="NUMBER :: t",
        step="t = t/2*2",
        may_refuse=INLINE + REGION + DEVICE,
    ),
    Hazard(
        "macro_as_kind_suffix",
        top=two_ways("WIDE(c)", "c/**/_short", "c/**/_long"),
        state="integer, parameter :: short = 4, long = 8",
        uses="use state, only: short, long",
        body="s = s + kind(WIDE(1))",
        step="t = t + kind(WIDE(1))",
        may_refuse=CALLEE + REGION + LOOP,
    ),
    Hazard(
        "macro_as_callee",
        top=two_ways("STEP", "step", "leap"),
        work_uses="use lib, only: step, leap",
        lib_routines=lines("subroutine leap(x, y)", "integer :: x, y", "y = x", "end subroutine"),
        call="call STEP(s, b(i))",
        may_refuse=CALLEE + CLONES + LOOP + FIXES,
    ),
    Hazard(
        "macro_as_sentinel",
        top=lines("#ifdef _OPENMP", "#define OMP !$omp", "#else", "#define OMP !", "#endif"),
        above="OMP parallel do private(s)",
        serial=True,
        may_refuse=INLINE + REGION,
    ),
    Hazard(
        "overridable_default",
        top=lines("#ifndef LAG", "#define LAG 0", "#endif"),
        opener="do i = 2, n",
        body="s = s + b(i - LAG)",
        builds=["", "-DLAG=1"],
        serial=True,
    ),
    Hazard(
        "macro_redefined_below_callee",
        top="#define GAIN 3",
        step="t = t + GAIN",
        work=lines("#undef GAIN", "#define GAIN 4"),
        body="s = GAIN*s",
        may_refuse=CALLEE + DEVICE,
    ),
    Hazard(
        "macros_named_like_fresh_names",
        step_locals="integer :: u",
        step=lines("u = x", "t = t + u"),
        work=lines(
            "#ifdef OTHER",
            *(f"#define {name} 1" for name in FRESH),
            "#endif",
        ),
    ),
]
