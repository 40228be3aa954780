"""What the options of each compiler mean. Those of gfortran and flang are checked against them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from fortflow.project.build import UNLIMITED, Build
from fortflow.project.command_lines import compiler_call, split
from fortflow.project.compilers import by_name, identify
from fortflow.project.flags import interpret
from fortflow.records import UNKNOWN_DIALECT


def build_of(line, complete=True):
    call = compiler_call(split(line), ".")
    return interpret(call, list(call.arguments), by_name(call.compiler), complete)


def kinds(line):
    dialect = build_of(line).dialect
    return dialect.real_kind, dialect.double_kind, dialect.integer_kind


def printed(line, text):
    if shutil.which(line.split()[0]) is None:
        pytest.skip("the compiler is not installed")
    Path("p.F90").write_text(text)
    host = ["-foffload=disable"] if line.startswith("gfortran") else []
    subprocess.run([*line.split(), *host, "p.F90", "-o", "p"], check=True, capture_output=True)
    return subprocess.run(["./p"], check=True, capture_output=True, text=True).stdout.split()


@pytest.mark.parametrize(
    "line",
    [
        "gfortran",
        "gfortran -fdefault-real-8",
        "gfortran -fdefault-double-8 -fdefault-real-8 -fdefault-integer-8",
        "gfortran -fdefault-real-16",
        "gfortran -fdefault-real-8 -fdefault-real-16 -fdefault-double-8",
        "gfortran -fdefault-real-8 -fno-default-real-8",
        "flang-new-22 -fdefault-real-8",
        "flang-new-22 -fdefault-real-8 -fdefault-double-8 -fdefault-integer-8",
    ],
)
def test_kinds_are_the_compilers(line):
    found = printed(line, "print *, kind(1.0), kind(1d0), kind(1)\nend\n")
    assert kinds(line) == tuple(map(int, found))


@pytest.mark.parametrize(
    "flags", ["", "-fno-automatic -fopenmp", "-fmax-stack-var-size=0", "-fno-automatic -fautomatic"]
)
def test_static_locals_are_gfortrans(flags):
    text = """
        integer(8) :: a, b
        call where(a)
        call deeper(b)
        print *, a == b
        end
        subroutine deeper(at)
          integer(8) :: at
          call where(at)
        end
        subroutine where(at)
          integer(8) :: at
          integer :: local
          at = loc(local)
        end
    """
    line = f"gfortran {flags}"
    assert build_of(line).dialect.static_locals is (printed(line, text) == ["T"])


@pytest.mark.parametrize("flags", ["", "-std=f95", "-std=f95 -frealloc-lhs", "-fno-realloc-lhs"])
def test_reallocation_is_gfortrans(flags):
    text = "real, allocatable :: a(:)\nallocate(a(3))\na = (/1., 2./)\nprint *, size(a)\nend\n"
    line = f"gfortran {flags}"
    assert build_of(line).dialect.reallocates is (printed(line, text) == ["2"])


@pytest.mark.parametrize("line", ["gfortran -fopenmp -fopenacc", "flang-new-22 -fopenmp"])
def test_macros_are_the_compilers(line, monkeypatch):
    # The version is read from the compiler's links, which the tests' own gfortran would hide.
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    program, *flags = line.split()
    if shutil.which(program) is None:
        pytest.skip("the compiler is not installed")
    Path("e.F90").write_text("")
    done = subprocess.run([*line.split(), "-E", "-dM", "e.F90"], capture_output=True, text=True)
    real = dict(row.split(None, 2)[1:] for row in done.stdout.splitlines() if "#define" in row)
    call = compiler_call(line.split(), ".")
    derived = interpret(call, flags, identify(program, "."), True).predefined
    assert "_OPENMP" in derived
    for name, value in derived.items():
        assert name in real
        assert value == real[name] or any(part in name.lower() for part in ("minor", "patch"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gfortran -freal-4-real-8", (0, 0, 4)),
        ("ifort -r8 -i8", (8, 8, 8)),
        ("ifx -real-size 64 -double-size 128 -integer-size 16", (8, 16, 2)),
        ("ifort.exe /real-size:64 /nologo", (8, 8, 4)),
        ("ifort -fdefault-real-8", (4, 8, 4)),
        ("nvfortran -Mr8", (8, 8, 4)),
        ("crayftn -s real64 -sinteger64", (8, 0, 8)),
        ("xlf90_r -qrealsize=8 -qintsize=8", (8, 16, 8)),
        ("xlf -qautodbl=dbl4", (0, 0, 4)),
        ("nagfor -r8", (0, 0, 0)),
        ("nagfor -kind=byte -r8", (8, 16, 4)),
        ("mpif90 -O2", (4, 8, 4)),
        ("mpif90 -fdefault-real-8", (8, 16, 4)),
        ("mpif90 -r8", (8, 0, 4)),
        ("ftn -s default64", (8, 0, 8)),
    ],
)
def test_kinds(line, expected):
    assert kinds(line) == expected


@pytest.mark.parametrize(
    ("setting", "value", "lines"),
    [
        ("static_locals", True, "ifx -save|nvfortran -Msave|ftn -ev|xlf90 -qsave|nagfor -save"),
        ("static_locals", False, "gfortran|ifx -auto|ifx -qopenmp|nvfortran -Mrecursive|xlf95"),
        ("static_locals", None, "ifort|nvfortran|xlf|mpif90|gfortran -fmax-stack-var-size=100"),
        ("zeroed_locals", True, "gfortran -finit-local-zero -finit-real=zero|crayftn -e 0"),
        ("zeroed_locals", None, "gfortran -finit-integer=0|ifx -init=zero|ifort -zero"),
        ("zeroed_locals", None, "gfortran -finit-local-zero -finit-real=snan"),
        ("zeroed_locals", False, "gfortran|mpif90"),
        ("reallocates", False, "ifort -assume byterecl,norealloc_lhs|nvfortran -Mallocatable=95"),
        ("reallocates", False, "crayftn -dw|flang -fno-realloc-lhs"),
        ("reallocates", True, "ifx|xlf2008_r|xlf90 -qxlf2003=polymorphic:autorealloc|mpifort"),
        ("standard", 1995, "gfortran -std=f95|ifx -stand f95|nagfor -f95|xlf -qlanglvl=95std"),
        ("standard", 2008, "gfortran -std=f2008ts|ifort -std08|ifx -stand f08"),
        ("standard", 0, "gfortran|gfortran -std=f95 -std=legacy"),
        ("openmp", True, "ifx -fiopenmp|nvfortran -mp=gpu|ftn -homp|ftn -h omp|xlf -qsmp=omp"),
        ("openmp", False, "gfortran -fopenmp -fno-openmp|gfortran -fopenmp-simd|ifort -mp"),
        ("openacc", True, "gfortran -fopenacc|nvfortran -acc=gpu|ftn -hacc"),
        ("compiler", "gnu", "mpif90 -finit-local-zero|x86_64-linux-gnu-gfortran-12|gcc"),
        ("compiler", "gnu", "ccache gfortran|env A=/b gfortran|sh libtool --mode=compile gfortran"),
        ("compiler", "intel", r"mpiifx|ftn -qopenmp|C:\intel\ifx.exe"),
        ("compiler", "", "mpif90|mpif90 -fopenmp|fc -o gfortran"),
    ],
)
def test_dialect(setting, value, lines):
    found = {line: getattr(build_of(line).dialect, setting) for line in lines.split("|")}
    assert found == dict.fromkeys(found, value)


@pytest.mark.parametrize(
    ("setting", "value", "lines"),
    [
        ("form", "fixed", "-ffixed-form|-fixed|-nofree|-FI|-Mfixed|-f fixed|-qfixed|-qfixed=90"),
        ("form", "free", "-ffree-form|-free|-nofixed|-FR|-Mfree|-f free|-qfree=f90|-FI -FR"),
        ("form", "", "-O2|-free-stuff"),
        ("fixed_length", 132, "-ffixed-line-length-132|-extend-source|-132|-Mextend|-N 132"),
        ("fixed_length", 80, "-extend-source 80|-ffixed-line-length=80|-qfixed=80|-N80"),
        ("fixed_length", UNLIMITED, "-ffixed-line-length-none|-ffixed-line-length-0"),
        ("fixed_length", 0, "-ffree-line-length-80"),
        ("free_length", 80, "-ffree-line-length-80"),
        ("cpp", True, "-cpp|-fpp|-Mpreprocess|-eZ|-e mZ|-x f95-cpp-input|-qpreprocess"),
        ("cpp", False, "-O2|-cpp -nocpp|-extend-source"),
        ("debug_lines", True, "-fd-lines-as-code|-d-lines|-Mdlines|-qdlines|-ed"),
        ("debug_lines", False, "-O2|-fd-lines-as-comments|-debug all"),
        ("defines", {"A": "1", "B": "x y", "C": ""}, "-DA -D 'B=x y' -DC=|-Wp,-DA,-DC= '-DB=x y'"),
        ("undefines", ["B"], "-WF,-DA,-UB|-UA -UA -DA -U B"),
        ("include", ["a", "../b", "/c", "m"], "-Jm -isystem /c -Ia -I ../b"),
    ],
)
def test_reading(setting, value, lines):
    found = {line: getattr(build_of(f"fc {line} -c a.f"), setting) for line in lines.split("|")}
    assert found == dict.fromkeys(found, value)


def test_no_default_is_taken_while_some_options_are_not_known():
    assert build_of("mpif90 -O2", complete=False).dialect == UNKNOWN_DIALECT
    build = build_of("gfortran -fdefault-real-8", complete=False)
    assert (build.dialect.real_kind, build.dialect.double_kind) == (8, 0)
    assert build.debug_lines is build.dialect.static_locals is None


def test_a_wrapper_defines_only_what_every_compiler_would():
    assert list(build_of("mpif90 -fopenmp").predefined) == ["_OPENMP"]
    assert build_of("gfortran-9").predefined["__GNUC__"] == "9"
    assert build_of("flang -fopenmp -fopenmp-version=50").predefined["_OPENMP"] == "201811"


def test_the_key_ignores_what_changes_no_answer():
    assert build_of("gfortran -O2 -c a.f").key() == build_of("/bin/gfortran -g -c b.f").key()
    assert build_of("gfortran").key() != build_of("gfortran -fno-automatic").key() != Build().key()
