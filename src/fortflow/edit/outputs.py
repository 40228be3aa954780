"""Where the files go when they are written elsewhere, as for a build.

Invariant: every reported file that can be read gets a place of its own, and none of the places
is a source.
"""

import os

from fortflow.edit import disk
from fortflow.project.errors import InputError
from fortflow.project.program import Program


def copies(program: Program, output: str) -> list[disk.Target]:
    """A lone file may go to a file. Otherwise the tree below the paths' common folder is kept."""
    if not output:
        raise InputError("the name of the output is empty")
    roots = [os.path.abspath(path) for path in program.roots]
    lone = len(program.files) == 1 and not any(map(os.path.isdir, roots))
    to_folder = not lone or os.path.isdir(output) or not os.path.basename(output)
    if to_folder and os.path.exists(output) and not os.path.isdir(output):
        raise InputError("it must be a folder, to take a folder or several files", output)
    top = os.path.commonpath([r if os.path.isdir(r) else os.path.dirname(r) for r in roots])
    targets = []
    for file in program.files:
        path = os.path.join(output, os.path.relpath(file, top)) if to_folder else output
        if program.has(path):
            raise InputError("it is one of the sources, so it cannot be an output", path)
        if (data := _contents(program, file)) is not None:
            targets.append(disk.Target(path, data))
    return targets


def _contents(program: Program, file: str) -> bytes | None:
    """Return None for a failed file with nothing to copy, such as a pipe or a broken link."""
    data = program.input(file).data
    if data is not None:
        return data
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        try:
            program.load(file)  # so that it is listed as failed
        except InputError:
            return None
    return disk.read(file)
