"""Hazards of state that no variable of the routine shows."""

from .skeleton import Hazard
from .words import DEVICE, INLINE, LOOP, REGION, lines

IEEE = "use, intrinsic :: ieee_arithmetic"
THIRD = "print '(z8)', real(v - 1)/real(-u)"

# It stands in for MPI, and reads the buffer of a send only when that is waited for.
MPI = """
    static int *pending;
    void mpi_isend_(int *buffer) { pending = buffer; }
    void mpi_wait_(int *request, int *status) {
        volatile int stack[256];
        for (int each = 0; each < 256; each++) stack[each] = -1;
        status[0] = pending[0] + pending[1];
    }
    """

HAZARDS = [
    Hazard("ieee_inquiry", uses=IEEE, body="if (ieee_is_nan(real(s))) s = 0", may_refuse=DEVICE),
    Hazard(
        "rounding_set_in_region",
        uses=IEEE,
        below="call ieee_set_rounding_mode(ieee_up)",
        after=THIRD,
        may_refuse=REGION,
    ),
    Hazard(
        "rounding_set_in_callee",
        step_uses=IEEE,
        step_end="call ieee_set_rounding_mode(ieee_up)",
        after=THIRD,
        may_refuse=INLINE + LOOP,
    ),
    Hazard(
        "rounding_set_before_loop",
        uses=IEEE,
        main_before=lines("!$omp parallel", "!$omp end parallel"),
        before="call ieee_set_rounding_mode(ieee_down)",
        body="s = s + modulo(transfer(1.0/real(u), 1), 2)",
        real_threads=True,
        may_refuse=REGION + LOOP,
    ),
    Hazard(
        "flag_raised_in_loop",
        uses=IEEE,
        locals=lines("real :: h(n)", "logical :: raised"),
        before="h = 0",
        body="h(i) = 1.0/real(n - i)",
        after=lines("call ieee_get_flag(ieee_divide_by_zero, raised)", "print *, raised, h(1)"),
        real_threads=True,
        may_refuse=LOOP,
    ),
    Hazard(
        "flag_queried_in_region",
        uses=IEEE,
        locals=lines("real :: h", "logical :: raised"),
        before=lines("raised = .false.", "h = 1.0/real(v - 2)"),
        above="call ieee_get_flag(ieee_divide_by_zero, raised)",
        after="print *, raised, h",
        may_refuse=REGION + LOOP,
    ),
    Hazard(
        "pending_send",
        files={"mpi.c": MPI},
        locals="integer :: buffer(64), request, status(6), error",
        below=lines("buffer = b(1)", "call mpi_isend(buffer, 64, 7, 0, 1, 0, request, error)"),
        after=lines("call mpi_wait(request, status, error)", "print *, status(1)"),
        may_refuse=REGION,
    ),
    Hazard(
        "dummy_of_extent_one",
        step_dummies="integer :: x, y(1)",
        step=lines("k = 2", "y(k) = y(k) + y(k - 1)"),
        step_last="y(1) = y(1) + t",
        opener="do i = 1, n - 1",
        builds=["-fno-bounds-check"],
        serial=True,
    ),
    Hazard(
        "overlapping_actuals",
        main_call="call run(p, p(2))",
        serial=True,
    ),
]
