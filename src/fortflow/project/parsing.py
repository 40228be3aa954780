"""Stage 1: from a file on disk to its tree and its head.

Invariant: this is the only module that reads sources. A digest covers every byte that was
read for a file, and every path where an include was looked for in vain.
"""

import os
import stat
from operator import attrgetter

from fortflow.project.memory import tree_size
from fortflow.project.plan import Input
from fortflow.project.summaries import ABSENT, INTERFACES, Head, Module, Note, digest
from fortflow.semantics.declare import unit_key
from fortflow.semantics.interfaces import module_interface, used_modules
from fortflow.semantics.units import routine_keys
from fortflow.source.problems import MAX_FILE_BYTES, SourceError
from fortflow.source.reader import Options, read_source
from fortflow.syntax.declarations import (
    BLOCK_DATA,
    MODULE,
    PROGRAM,
    SUBMODULE,
    Binding,
    TypeDefinition,
    Unit,
)
from fortflow.syntax.parser import parse
from fortflow.syntax.rivals import note_rivals
from fortflow.trace import Trace

_TEXT = attrgetter("text")


class Parsed:
    """Raises `SourceError` for a file that cannot be used."""

    def __init__(self, input: Input, trace: Trace) -> None:
        path, flags = input.path, input.flags
        began = trace.begin()
        try:
            data = _contents(input)
        except OSError as error:
            raise SourceError(path, 0, f"cannot be read: {error.strerror}") from None
        self.input = input
        self._bytes = len(data)  # with its includes
        self._probes: dict[str, bytes] = {}
        length = flags.length_for(path)
        options = Options(
            flags.defines, flags.undefines, flags.include, flags.form, length, input.every_branch
        )
        self.source = read_source(path, data, options, self._include)
        self.digest = _combined(data, list(self._probes.values()))
        trace.end("read", path, began)
        began = trace.begin()
        self.tree = parse(self.source.lines)
        self.tree.dialect = flags.dialect
        note_rivals(self.tree, self.source)
        lines = self.source.lines
        self.size = tree_size(self._bytes, len(lines), sum(map(len, map(_TEXT, lines))))
        trace.end("parse", path, began)

    def _include(self, path: str) -> bytes | None:
        data = _read_include(path)
        self._probes[path] = ABSENT if data is None else digest(data)
        self._bytes += len(data or b"")
        return data

    def warnings(self) -> list[Note]:
        return [(each.file, each.line, each.message) for each in self.source.warnings]

    def head(self) -> Head:
        tree = self.tree
        modules = []
        routines = 0
        for unit in tree.units:
            routines += len(unit.contains) + sum([len(inner.contains) for inner in unit.contains])
            if unit.kind in (MODULE, SUBMODULE):
                face = module_interface(tree, unit)
                data = INTERFACES.encode(face)
                line = unit.line.first
                modules.append(Module(face.name, line, face.uses, face.extends, digest(data), data))
            else:
                routines += 1
        return Head(
            digest=self.digest,
            probes=list(self._probes),
            includes=[path for path, found in self._probes.items() if found],
            lines=self.source.line_count,
            statements=len(tree.lines),
            routines=routines,
            keys=routine_keys(tree),
            uncallable=[
                unit_key(unit, unit.name.name, "")
                for unit in tree.units
                if unit.kind in (PROGRAM, BLOCK_DATA)
            ],
            modules=modules,
            extensible=any(map(_binds_procedures, tree.units)),
            uses=used_modules(tree.units),
            warnings=self.warnings(),
            opaque=[(s.line.file, s.line.first, s.line.text, s.reason) for s in tree.opaque],
        )


def _binds_procedures(unit: Unit) -> bool:
    types = [each for each in unit.declarations if isinstance(each, TypeDefinition)]
    return any(isinstance(member, Binding) for each in types for member in each.members)


def is_current(head: Head, input: Input, includes: dict[str, bytes]) -> bool:
    """Would the file read as it did for this head? `includes` remembers digests between calls."""
    try:
        data = _contents(input)
        for probe in head.probes:
            if probe not in includes:
                found = _read_include(probe)
                includes[probe] = ABSENT if found is None else digest(found)
    except OSError:
        return False
    return head.digest == _combined(data, [includes[probe] for probe in head.probes])


def _combined(data: bytes, probes: list[bytes]) -> bytes:
    return digest(b",".join([digest(data), *probes]))


def _contents(input: Input) -> bytes:
    return _read(input.path) if input.data is None else input.data


def _read(path: str) -> bytes:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
        raise OSError(0, "Not a regular file")
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(0, f"Larger than {MAX_FILE_BYTES:,} bytes")
    with open(path, "rb", buffering=0) as stream:
        return stream.read()


def _read_include(path: str) -> bytes | None:
    """Return None if no file is there. One that cannot be read is an `OSError`."""
    try:
        return _read(path)
    except (FileNotFoundError, ValueError):  # the second is for a name that no file can have
        return None
    except OSError:
        if os.path.isdir(path) or not os.path.lexists(path):
            return None
        raise
