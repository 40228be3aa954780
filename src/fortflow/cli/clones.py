"""`fortflow clones`: lists repeated statements, or folds them into routines."""

from collections.abc import Iterator

import click

import fortflow
from fortflow.api.changes import DOES_NOT_COMPILE
from fortflow.cli import output
from fortflow.cli.options import command, format_option, paths_argument
from fortflow.cli.output import counted
from fortflow.cli.rewriting import conclude, saves, saving_options
from fortflow.cli.running import Run

# What is shown of a group, unless it was picked.
_MOST_PLACES = 10
_MOST_DIFFERENCES = 8
_MOST_SPELLINGS = 6

Numbered = dict[int, fortflow.CloneGroup]


@command
@paths_argument
@click.option(
    "--min-statements",
    type=click.IntRange(min=2),
    default=6,
    show_default=True,
    metavar="N",
    help="The shortest run that counts.",
)
@click.option("--group", type=click.IntRange(min=1), metavar="N", help="Only this one, in full.")
@click.option("--outline", is_flag=True, help="Fold the copies in a module into one routine.")
@click.option("--name", metavar="NAME", help="Name the routine of the --group that is folded.")
@saving_options
@format_option
def clones(
    run: Run,
    paths: tuple[str, ...],
    min_statements: int,
    group: int | None,
    outline: bool,
    name: str | None,
    write: bool,
    target: str | None,
    as_json: bool,
) -> None:
    """Find repeated statements, and fold them into routines.

    With --outline it prints a diff, unless --write or -o is given.
    """
    if (saves(write, target) or name is not None) and not outline:
        raise click.UsageError("--name, --write and -o need --outline")
    if run.verifies and not outline:
        raise click.UsageError("--verify needs --outline")
    if name is not None and group is None:
        raise click.UsageError("--name needs --group")
    project = run.project(paths)
    groups = dict(enumerate(project.clones(min_statements=min_statements), 1))
    if group is not None:
        if group not in groups:
            raise fortflow.InputError(
                f"there is no group {group}; the sources have {counted(len(groups), 'group')}"
            )
        groups = {group: groups[group]}
    if outline:
        change = fortflow.fold(groups.values(), name)
        done = _folded(groups, change.refusals, group is None)
        refusals = [each for each in change.refusals if group or each.code == DOES_NOT_COMPILE]
        conclude(run, (project.apply(change), done), refusals, write, target, as_json)
    elif as_json:
        run.print_json({"groups": [_fields(*each) for each in groups.items()]})
    else:
        run.print_lines(_text(groups, group is not None))


def _folded(groups: Numbered, refusals: list[fortflow.Refusal], with_notes: bool) -> str:
    """Say why groups are left. Most are so only for being spread out, which is just counted."""
    numbers = {
        (region.file, line): number
        for number, group in groups.items()
        for region in group.regions
        for line in range(region.first, region.last + 1)
    }
    left: set[int] = set()
    apart = 0
    for refusal in refusals:
        at = refusal.location
        number = numbers[at.file, at.line]
        left.add(number)
        if refusal.code == "clones-apart":
            apart += 1
        elif with_notes and refusal.code != DOES_NOT_COMPILE:
            output.complain(
                str(at), f"note: group {number} left: {refusal.reason} [{refusal.code}]"
            )
    done = f"{counted(len(groups) - len(left), 'group')} folded"
    if with_notes:
        done += f", {apart:,} spread over modules" * bool(apart)
        done += f", {len(left) - apart:,} left" * (len(left) > apart)
    return done


def _fields(number: int, group: fortflow.CloneGroup) -> dict[str, object]:
    return {
        "group": number,
        "statements": group.statements,
        "saved": group.saved,
        "regions": [{"file": r.file, "first": r.first, "last": r.last} for r in group.regions],
        "differences": group.differences,
    }


def _text(groups: Numbered, in_full: bool) -> Iterator[str]:
    for number, group in groups.items():
        regions, differences = group.regions, group.differences
        yield (
            f"group {number}: {len(regions):,} copies of {group.statements:,} statements, "
            f"saving about {group.saved:,}"
        )
        places = [f"{region.file}:{region.first}-{region.last}" for region in regions]
        for place in _cut(places, _MOST_PLACES, in_full):
            yield f"  {place}"
        rows = [" | ".join(_cut(list(each), _MOST_SPELLINGS, in_full)) for each in differences]
        for index, row in enumerate(_cut(rows, _MOST_DIFFERENCES, in_full) or ["nothing"]):
            yield f"  {'' if index else 'differs:':8} {row}"
        yield ""
    saved = sum(group.saved for group in groups.values())
    yield f"{counted(len(groups), 'group')}, saving about {counted(saved, 'statement')}"


def _cut(items: list[str], most: int, in_full: bool) -> list[str]:
    if in_full or len(items) <= most + 1:
        return items
    return [*items[:most], f"and {len(items) - most:,} more"]
