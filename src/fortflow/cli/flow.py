"""`fortflow flow`: where a value comes from, and where it goes."""

from collections.abc import Iterator
from functools import cache
from heapq import nsmallest

import click

import fortflow
from fortflow.cli.excerpts import excerpt, in_context, label, table, underlined
from fortflow.cli.options import command, format_option, split_place
from fortflow.cli.output import SCHEMA, access_fields, counted
from fortflow.cli.running import Run

_MOST_LINES = 10
_BATCH = 1000  # accesses that are written at once


@command
@click.argument("place", metavar="FILE:LINE")
@click.argument("name")
@click.option("--all", "whole", is_flag=True, help="Show every line of a long answer.")
@format_option
def flow(run: Run, place: str, name: str, whole: bool, as_json: bool) -> None:
    """Show where a variable's value comes from and goes to.

    The answer is for each access of NAME in the statement on that line. Give the rest of the
    program with -p, so that calls are seen through.
    """
    file, (line,) = split_place(place, "FILE:LINE")
    accesses = run.project([file]).accesses_at(file, line, name)
    if as_json:
        for piece in _json(accesses):
            run.print(piece)
    else:
        run.print_lines(list(_text(accesses, whole))[1:])


def _json(accesses: list[fortflow.Access]) -> Iterator[bytes]:
    """An answer can hold 100,000 accesses, each in several lists, so each is encoded once.

    msgspec does that, but only json can escape the surrogates in a file's name.
    """
    import json

    from msgspec import Raw
    from msgspec.json import encode

    quoted = cache(lambda file: Raw(json.dumps(file)))

    @cache
    def encoded(access: fortflow.Access) -> bytes:
        fields = access_fields(access)
        fields["file"] = quoted(fields["file"])
        return encode(fields)

    yield b'{"schema":%d,"accesses":[' % SCHEMA
    for number, access in enumerate(accesses):
        yield b"," * bool(number) + encoded(access).removesuffix(b"}")
        for name, related in [
            (b"defs", access.defs()),
            (b"uses", access.uses()),
            (b"next", access.next_accesses()),
            (b"prev", access.prev_accesses()),
        ]:
            yield b',"%b":[' % name
            for start in range(0, len(related), _BATCH):
                yield b"," * bool(start) + b",".join(map(encoded, related[start : start + _BATCH]))
            yield b"]"
        yield b',"from_entry":%b,"to_exit":%b}' % (
            encode(access.from_entry),
            encode(access.to_exit),
        )
    yield b"]}\n"


def _text(accesses: list[fortflow.Access], whole: bool) -> Iterator[str]:
    # The reads in `x * x` have one answer between them.
    alike: dict[object, list[fortflow.Access]] = {}
    for access in accesses:
        key = (access.statement, access.name, label([access]), access.defs(), access.uses())
        alike.setdefault(key, []).append(access)
    for group in alike.values():
        yield ""
        yield from _heading(group)
        yield from _relations(group, whole)


def _heading(group: list[fortflow.Access]) -> Iterator[str]:
    first = group[0]
    routine = first.routine
    within = "" if routine is None else f" in {routine.name}"
    yield f"{first.location}: {label(group)} of {first.name}{within}"
    lines = _by_line(group)
    opening = first.statement.location
    if (opening.file, opening.line) not in lines:
        yield f"  {opening.line} | {excerpt(opening)[0]}"
    for on_line in lines.values():
        yield from underlined([access.location for access in on_line], "  ")


def _relations(group: list[fortflow.Access], whole: bool) -> Iterator[str]:
    first = group[0]
    kind = first.kind
    sections: list[tuple[str, list[fortflow.Access], str]] = []
    if kind in ("read", "readwrite", "inquiry"):
        entry = "the value on entry" * first.from_entry
        sections.append(("defs: writes that may supply the value", list(first.defs()), entry))
    if kind in ("write", "readwrite"):
        later = "whatever runs after the return" * first.to_exit
        sections.append(("uses: reads that may see the value", list(first.uses()), later))
    if not sections:
        yield f"  No value flows through a {kind} access."
        return
    own = set(group) if len(group) > 1 else set()
    before = [a for a in first.prev_accesses() if a not in own]
    after = [a for a in group[-1].next_accesses() if a not in own]
    sections.append(("prev: accesses before, back to a certain overwrite", before, ""))
    sections.append(("next: accesses after, up to a certain overwrite", after, ""))
    for title, related, beyond in sections:
        yield f"  {title}"
        yield from _rows(first, related, whole)
        if beyond or not related:
            yield f"    {'and ' * bool(related)}{beyond or 'none'}"


def _rows(origin: fortflow.Access, related: list[fortflow.Access], whole: bool) -> Iterator[str]:
    home = origin.location
    lines = _by_line(related)
    shown = set(lines)
    if not whole and len(lines) > _MOST_LINES + 1:
        shown = set(
            nsmallest(_MOST_LINES, lines, lambda at: (at[0] != home.file, abs(at[1] - home.line)))
        )
    rows = []
    for (file, line), on_line in lines.items():
        if (file, line) in shown:
            others = sorted({access.name for access in on_line} - {origin.name})
            kinds = label(on_line) + (f" ({', '.join(others[:3])})" if others else "")
            place = str(line) if file == home.file else f"{file}:{line}"
            rows.append((place, kinds, in_context(on_line[0])))
    yield from table(rows, "    ")
    if hidden := [line for file, line in lines if (file, line) not in shown]:
        span = f"between {min(hidden)} and {max(hidden)}"
        yield f"    and {counted(len(hidden), 'more line')} {span}, which --all shows"


def _by_line(accesses: list[fortflow.Access]) -> dict[tuple[str, int], list[fortflow.Access]]:
    lines: dict[tuple[str, int], list[fortflow.Access]] = {}
    for access in accesses:
        location = access.location
        lines.setdefault((location.file, location.line), []).append(access)
    return lines
