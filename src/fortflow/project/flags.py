"""How one file is compiled.

Invariant: besides the text and its includes, `Flags` is all that reading a file depends on.
"""

import os.path

from msgspec import Struct

from fortflow.records import UNKNOWN_DIALECT, Dialect

FIXED_SUFFIXES = frozenset([".f", ".for", ".ftn", ".f77", ".fpp"])
SUFFIXES = FIXED_SUFFIXES | {".f90", ".f95", ".f03", ".f08", ".f18", ".f23"}


class Flags(Struct, kw_only=True):
    defines: dict[str, str] = {}
    undefines: list[str] = []  # these win over `defines`
    include: list[str] = []
    form: str = ""
    line_length: int = 0  # for either form
    fixed_length: int = 0  # for fixed form, where there is no `line_length`
    dialect: Dialect = UNKNOWN_DIALECT

    def over(self, weaker: "Flags") -> "Flags":
        """Return both sets of flags together. These win where the two disagree."""
        still_undefined = [name for name in weaker.undefines if name not in self.defines]
        return Flags(
            defines=weaker.defines | self.defines,
            undefines=still_undefined + self.undefines,
            include=self.include + weaker.include,
            form=self.form or weaker.form,
            line_length=self.line_length or weaker.line_length,
            fixed_length=self.fixed_length or weaker.fixed_length,
        )

    def length_for(self, path: str) -> int:
        suffix = os.path.splitext(path)[1].lower()
        fixed = self.form == "fixed" if self.form else suffix in FIXED_SUFFIXES
        return self.line_length or (self.fixed_length if fixed else 0)
