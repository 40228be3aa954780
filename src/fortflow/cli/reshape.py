"""`fortflow reshape`: changes the shape of a loop, or makes loops of array syntax."""

import click

import fortflow
from fortflow.api.reshaping import done, loop_at, statements_at
from fortflow.cli.options import split_place
from fortflow.cli.output import counted
from fortflow.cli.rewriting import Result, rewrite_command
from fortflow.cli.running import Run

_DONE = {
    "interchange": ("nest", "interchanged"),
    "fuse": ("loop", "fused with the next"),
    "split": ("loop", "split"),
    "tile": ("nest", "tiled"),
    "loops": ("statement", "made into loops"),
}


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    parts = [] if text is None else [each.strip() for each in text.split(",")]
    if not all(each.isdecimal() and len(each) < 10 and int(each) for each in parts):
        raise click.BadParameter(f"expected positive numbers with commas between, not {text!r}")
    return [int(each) for each in parts]


@rewrite_command
@click.argument("place", metavar="FILE:LINE")
@click.option("--interchange", is_flag=True, help="Swap the loop with the one inside it.")
@click.option("--fuse", is_flag=True, help="Join the loop with the next.")
@click.option("--split", is_flag=True, help="Split the loop wherever its dependences allow.")
@click.option(
    "--tile", metavar="N,...", callback=_sizes, help="Tile so many loops, with these sizes."
)
@click.option("--loops", is_flag=True, help="Turn the array syntax or WHERE there into loops.")
@click.option("--reassociate", is_flag=True, help="Let sums of reals change order, and rounding.")
def reshape(run: Run, place: str, reassociate: bool, tile: list[int], **ways: bool) -> Result:
    """Interchange, fuse, split or tile a loop, or turn array syntax into loops.

    It prints a diff, unless --write or -o is given. Give the rest of the program with -p, so that
    calls are known.
    """
    chosen = [way for way, is_given in {**ways, "tile": bool(tile)}.items() if is_given]
    if len(chosen) != 1:
        raise click.UsageError("give one of --interchange, --fuse, --split, --tile and --loops")
    file, (line,) = split_place(place, "FILE:LINE")
    project, how = run.project([file]), chosen[0]
    find = statements_at if how == "loops" else loop_at
    change = fortflow.reshape(find(project, file, line), how, tile, reassociate=reassociate)
    return project.apply(change), f"{counted(done(change), _DONE[how][0])} {_DONE[how][1]}"
