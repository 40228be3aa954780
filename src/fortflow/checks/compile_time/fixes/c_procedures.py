"""What the fixes that change how C calls a procedure have in common.

Invariant: they refuse unless Fortran defines and calls it, and no C file in sight names it.
"""

import re
from pathlib import Path
from typing import Final

from fortflow.checks.compile_time.fixes.context import Context
from fortflow.edit.patch import Patch
from fortflow.edit.signatures.dummy_lists import DummyList
from fortflow.edit.signatures.headers import Header

_C_SUFFIXES: Final = frozenset([".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp"])


def dummy_list(context: Context, patch: Patch, header: Header) -> DummyList:
    program, name, label = context.program, header.unit.name.name, header.unit.binding
    files = program.readable(program.files_naming([name, label.lower()]))
    bodies = [each for file in files for each in file.routines.get(header.key, [])]
    if len(bodies) != 1:
        how = "is defined more than once" if bodies else "has no Fortran body in the sources"
        raise patch.refusal("unseen-use", f"`{name}` {how}; change it and its callers by hand")
    dummies = DummyList(patch, context.search, bodies[0])
    if not dummies.calls:
        raise dummies.unseen("no Fortran calls it, so its callers must be in C")
    named = re.compile(rf"\b{re.escape(label)}\b".encode())
    for root in filter(Path.is_dir, map(Path, program.roots)):
        for path in sorted(root.rglob("*")):
            if path.suffix in _C_SUFFIXES and path.is_file() and named.search(path.read_bytes()):
                raise dummies.unseen(f"{path} names it in C")
    return dummies
