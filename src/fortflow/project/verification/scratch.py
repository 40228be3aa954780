"""Compiles one file in a folder of its own.

Invariant: the compiler gets copies of the source and its includes, runs among them, and is started
without a shell. The user's folders are only searched, and after the copies and the new modules.
"""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from fortflow.project.errors import InputError
from fortflow.project.summaries import Note
from fortflow.project.verification.calls import Call
from fortflow.project.verification.messages import first_error

_MODULE_SUFFIXES = (".mod", ".smod", ".sub")


class Job(NamedTuple):
    path: str
    call: Call
    texts: dict[str, bytes]  # of the file and its includes
    modules: dict[str, bytes]  # files that only some users of these modules may see
    is_full: bool  # or else only its modules are wanted


class Compiled(NamedTuple):
    error: Note | None
    modules: dict[str, bytes]  # the files that it wrote for them
    is_full: bool


class Scratch:
    """Folders in `root` for the modules that all share, and for those of stubs."""

    def __init__(self, root: str) -> None:
        self._root = Path(root).absolute()
        self.modules, self.stubs = self._root / "modules", self._root / "stubs"
        self.modules.mkdir()
        self.stubs.mkdir()

    def hide(self, name: str) -> None:
        """See that no old file of a module or a submodule is found, even if no new one comes."""
        names = [name.replace(".", "-") + ".mod", name.replace(".", "@") + ".smod"]
        put(self.modules, dict.fromkeys(names, b""))

    def compile(self, job: Job) -> Compiled:
        home = Path(mkdtemp(dir=self._root))
        try:
            return self._compile(job, home)
        finally:
            shutil.rmtree(home)

    def _compile(self, job: Job, home: Path) -> Compiled:
        call, tree = job.call, home / "tree"

        def copy(path: str) -> Path:
            """The copies lie as the originals do, so that a relative include finds them."""
            return tree.joinpath(*Path(os.path.abspath(path)).parts[1:])

        source = copy(job.path + call.suffix)
        for folder in [*call.folders, *map(os.path.dirname, job.texts)]:
            copy(folder).mkdir(parents=True, exist_ok=True)
        for path, text in job.texts.items():
            (source if path == job.path else copy(path)).write_bytes(text)
        put(home, job.modules)
        folders = [home, self.modules, *map(copy, call.folders), *call.folders, self.stubs]
        step = call.full if job.is_full else call.quick
        name = source.name if source.name[0].isalnum() else os.path.join(".", source.name)
        words = [*call.program, step, *[f"-I{each}" for each in folders], *call.options, name]
        try:
            done = subprocess.run(
                words,
                cwd=source.parent,
                env=os.environ | {"LC_ALL": "C", "TMPDIR": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=False,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot verify: {call.name} cannot be run: {error}", job.path
            ) from None
        written = set(source.parent.iterdir()).difference(map(copy, job.texts))
        modules = {
            each.name: each.read_bytes()
            for each in written
            if each.suffix in _MODULE_SUFFIXES and each.is_file()
        }
        if not done.returncode:
            return Compiled(None, modules, step == call.full)
        output = done.stdout.decode("utf-8", "surrogateescape").replace(str(tree), "")
        paths = {os.path.basename(path): path for path in job.texts} | {source.name: job.path}
        name, line, message = first_error(output, list(paths))
        message = message.replace(f"{self.modules}{os.sep}", "") or f"exit status {done.returncode}"
        return Compiled((paths.get(name, job.path), line, message), modules, step == call.full)


def put(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).write_bytes(data)
