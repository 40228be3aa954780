"""`fortflow graph`: a picture of one routine."""

import click

from fortflow.cli.options import command
from fortflow.cli.pictures import check_picture_name, write_picture
from fortflow.cli.running import Run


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
    check_picture_name(target)
    dot = run.project(paths).routine(name).graph(kind, variable)
    if target is None:
        run.print(dot.encode())
    else:
        write_picture(target, dot)
