"""`fortflow trace`: a value's way through the whole program."""

import click

import fortflow
from fortflow.cli.options import command, format_option, split_place
from fortflow.cli.output import place_fields
from fortflow.cli.pictures import check_picture_name, write_picture
from fortflow.cli.running import Run
from fortflow.cli.trees import tree

_SHORT = 20  # steps in the text
_DRAWN = 40


@command
@click.argument("place", metavar="FILE:LINE")
@click.argument("name")
@click.option("--forward", is_flag=True, help="Show where the value goes.")
@click.option(
    "--depth", type=click.IntRange(min=0), metavar="N", help="Show all up to N steps away."
)
@click.option("--all", "whole", is_flag=True, help="Show all, however far away.")
@click.option("--doubts", is_flag=True, help="Unfold the steps that are in doubt.")
@click.option("-o", "target", metavar="FILE", help="Draw it in a .svg, .png, .pdf or .dot file.")
@format_option
def trace(
    run: Run,
    place: str,
    name: str,
    forward: bool,
    depth: int | None,
    whole: bool,
    doubts: bool,
    target: str | None,
    as_json: bool,
) -> None:
    """Follow a value through the whole program.

    It shows the statements that the value of NAME on that line may come from, or may reach. The
    line may also declare NAME. Give the rest of the program with -p.
    """
    file, (line,) = split_place(place, "FILE:LINE")
    check_picture_name(target)
    is_short = not whole and not as_json and depth is None
    limit = (_SHORT if target is None else _DRAWN) if is_short else None
    found = fortflow.trace(
        run.project([file]),
        file,
        line,
        name,
        forward=forward,
        depth=depth,
        limit=limit,
        doubts=doubts or as_json,
    )
    if target is not None:
        write_picture(target, found.graph())
    if as_json:
        run.print_json(_fields(found))
    elif target is None:
        run.print_lines(tree(found, limit, doubts))


def _fields(found: fortflow.Trace) -> dict[str, object]:
    numbers = {step: number for number, step in enumerate(found)}
    steps = [
        {
            **place_fields(step.location),
            "routine": step.unit.name,
            "name": step.name,
            "kind": step.kind,
            "mention": place_fields(step.mention),
            "depth": step.depth,
            "doubt": step.doubt or None,
            "end": step.end or None,
            "parent": None if step.parent is None else numbers[step.parent],
            "links": [numbers[each] for each in step.links],
            "abridged": step.is_abridged,
            "more": step.has_more,
        }
        for step in found
    ]
    return {"forward": found.forward, "complete": found.is_complete, "steps": steps}
