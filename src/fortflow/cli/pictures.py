"""Writes DOT to the file that `-o` names, as it is or as a picture."""

import os.path

import click

import fortflow
from fortflow.api.files import write_file

_DOT_SUFFIXES = (".dot", ".gv")
_RENDERED_SUFFIXES = (".svg", ".png", ".pdf")


def check_picture_name(target: str | None) -> None:
    if target is not None and _suffix(target) not in _DOT_SUFFIXES + _RENDERED_SUFFIXES:
        raise click.UsageError(f"-o {target}: the name must end in .svg, .png, .pdf or .dot")


def write_picture(target: str, dot: str) -> None:
    data, suffix = dot.encode(), _suffix(target)
    write_file(target, _render(data, suffix[1:]) if suffix in _RENDERED_SUFFIXES else data)


def _suffix(target: str) -> str:
    return os.path.splitext(target)[1].lower()


def _render(dot: bytes, picture_format: str) -> bytes:
    import graphviz

    try:
        return bytes(graphviz.pipe("dot", picture_format, dot, quiet=True))
    except graphviz.ExecutableNotFound:
        message = "the program `dot` was not found; install Graphviz, or write a .dot file"
    except graphviz.CalledProcessError as error:
        message = f"`dot` failed: {error.stderr.decode(errors='replace').strip()}"
    except OSError as error:
        message = f"cannot run `dot`: {error.strerror}"
    raise fortflow.InputError(message)
