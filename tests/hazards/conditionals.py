"""Hazards of `#if`: text that only some configurations have, and text that differs among them."""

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
    either,
    guarded,
    lines,
)

OTHER_STEP = lines(
    "subroutine step(x, y)",
    "  integer :: x, y",
    "  x = x + 1",
    "  total = mod(3*total + x, 101)",
    "  y = y - total",
    "end subroutine step",
)

HAZARDS = [
    Hazard("conditional_elsewhere", main_before=guarded("bias = 4")),
    Hazard("guarded_statement", body=guarded("s = s + 1")),
    Hazard("guarded_statement_in_callee", step=guarded("t = t + x")),
    Hazard("guarded_recurrence", body=guarded(RECURRENCE), serial=True),
    Hazard(
        "nested_and_chained_guards",
        body=lines("#if LEVEL == 1", "s = s + 1", "#elif LEVEL > 1", guarded(RECURRENCE), "#endif"),
        builds=["", "-DLEVEL=1", "-DLEVEL=2 -DOTHER"],
        serial=True,
    ),
    Hazard("guarded_write", below=guarded("v = 7"), after="print *, v"),
    Hazard(
        "guarded_write_of_dummy",
        step_end=guarded("x = x + 1"),
        call=lines("call step(s, b(i))", "a(i) = s"),
        may_refuse=DEVICE,
    ),
    Hazard(
        "guarded_write_in_another_file",
        step=guarded("total = mod(3*total + x, 101)"),
        apart=True,
        serial=True,
    ),
    Hazard(
        "guarded_read_of_dummy",
        step=guarded("t = t + y"),
        step_last="y = t",
        never=r"intent\(out\) :: y",
        may_refuse=DEVICE,
    ),
    Hazard("guarded_read_afterwards", after=guarded("print *, s, u, w")),
    Hazard("guarded_use_of_idle_names", before=guarded("idle = spare", "v = v + idle")),
    Hazard("guarded_call", step=guarded("call helper(t)"), may_refuse=DEVICE),
    Hazard(
        "guarded_call_of_callee",
        main_uses="use lib",
        main_after=guarded("call step(p(1), q(1))"),
        may_refuse="remove",
    ),
    Hazard("guarded_exit", body=guarded("if (s > 15) exit"), serial=True),
    Hazard("guarded_return_in_callee", step=guarded("if (x > 15) return"), may_refuse=DEVICE),
    Hazard(
        "guarded_jump",
        below=guarded("if (u > 0) go to 10"),
        after=lines("b(2) = 0", "10 continue"),
        may_refuse=REGION,
    ),
    Hazard(
        "guarded_declaration",
        locals=guarded("integer :: h"),
        body=guarded("h = 2*s", "s = s + h"),
        may_refuse=LOOP,
    ),
    Hazard(
        "guarded_declaration_in_callee",
        step_locals=guarded("integer :: u"),
        step=guarded("u = 2*x", "t = t + u"),
        may_refuse=DEVICE,
    ),
    Hazard(
        "guarded_declaration_hides_module",
        locals=guarded("integer :: bias"),
        before="bias = 6",
        below="b(1) = b(1) + bias",
        may_refuse=CLONES + DEVICE,
    ),
    Hazard(
        "guarded_save",
        step_locals=lines("integer :: last", guarded("save :: last")),
        step=lines(guarded("if (x > 8) t = t + last"), "last = x"),
        may_refuse=CALLEE,
        serial=True,
    ),
    Hazard(
        "guarded_use",
        uses=guarded("use state, only: h => spare"),
        body=guarded("s = s + h"),
        may_refuse=DEVICE,
    ),
    Hazard(
        "guarded_use_hides_host",
        step_uses=guarded("use state, only: bias => spare"),
        may_refuse=CALLEE + LOOP,  # `bias` is one of two variables, and effects cannot tell which
    ),
    Hazard(
        "guarded_contains",
        after=guarded("call show()"),
        end=guarded("contains", "subroutine show()", "  print *, u, w", "end subroutine"),
    ),
    Hazard(
        "guarded_case",
        body=lines(
            "select case (i)",
            "case (1)",
            "  s = 0",
            guarded("case (2:)", RECURRENCE),
            "end select",
        ),
        serial=True,
    ),
    Hazard(
        "guarded_include",
        files={"more.inc": f"{RECURRENCE}\nidle = s\n"},
        body=guarded('#include "more.inc"'),
        serial=True,
        may_refuse=REGION,
    ),
    Hazard(
        "rival_kinds",
        s=either("integer :: s", "integer(8) :: s"),
        body="b(i) = b(i) + kind(s)",
        call="call step(int(s), b(i))",
    ),
    Hazard(
        "rival_types_in_callee",
        step_t=either("integer :: t", "real :: t"),
        step="t = t/2*2",
        may_refuse=INLINE + DEVICE,
    ),
    Hazard(
        "rival_ranks",
        locals=either("integer :: h", "integer :: h(3)"),
        body=lines("h = s", "s = s + sum([h])"),
        may_refuse=CLONES + LOOP,
    ),
    Hazard(
        "rival_bounds",
        w=either("integer :: w(n)", "integer :: w(0:n)"),
        fill="w = (/(2*i, i = 1, size(w))/)",
    ),
    Hazard(
        "rival_attributes",
        step_dummies=lines(either("integer :: x", "integer, value :: x"), "integer :: y"),
        step_end="x = 0",
        call=lines("call step(s, b(i))", "a(i) = s"),
        may_refuse=INLINE + LOOP,
    ),
    Hazard(
        "rival_constants",
        state=either("integer, parameter :: lag = 0", "integer, parameter :: lag = 1"),
        uses="use state, only: lag",
        opener="do i = 2, n",
        body="s = s + b(i - lag)",
        apart=True,
        serial=True,
    ),
    Hazard(
        "rival_constants_in_callee",
        step_locals=either("integer, parameter :: c = 0", "integer, parameter :: c = 1"),
        step="if (c > 0) t = t + 5",
        may_refuse=INLINE + DEVICE,
    ),
    Hazard(
        "rival_do_openers",
        opener=either("do i = 1, n", "do i = n, 2, -1"),
        may_refuse=LOOP + CLONES,
    ),
    Hazard(
        "rival_if_openers",
        step=lines(either("if (x > 15) then", "if (x < 15) then"), "  t = 0", "end if"),
        may_refuse=INLINE + LOOP,
    ),
    Hazard(
        "guarded_construct",
        above=guarded("if (v > 5) then"),
        below=guarded("end if"),
        may_refuse=LOOP + CLONES,
    ),
    Hazard(
        "rival_headers",
        step_header=either("subroutine step(x, y)", "subroutine step(y, x)"),
        call=lines("call step(s, b(i))", "a(i) = s"),
        may_refuse=CALLEE + LOOP + FIXES,
    ),
    Hazard(
        "rival_procedures",
        step_above=lines("#ifdef OTHER", OTHER_STEP, "#else"),
        step_below="#endif",
        serial=True,
        may_refuse=CALLEE + FIXES,
    ),
    Hazard(
        "rival_modules",
        files={
            "second.f90": lines(
                "module second", "integer :: total = 0", "contains", OTHER_STEP, "end\n"
            )
        },
        work_uses=either("use lib, only: step", "use second, only: step"),
        serial=True,
        may_refuse=CALLEE,
    ),
    Hazard(
        "conditional_in_statement",
        first=lines("s = a(i) + w(i) &", guarded("  + b(max(i - 1, 1)) &"), "  + u"),
        serial=True,
        may_refuse=REGION,
    ),
    Hazard(
        "conditional_in_statement_of_callee",
        step=lines("t = t &", guarded("  + spare*x &"), "  + 1"),
        may_refuse=INLINE + DEVICE,
    ),
    Hazard(
        "conditional_in_arguments",
        step_header=lines("subroutine step(x, &", guarded("  z, &"), "  y)"),
        step_locals=guarded("integer :: z"),
        step=guarded("t = t + z"),
        call=lines("call step(s, &", guarded("  v, &"), "  b(i))"),
        may_refuse=CALLEE + REGION + LOOP + FIXES,
    ),
    Hazard(
        "conditional_in_declaration",
        locals=lines("integer :: h &", guarded("  , g &"), "  , f"),
        before=lines("h = 1", guarded("g = 2")),
        below=lines("b(1) = b(1) + h", guarded("b(2) = b(2) + g")),
        may_refuse=REGION,
    ),
]
