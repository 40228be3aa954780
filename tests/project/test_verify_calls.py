"""Which options and programs `--verify` passes on, and how it reads a compiler's errors."""

import pytest

from fortflow.project.compilers import is_fortran_driver
from fortflow.project.verification.arguments import passed
from fortflow.project.verification.messages import first_error


@pytest.mark.parametrize(
    "options",
    [
        "-O2 -g -Wall -Werror=line-truncation -std=f2008 -pedantic -march=native -cpp",
        "-fdefault-real-8 -ffree-line-length-none -finit-integer=-999 -fcheck=bounds,do -fPIC",
        "-x f95-cpp-input --param max-inline-insns-auto=9 -foffload=disable",
        "-real-size 64 -check bounds,uninit -fp-model precise -FR -qopenmp -openmp",
        "-Mfree -Mr8 -mp=gpu -h omp -s real64 -qsmp=omp:noopt",
    ],
)
def test_options_that_bear_on_the_source_are_passed(options):
    assert passed(options.split(), "") == options.split()


@pytest.mark.parametrize(
    "options",
    [
        "-c a.f90 -o a -oa.o -S -E -fsyntax-only -fpreprocessed b.o -lm -L lib",
        "-J mod -Jmod -module mod -module-dir mod -qmoddir=mod -mdir mod -I inc -D A -DB -U C",
        "-MD -MMD -M -MP -MF a -MT a -MQa -Wp,-MD,a -gen-dep=a -save-temps -save-temps=obj",
        "-fdump-tree-all -dumpdir d -dumpbase b -fopt-info=f -aux-info f -time=../t -unknown=/f",
        "-wrapper gdb,--args -B bin -Bbin --prefix=bin -specs=s -specs s --specs=s --spec s",
        "-fplugin=p --plugin=p -iplugindir=d -fpass-plugin=p -load p -plugin p -fuse-ld=l",
        "-Xflang -load -Xflang p -Xassembler -x -mllvm -x -Wa,-a -Wl,-x -fcompare-debug=-Bbin",
        "-fc=p -f90=p -config=c --config=c -profile=p -fpp-name=p -Qlocation,fpp,d -Yc,d -Fc",
        "-A@options -ffoo=$(x) -ffoo=a;b -fdiagnostics-color=always",
    ],
)
def test_outputs_and_programs_are_left_out(options):
    assert passed([*options.split(), "-O1"], "") == ["-O1"]


def test_a_folder_of_intrinsic_modules_is_found_from_the_build():
    option = "-fintrinsic-modules-path"
    assert passed([option, "a", f"{option}=../b"], "/x/y") == [option, "/x/y/a", option, "/x/b"]


def test_names_of_compilers():
    known = (
        "gfortran x86_64-linux-gnu-gfortran-12 flang-new-22 ifx.exe xlf2008_r mpif90.openmpi ftn"
    )
    others = "gcc-ar fc-cache gfortran-helper gfortran.sh sh python3 make"
    assert all(map(is_fortran_driver, known.split()))
    assert not any(map(is_fortran_driver, others.split()))


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            "a.f90:2:1:\n\n    2 | call error(1)\n      | 1\nWarning: Unused\n"
            "a.f90:7:3:\n\n    7 | x = y\n      |   1\nError: No type\n",
            "Error: No type",
        ),
        (
            "error: Semantic errors in a.f90\n./a.f90:7:1: error: No type\n  x = y\n",
            "error: No type",
        ),
        ("a.f90(7): error #6404: No type.   [Y]\n  x = y\n", "error #6404: No type.   [Y]"),
        ("NVFORTRAN-S-0038-No type (a.f90: 7)\n", "NVFORTRAN-S-0038-No type (a.f90: 7)"),
        ("ftn-113 ftn: ERROR S, File = a.f90, Line = 7, Column = 5\n  No type\n", "No type"),
        ('"a.f90", line 7.5: 1516-036 (S) No type.\n', "(S) No type."),
        ("Error: a.f90, line 7: No type\n", "Error: a.f90, line 7: No type"),
        ("a.f90:7: no\ntype\n", "a.f90:7: no type"),
    ],
)
def test_the_first_error_is_picked(output, message):
    assert first_error(output, ["a.f90", "data.f90"]) == ("a.f90", 7, message)
