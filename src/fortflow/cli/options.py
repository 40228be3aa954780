"""The arguments and options that commands share."""

import os.path
import re
from collections.abc import Callable
from typing import Any

import click

from fortflow.cli.running import Run


def _project_options() -> list[click.Option]:
    def option(*names: str, **details: Any) -> click.Option:
        return click.Option(names, **details)

    return [
        option(
            "-p", "context", multiple=True, metavar="PATH", help="More sources, not reported on."
        ),
        option("-I", "include", multiple=True, metavar="FOLDER", help="Look here for includes."),
        option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."),
        option("-U", "undefines", multiple=True, metavar="NAME", help="Undefine a macro."),
        option(
            "--form",
            type=click.Choice(["free", "fixed"]),
            help="The source form. [default: by suffix]",
        ),
        option(
            "--line-length",
            type=click.IntRange(min=0),
            metavar="N",
            help="The last column that counts. [default: 72 in fixed form]",
        ),
        option(
            "--distrust-intent",
            is_flag=True,
            help="Let routines without a body write any argument.",
        ),
        option("--config", metavar="FILE", help="Use this instead of the nearest fortflow.toml."),
        option(
            "--jobs",
            "-j",
            type=click.IntRange(min=0),
            metavar="N",
            help="Processes to use. [default: all cores]",
        ),
        option("--no-cache", is_flag=True, help="Neither read nor write .fortflow_cache."),
        option("--time-trace", metavar="FILE", help="Write a Chrome trace of the run."),
    ]


def command(function: Callable[..., None]) -> click.Command:
    """Make a command with the shared options. Its function gets them as a `Run`, first."""
    shared = _project_options()

    def callback(**arguments: Any) -> None:
        with Run({str(option.name): arguments.pop(str(option.name)) for option in shared}) as run:
            function(run, **arguments)

    made = click.command()(function)
    made.callback = callback
    made.params += shared
    return made


paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...")
format_option = click.option(
    "--format",
    "as_json",
    type=click.Choice(["text", "json"]),
    default="text",
    callback=lambda _, __, value: value == "json",
    help="Text for people, or JSON.",
)


def split_place(place: str, form: str) -> tuple[str, list[int]]:
    """Split `FILE:LINE` or `FILE:FIRST-LAST`, whichever `form` shows. A column is ignored."""
    if not os.path.exists(place.rpartition(":")[0]):
        place = re.sub(r"(:\d+):\d+:?$", r"\1", place)
    file, _, lines = place.rpartition(":")
    numbers = lines.split("-")
    valid = all(number.isdecimal() and len(number) < 10 and int(number) for number in numbers)
    if not file or not valid or len(numbers) > form.count("-") + 1:
        raise click.UsageError(f"expected {form} with lines counted from 1, not {place!r}")
    return file, [int(number) for number in numbers]
