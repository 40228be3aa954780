"""Writing several files, all or none.

Invariant: all new contents, and a copy of all old ones, are on the disk before the first file
changes, and any failure puts back those that did. A file is swapped in one step, unless it has
hard links: only writing into it keeps those. A symbolic link stays, and its target changes.
"""

import os
import shutil
import stat
from contextlib import ExitStack, suppress

from fortflow.project.errors import InputError


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def changed_on_disk(path: str) -> InputError:
    return InputError("it has changed since it was read, so nothing was written", path)


class Target:
    """A file to write. It must still hold the `expected` bytes, if there are any."""

    def __init__(self, path: str, data: bytes, expected: bytes | None = None) -> None:
        self.path = path
        self.data = data
        self._expected = expected
        self._real = os.path.realpath(path)
        self._staged = ""  # none if it is written in place
        self._backup = ""
        self._is_new = False
        self.identity: object = self._real

    def stage(self, litter: ExitStack) -> None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            self._is_new = True
            os.makedirs(os.path.dirname(self._real), exist_ok=True)
            self._staged = self._scratch(litter)
            _put(self._staged, self.data, "xb")
            return
        if not stat.S_ISREG(status.st_mode):  # such as /dev/stdout
            return
        if not os.access(self.path, os.W_OK):
            raise InputError("it is read-only, so nothing was written", self.path)
        self.identity = (status.st_dev, status.st_ino)
        self._backup = self._twin(litter, read(self.path), status)
        os.utime(self._backup, ns=(status.st_atime_ns, status.st_mtime_ns))
        if status.st_nlink == 1:
            self._staged = self._twin(litter, self.data, status)

    def check(self) -> None:
        if self._expected is not None and read(self.path) != self._expected:
            raise changed_on_disk(self.path)

    def commit(self) -> None:
        if self._staged:
            os.replace(self._staged, self._real)
        else:
            _put(self.path, self.data, "wb")

    def undo(self) -> None:
        if self._is_new:
            _remove(self._real)
            return
        try:
            if not self._staged and self._backup:
                shutil.copy2(self._backup, self._real)
            elif self._staged and not os.path.exists(self._staged):
                os.replace(self._backup, self._real)
        except OSError as error:
            kept = self._backup + ".old"  # out of reach of the clearing up
            os.rename(self._backup, kept)
            message = f"cannot be put back: {error.strerror}; its old text is in {kept}"
            raise InputError(message, self.path) from None

    def _twin(self, litter: ExitStack, data: bytes, status: os.stat_result) -> str:
        """Make a file beside it that has its permissions and, if we may give it one, its owner."""
        path = self._scratch(litter)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        _put(path, data, "wb")
        with suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid)
        os.chmod(path, stat.S_IMODE(status.st_mode))
        return path

    def _scratch(self, litter: ExitStack) -> str:
        path = os.path.join(os.path.dirname(self._real), f".fortflow-{os.urandom(6).hex()}.tmp")
        litter.callback(_remove, path)
        return path


def write_all(targets: list[Target]) -> None:
    contents: dict[object, bytes] = {}
    with ExitStack() as litter:
        try:
            for target in targets:
                target.stage(litter)
                if contents.setdefault(target.identity, target.data) != target.data:
                    message = "it is a link to another of the files, which is to have other text"
                    raise InputError(message, target.path)
            for target in targets:
                target.check()
            with ExitStack() as rollback:
                for target in targets:
                    rollback.callback(target.undo)
                    target.commit()
                rollback.pop_all()
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", target.path) from None


def _put(path: str, data: bytes, mode: str) -> None:
    with open(path, mode) as file:
        file.write(data)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
