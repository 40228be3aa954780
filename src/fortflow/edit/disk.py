"""Writing several files, all or none.

Invariant: all new contents, and a copy of all old ones, are on the disk before the first file
changes, and any failure puts back those that did. From then on no signal but SIGKILL cuts the
work short. A file is swapped in one step, unless it has hard links: only writing into it keeps
those. A symbolic link stays, and its target changes.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from fortflow.edit.interrupts import held_back
from fortflow.project.errors import InputError

_NAME_KEPT = 40  # characters of a file's name in those of its copies, which must not be too long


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
        self._status: os.stat_result | None = None  # none if it is new
        self._staged = ""  # none if it is written in place
        self._backup = ""
        self.identity: object = self._real

    def is_stream(self) -> bool:
        """Is it a pipe or a device, such as /dev/stdout, which cannot be put back?"""
        return os.path.exists(self.path) and not os.path.isfile(self.path)

    def stage(self) -> None:
        try:
            status = self._status = os.stat(self.path)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(self._real), exist_ok=True)
            self._staged = self._scratch("new")
            with open(self._staged, "xb") as file:
                file.write(self.data)
            return
        if not os.access(self.path, os.W_OK):
            raise InputError("it is read-only, so nothing was written", self.path)
        self.identity = (status.st_dev, status.st_ino)
        self._backup = self._scratch("old")
        _make_twin(self._backup, read(self.path), status)
        _date(self._backup, status)
        if status.st_nlink == 1:
            self._staged = self._scratch("new")
            _make_twin(self._staged, self.data, status)

    def check(self) -> None:
        if self._expected is not None and read(self.path) != self._expected:
            raise changed_on_disk(self.path)

    def commit(self) -> None:
        if self._staged:
            os.replace(self._staged, self._real)
        else:
            _overwrite(self._real, self.data)

    def undo(self) -> None:
        if self._status is None:
            with suppress(FileNotFoundError):
                os.remove(self._real)
            return
        try:
            if not self._staged:
                with open(self._backup, "rb") as backup:
                    _overwrite(self._real, backup.read())
                with suppress(PermissionError):  # only its owner may
                    _date(self._real, self._status)
            elif not os.path.exists(self._staged):
                os.replace(self._backup, self._real)
        except OSError as error:
            kept, self._backup = self._backup, ""  # out of reach of the clearing up
            message = f"cannot be put back: {error.strerror}; its old text is in {kept}"
            raise InputError(message, self.path) from None

    def clear_up(self) -> None:
        for path in filter(None, [self._staged, self._backup]):
            with suppress(OSError):  # it is gone or was never made, or is only litter
                os.remove(path)

    def _scratch(self, suffix: str) -> str:
        folder, name = os.path.split(self._real)
        return os.path.join(folder, f".{name[:_NAME_KEPT]}.fortflow-{os.urandom(6).hex()}.{suffix}")


def write_all(targets: list[Target]) -> None:
    """A `KeyboardInterrupt` from here has a note that says what became of the files."""
    files = []
    outcome = "nothing was written"
    try:
        for target in targets:
            if target.is_stream():  # it may block for ever, so Ctrl-C must still work
                with _blaming(target), open(target.path, "wb") as stream:
                    stream.write(target.data)
            else:
                files.append(target)
        with held_back() as signals, ExitStack() as litter:
            _stage(files, litter, signals)
            with ExitStack() as rollback:
                for target in files:
                    rollback.callback(target.undo)
                    with _blaming(target):
                        target.commit()
                rollback.pop_all()
            outcome = "all the files were written"
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(outcome)
        raise


def _stage(files: list[Target], litter: ExitStack, signals: list[int]) -> None:
    contents: dict[object, bytes] = {}
    for target in files:
        litter.callback(target.clear_up)
        with _blaming(target):
            target.stage()
        if contents.setdefault(target.identity, target.data) != target.data:
            message = "it is a link to another of the files, which is to have other text"
            raise InputError(message, target.path)
        if signals:
            raise InputError("interrupted, so nothing was written")
    for target in files:
        target.check()


@contextmanager
def _blaming(target: Target) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot be written: {error.strerror}; no file was changed"
        raise InputError(message, target.path) from None


def _make_twin(path: str, data: bytes, status: os.stat_result) -> None:
    """Make a file that has these permissions and, if we may give it one, this owner."""
    os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    _overwrite(path, data)
    with suppress(PermissionError):
        os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, stat.S_IMODE(status.st_mode))


def _overwrite(path: str, data: bytes) -> None:
    """It is not emptied first, since on a full disk its space might not be had again."""
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())  # a network disk may say only now that it is full


def _date(path: str, status: os.stat_result) -> None:
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
