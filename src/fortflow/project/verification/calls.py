"""Works out how the compiler is called on a file.

Invariant: a program that a project's file names is used only if it has the name of a Fortran
compiler and lies in a folder of PATH. Only `$FC`, which is the user's own, may be anything else.
"""

import os
import re
import shutil
from functools import cache
from typing import NamedTuple

from fortflow.project.build import FIXED_SUFFIXES, UNLIMITED, Build, Command
from fortflow.project.command_lines import ResponseFiles, compiler_call, split
from fortflow.project.compilers import identify, is_fortran_driver
from fortflow.project.errors import InputError
from fortflow.project.flags import interpret
from fortflow.project.summaries import Head
from fortflow.project.verification.arguments import passed

OPENMP, OPENACC = "OpenMP", "OpenACC"

# For each family: the options for OpenMP, for OpenACC, and for long lines of fixed form.
_SPELLINGS = {
    "gnu": ("-fopenmp", "-fopenacc", "-ffixed-line-length-{}"),
    "flang": ("-fopenmp", "-fopenacc", "-ffixed-line-length={}"),
    "intel": ("-qopenmp", "", "-132"),
    "nvidia": ("-mp", "-acc", "-Mextend"),
    "cray": ("-homp", "-hacc", "-N{}"),
    "ibm": ("-qsmp=omp", "", "-qfixed={}"),
    "nag": ("-openmp", "", "-132"),
}
_USUAL_SUFFIXES = {".f", ".for", ".f90", ".f95", ".f03", ".f08"}  # a capital one asks for cpp


class Call(NamedTuple):
    """All of a compilation but its source and its output. Paths are absolute."""

    program: tuple[str, ...]
    options: tuple[str, ...]
    folders: tuple[str, ...]  # of includes and modules
    suffix: str  # to add to the source's name, where its own would have it read otherwise
    full: str  # the option that compiles as far as can be
    quick: str  # the one that is enough to write its modules
    switch: str  # what was added for directives
    lacks: str  # the directives that were asked for, if the compiler has none such

    @property
    def name(self) -> str:
        return os.path.basename(self.program[0])


class Calls:
    """`builds` are those of all the files. One without a compiler gets that of the others."""

    def __init__(self, builds: list[Build]) -> None:
        self._default = next((b for b in builds if b.command.compiler), Build())
        self._responses = ResponseFiles()
        self._program = cache(_program)
        self._exists = cache(os.path.isdir)

    def of(self, path: str, head: Head, build: Build, directives: str) -> Call:
        """`directives` is `OPENMP` or `OPENACC` to have those on, or else empty."""
        named = build if build.command.compiler else self._default
        program = self._program(named.command.compiler)
        own = compiler_call(list(program), "")
        compiler = identify(own.compiler, "")
        if named.command.compiler and named.dialect.compiler:
            compiler = compiler._replace(family=named.dialect.compiler)
        directory = build.command.directory
        options = passed(self._responses.expand(build.command)[0], directory)
        said = interpret(Command(), [*own.arguments, *options], compiler, False)
        openmp, openacc, length = _SPELLINGS[compiler.family or said.dialect.compiler or "gnu"]
        if head.fixed and head.line_length != (said.fixed_length or 72):
            options.append(length.format(head.line_length or UNLIMITED))
        elif not head.fixed and build.line_length and compiler.family == "gnu":
            options.append(f"-ffree-line-length-{build.line_length}")
        switch, is_on = {
            OPENMP: (openmp, said.dialect.openmp),
            OPENACC: (openacc, said.dialect.openacc),
        }.get(directives, ("", True))
        folders = [os.path.dirname(path), *build.include, *[directory] * bool(directory)]
        folders += _searched_folders(head, build)
        quick = "-fsyntax-only" if compiler.family in ("gnu", "flang") else "-c"
        # flang checks OpenACC, but cannot yet make code of it.
        full = quick if compiler.family == "flang" and switch == openacc and not is_on else "-c"
        return Call(
            program,
            (*_macros(build), *options, *[switch] * bool(switch and not is_on)),
            tuple(filter(self._exists, dict.fromkeys(map(os.path.abspath, folders)))),
            _suffix(path, head, said),
            full,
            quick,
            "" if is_on else switch,
            "" if is_on or switch else directives,
        )


def _program(named: str) -> tuple[str, ...]:
    """Return the words that call the compiler, the first of them an absolute path."""
    if named:
        return (_on_path(named),)
    try:
        first, *others = split(os.environ.get("FC", "")) or ["gfortran"]
    except ValueError as error:
        raise InputError(f"cannot verify: FC cannot be read: {str(error).lower()}") from None
    if (found := shutil.which(first)) is None:
        advice = "set FC, or 'compiler' in fortflow.toml"
        raise InputError(f"cannot verify: the compiler '{first}' is not installed; {advice}")
    return (os.path.abspath(found), *others)


def _on_path(named: str) -> str:
    folder, name = os.path.split(named)
    if "\0" in named or not is_fortran_driver(name):
        raise InputError(f"cannot verify: the build's '{named}' is no known Fortran compiler")
    folders = list(filter(os.path.isabs, os.get_exec_path()))  # `.` would be the project itself
    if folder:
        real = os.path.realpath(folder) if os.path.isabs(folder) else ""
        folders = [each for each in folders if os.path.realpath(each) == real]
    if (found := shutil.which(name, path=os.pathsep.join(folders))) is None:
        raise InputError(f"cannot verify: the build's compiler '{named}' is not on PATH")
    return found


def _macros(build: Build) -> list[str]:
    """GCC would take a name that begins with `@` for a file of further options."""
    defined = [f"-D{name}" + f"={value}" * (value != "1") for name, value in build.defines.items()]
    options = defined + [f"-U{name}" for name in build.undefines]
    return [each for each in options if re.match(r"-.[A-Za-z_]", each)]


def _searched_folders(head: Head, build: Build) -> list[str]:
    """Return those in which a search of the source tree has found an include."""
    return [
        os.path.abspath(path).removesuffix(os.path.normpath(name))
        for name in head.searched()
        for path in build.tree.find(name)[:1]
    ]


def _suffix(path: str, head: Head, said: Build) -> str:
    """Every compiler knows these four, whereas each has its own options for the form and cpp."""
    own = os.path.splitext(path)[1]
    fixed = said.form == "fixed" if said.form else own.lower() in FIXED_SUFFIXES
    has_cpp = said.cpp or own.isupper()
    if own.lower() in _USUAL_SUFFIXES and fixed == head.fixed and has_cpp >= head.preprocessed:
        return ""
    suffix = ".f" if head.fixed else ".f90"
    return suffix.upper() if head.preprocessed else suffix
