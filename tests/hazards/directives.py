"""Hazards of the directives that a program already has."""

from .skeleton import Hazard
from .words import (
    DEVICE,
    LOOP,
    RECURRENCE,
    REGION,
    guarded,
    lines,
)

THREADED = "!$omp parallel do private(s)"


def with_openmp(text):
    return lines("#ifdef _OPENMP", text, "#endif")


def above_its_loop(directive):
    return rf"{directive}.*\n *do i = "


HAZARDS = [
    Hazard("sentinel_statement", body="!$ s = s + spare", step="!$ t = t + x"),
    Hazard("sentinel_recurrence", body=f"!$ {RECURRENCE}", serial=True),
    Hazard(
        "sentinel_declaration",
        uses="!$ use omp_lib, only: omp_in_parallel",
        locals="!$ logical :: h",
        before="!$ h = omp_in_parallel()",
        below=lines("!$ idle = 3", "!$ if (.not. h) u = u + idle"),
    ),
    Hazard("threaded_loop", above=THREADED, serial=True),
    Hazard("guarded_threaded_loop", above=with_openmp(THREADED), serial=True),
    Hazard(
        "threaded_loop_with_default_none",
        above="!$omp parallel do default(none) private(s) shared(a, b, w, u)",
        serial=True,
    ),
    Hazard(
        "guarded_clause",
        locals="integer :: h",
        above=lines("!$omp parallel do &", guarded("!$omp private(h) &"), "!$omp private(s)"),
        body=guarded("h = 2*s", "s = s + h"),
        builds=["", "-fopenmp", "-fopenmp -DOTHER"],
        serial=True,
        may_refuse=REGION,
    ),
    Hazard(
        "threads_around_region",
        before=lines("!$omp parallel private(i, s, u, w)", "!$omp master"),
        after=lines("!$omp end master", "!$omp end parallel"),
        may_refuse=LOOP,
    ),
    Hazard(
        "private_hides_last_value",
        after=lines("!$omp parallel private(s)", "s = 0", "!$omp end parallel", "print *, s"),
        may_refuse=LOOP,
    ),
    Hazard(
        "private_common_block",
        locals=lines("integer :: h", "common /scratch/ h"),
        before="h = 1",
        above="!$omp parallel do private(s, /scratch/)",
        body=lines("h = 2*s", "s = s + h"),
        after="print *, h",
        serial=True,
        may_refuse=REGION,
    ),
    Hazard(
        "variable_only_in_clause",
        before="idle = 1",
        above="!$omp parallel do private(s) schedule(static, v) num_threads(idle)",
        real_threads=True,
        serial=True,
    ),
    Hazard(
        "guarded_threadprivate",
        state=with_openmp("!$omp threadprivate(bias)"),
        main_before="bias = 9",
        real_threads=True,
        apart=True,
        serial=True,
    ),
    Hazard(
        "kernel",
        step_locals="!$acc routine seq",
        state="!$acc declare create(bias)",
        above="!$acc parallel loop private(s) copy(b)",
        serial=True,
    ),
    Hazard(
        "data_region_in_caller",
        main_before=lines("#ifdef _OPENACC", "!$acc data copy(p, q)", "#endif"),
        main_after=lines("#ifdef _OPENACC", "!$acc end data", "#endif"),
        # The arrays are on the device already, so that a COPY clause would move nothing.
        never=r"\A(?![\s\S]*acc update)[\s\S]*acc parallel",
        may_refuse=DEVICE,
    ),
    Hazard("vendor_directive", above="!DIR$ IVDEP", keeps=above_its_loop("IVDEP"), may_refuse=LOOP),
    Hazard(
        "guarded_vendor_directive",
        above=guarded("!GCC$ unroll 2"),
        keeps=r"unroll 2\n#endif\n *do i = ",
        may_refuse=LOOP,
    ),
    Hazard(
        "vendor_directive_in_callee",
        step=lines("!GCC$ ivdep", "do k = 1, 2", "  t = t + k", "end do"),
        never=r"ivdep\n(?! *do )",
    ),
    Hazard(
        "vendor_directive_names_variable",
        locals="!DIR$ ATTRIBUTES ALIGN : 64 :: idle",
        keeps=r"integer.*\bidle\b",
    ),
    Hazard(
        "cuda_kernel", above="!$cuf kernel do <<<*, *>>>", keeps=above_its_loop("cuf"), serial=True
    ),
]
