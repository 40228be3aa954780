"""`fortflow graph`: a picture of one routine."""

import os.path

import click

import fortflow
from fortflow.api.files import write_file
from fortflow.cli.options import command
from fortflow.cli.running import Run

_DOT_SUFFIXES = (".dot", ".gv")
_RENDERED_SUFFIXES = (".svg", ".png", ".pdf")


@command
@click.argument("paths", nargs=-1, metavar="[FILE]...")
@click.option("--routine", "name", required=True, metavar="NAME", help="The routine to draw.")
@click.option(
    "--kind",
    type=click.Choice(["dataflow", "cfg", "calls"]),
    default="dataflow",
    show_default=True,
    help="What to draw.",
)
@click.option("--variable", metavar="NAME", help="Show only what concerns this variable.")
@click.option("-o", "target", metavar="FILE", help="Write a .svg, .png, .pdf or .dot file.")
def graph(
    run: Run,
    paths: tuple[str, ...],
    name: str,
    kind: str,
    variable: str | None,
    target: str | None,
) -> None:
    """Draw a routine's data flow, control flow or calls.

    It prints DOT. Pictures need the `dot` program of Graphviz.
    """
    suffix = ".dot" if target is None else os.path.splitext(target)[1].lower()
    if suffix not in _DOT_SUFFIXES + _RENDERED_SUFFIXES:
        raise click.UsageError(f"-o {target}: the name must end in .svg, .png, .pdf or .dot")
    data = run.project(paths).routine(name).graph(kind, variable).encode()
    if suffix in _RENDERED_SUFFIXES:
        data = _render(data, suffix[1:])
    if target is None:
        run.print(data)
    else:
        write_file(target, data)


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
