"""Tells which compiler a command calls, and which macros that one defines.

Invariant: no program is run. A name, the target of a link, and CMake's notes are the evidence.
"""

import glob
import os.path
import re
import shutil
import sys
from functools import lru_cache
from typing import NamedTuple


class Compiler(NamedTuple):
    family: str = ""  # as in `Dialect.compiler`
    name: str = ""  # without folder, target and version
    version: tuple[int, ...] = ()


_FAMILIES = {
    "gnu": "gfortran gcc g77 f951 mpigfortran",
    "flang": "flang amdflang armflang mpiflang",
    "intel": "ifort ifx mpiifort mpiifx",
    "nvidia": "nvfortran pgfortran pgf77 pgf90 pgf95",
    "cray": "crayftn",
    "ibm": "xlf xlf90 xlf95 xlf2003 xlf2008 xlcuf mpixlf mpixlf90 mpixlf95 mpixlf2003 mpixlf2008",
    "nag": "nagfor",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_CMAKE_NAMES = {
    "GNU": "gfortran",
    "LLVMFlang": "flang",
    "Flang": "armflang",
    "Intel": "ifort",
    "IntelLLVM": "ifx",
    "NVHPC": "nvfortran",
    "PGI": "pgfortran",
    "Cray": "crayftn",
    "XL": "xlf",
    "NAG": "nagfor",
}
_WRAPPER = re.compile(r"(mpif(ort|c|\d\d)|h5p?fc|caf|ftn|fc|f77|f9[05])([.-].*)?")
# What may follow the name of a compiler, and does not make it another tool, as in `gcc-ar`.
_VARIANT = re.compile(r"([-_.]?([0-9]+|new|mp|r|mpich|openmpi|exe))*+")
_LAUNCHER = re.compile(r"s?ccache|distcc|icecc|env|time|nice|scorep")
_ASSIGNMENT = re.compile(r"\w+=")

# Taken where the version is not known.
_RECENT = {"gnu": (14,), "flang": (20,), "intel": (2025,), "nvidia": (25, 1), "cray": (18,)}
_OPENMP = {"gnu": 201511, "flang": 201107, "intel": 202011, "nvidia": 202011, "cray": 201811}
_OPENACC = {"flang": 202211}


def by_name(path: str) -> Compiler:
    """Understands names such as `x86_64-linux-gnu-gfortran-12`, `xlf90_r` and `ifx.exe`."""
    name = re.split(r"[/\\]", path)[-1].lower().removesuffix(".exe")
    for part in reversed(name.split("-")):
        stem = re.sub(r"_r$", "", part)
        stem = stem if stem in _FAMILY_OF else stem.rstrip("0123456789")
        if stem in _FAMILY_OF:
            return Compiler(_FAMILY_OF[stem], stem, _numbers(name.rpartition(stem)[2]))
    return Compiler()


def position(words: list[str]) -> int:
    """Return the index of the compiler in a command, or its length if there is none."""
    if words and is_compiler(words[0]):
        return 0
    plain = [i for i, word in enumerate(words) if word[:1] not in "-@"]
    plain = [i for i in plain if not _LAUNCHER.fullmatch(os.path.basename(words[i]))]
    plain = [i for i in plain if not _ASSIGNMENT.match(words[i])]
    for index in plain[:4]:  # as in `sh libtool --mode=compile gfortran`
        if index and words[index - 1] in ("-o", "-c", "-I", "-J", "-D"):
            break
        if is_compiler(words[index]):
            return index
    return plain[0] if plain else len(words)


@lru_cache(maxsize=64)
def is_compiler(word: str) -> bool:
    name = os.path.basename(word)
    if re.search(r"\.([fF]\w*|o)$", name) or _ASSIGNMENT.match(word):
        return False
    return bool(by_name(word).family or _WRAPPER.fullmatch(name))


def is_fortran_driver(name: str) -> bool:
    """Tell whether a program is safe to run for its name, which is stricter than `is_compiler`."""
    name, wrapper = name.lower(), _WRAPPER.fullmatch(name.lower())
    stem = by_name(name).name or (wrapper[1] if wrapper else "")
    return bool(stem and _VARIANT.fullmatch(name.rpartition(stem)[2]))


def identify(path: str, directory: str) -> Compiler:
    """Also follow links, as from `f95` to `gfortran-12`."""
    named = by_name(path)
    if named.version or not path or "\0" in path:
        return named
    found = shutil.which(os.path.join(directory, path) if os.sep in path else path)
    target = by_name(os.path.realpath(found)) if found else Compiler()
    if not named.family:
        return target
    return named._replace(version=target.version) if target.family == named.family else named


def of_cmake(folder: str) -> tuple[str, Compiler]:
    """Return the path of the compiler with which CMake has set up a folder, and what it is."""
    pattern = os.path.join(glob.escape(folder), "CMakeFiles", "*", "CMakeFortranCompiler.cmake")
    try:
        newest = max(glob.glob(pattern), key=os.path.getmtime)
        with open(newest, encoding="utf-8", errors="replace") as stream:
            notes = dict(re.findall(r'set\(CMAKE_Fortran_COMPILER(\w*) "(.*)"\)', stream.read()))
    except (OSError, ValueError):
        return "", Compiler()
    compiler = by_name(_CMAKE_NAMES.get(notes.get("_ID", ""), ""))
    return notes.get("", ""), compiler._replace(version=_numbers(notes.get("_VERSION", "")))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"[0-9]{1,8}", text))


def predefined(compiler: Compiler, openmp: bool, openacc: bool) -> dict[str, str]:
    """Return the macros by which code tells compilers apart, and those of the directives."""
    family = compiler.family
    major, minor, patch = (*(compiler.version or _RECENT.get(family, ())), 0, 0, 0)[:3]
    macros: dict[str, int] = {}
    if family == "gnu":
        macros = {"__GFORTRAN__": 1, "_LANGUAGE_FORTRAN": 1, "__GNUC__": major}
        macros |= {"__GNUC_MINOR__": minor, "__GNUC_PATCHLEVEL__": patch}
    elif family == "flang":
        macros = {"__flang__": 1, "__flang_major__": major}
        macros |= {"__flang_minor__": minor, "__flang_patchlevel__": patch}
    elif compiler.name.endswith("ifx"):
        release = major * 10_000 + minor * 100 + patch
        macros = {"__INTEL_COMPILER": release, "__INTEL_LLVM_COMPILER": release}
    elif family == "intel":
        macros = {"__INTEL_COMPILER": 2021 if major > 2000 else major * 100 + minor * 10}
    elif family == "nvidia":
        macros = {"__PGI": 1, "__PGIC__": major, "__PGIC_MINOR__": minor, "__NVCOMPILER": 1}
        macros |= {"__NVCOMPILER_MAJOR__": major, "__NVCOMPILER_MINOR__": minor}
    elif family == "cray":
        macros = {"_CRAYFTN": 1, "_RELEASE_MAJOR": major, "_RELEASE_MINOR": minor}
    elif family == "ibm":
        macros = {"__IBMC__": (major or 16) * 100 + minor * 10}
    elif family == "nag":
        macros = {"NAGFOR": 1}
    if family in ("flang", "intel", "nvidia") and sys.platform == "linux":
        macros["__linux__"] = 1
    if openmp:
        macros["_OPENMP"] = _OPENMP.get(family, 201511)
    if openacc:
        macros["_OPENACC"] = _OPENACC.get(family, 201711)
    return {name: str(value) for name, value in macros.items()}
