"""How one file is compiled.

Invariant: besides the text and its includes, `Build.key` covers all that reading and analysing
a file depend on. An empty value, 0 or None means "not known", and never stands for a default.
"""

import os.path

from msgspec import Struct
from msgspec.structs import astuple, replace

from fortflow.project.include_search import NO_TREE, SourceTree
from fortflow.records import UNKNOWN_DIALECT, Dialect
from fortflow.source.options import Options

FIXED_SUFFIXES = frozenset([".f", ".for", ".ftn", ".f77", ".fpp"])
SUFFIXES = FIXED_SUFFIXES | {".f90", ".f95", ".f03", ".f08", ".f18", ".f23"}
UNLIMITED = 10_000  # as a line length


class Command(Struct, frozen=True):
    """One call of the compiler, as the build or the user spelled it."""

    compiler: str = ""  # without a launcher such as ccache
    arguments: tuple[str, ...] = ()  # those of a database name the source and the output too
    directory: str = ""  # where it runs


class Build(Struct, kw_only=True):
    defines: dict[str, str] = {}
    undefines: list[str] = []  # these win over `defines` and `predefined`
    predefined: dict[str, str] = {}  # the compiler's own macros, with _OPENMP and _OPENACC
    include: list[str] = []
    form: str = ""
    line_length: int = 0  # for either form
    fixed_length: int = 0  # for fixed form, where there is no `line_length`
    free_length: int = 0  # a longer line of free form is an error, so none is cut to this
    cpp: bool = False  # it is preprocessed, whatever its suffix
    debug_lines: bool | None = None  # D lines are code
    dialect: Dialect = UNKNOWN_DIALECT
    # All the macros, and all the folders, of further ways in which the file is compiled.
    other_defines: list[dict[str, str]] = []
    other_includes: list[list[str]] = []
    command: Command = Command()
    tree: SourceTree = NO_TREE  # searched for an include that is in none of the folders

    def key(self) -> str:
        """Return its part of a name in the cache. What the tree yields is checked on each run."""
        return ascii(astuple(replace(self, command=Command(), tree=NO_TREE)))

    def macros(self) -> dict[str, str]:
        """Return all that are defined where the file begins."""
        macros = self.predefined | self.defines
        return {name: value for name, value in macros.items() if name not in self.undefines}

    def options(self, path: str, every_branch: bool = False) -> Options:
        suffix = os.path.splitext(path)[1].lower()
        fixed = self.form == "fixed" if self.form else suffix in FIXED_SUFFIXES
        length = self.line_length or (self.fixed_length if fixed else 0)
        defines = self.predefined | self.defines
        options = Options(defines, self.undefines, self.include, self.form, length, every_branch)
        options.cpp = self.cpp
        options.free_length = self.free_length
        options.debug_lines = self.debug_lines
        options.other_defines = self.other_defines
        options.other_includes = self.other_includes
        options.compiler = self.dialect.compiler
        return options

    def over(self, weaker: "Build") -> "Build":
        """Join the macros, folders, form and lengths of both, of which these win.

        All the rest comes from the one that has a command.
        """
        still_undefined = [name for name in weaker.undefines if name not in self.defines]
        return replace(
            weaker if self.command == Command() else self,
            defines=weaker.defines | self.defines,
            undefines=still_undefined + self.undefines,
            include=self.include + weaker.include,
            form=self.form or weaker.form,
            line_length=self.line_length or weaker.line_length,
            fixed_length=self.fixed_length or weaker.fixed_length,
        )


def agreed(builds: list[Build]) -> Build:
    """Return the first, but with each setting on which they differ not known."""
    first = builds[0]
    if len(builds) == 1:
        return first
    dialects = [build.dialect for build in builds]
    differing = {
        name: getattr(UNKNOWN_DIALECT, name)
        for name in Dialect.__struct_fields__
        if len({getattr(dialect, name) for dialect in dialects}) > 1
    }
    differing["standard"] = min([each.standard for each in dialects if each.standard], default=0)
    if any(each.static_locals for each in dialects):
        differing["static_locals"] = True  # what is right for saved locals is right for both
    unknown = {
        name: getattr(Build(), name)
        for name in ("form", "fixed_length", "debug_lines")
        if len({getattr(build, name) for build in builds}) > 1
    }
    return replace(
        first,
        dialect=replace(first.dialect, **differing),
        cpp=any(build.cpp for build in builds),
        free_length=min([build.free_length for build in builds if build.free_length], default=0),
        **unknown,
    )
