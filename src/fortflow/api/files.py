"""Writes what a command has made."""

import os.path

from fortflow.project.errors import InputError


def write_file(path: str, data: bytes) -> None:
    """If that fails, the file keeps what it had."""
    from fortflow.edit.disk import Target, write_all

    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: there is no such folder")
    write_all([Target(path, data)])
