"""Exchanges runs of whole lines within a file.

Invariant: the lines keep every byte, apart from the edits that are made in them.
"""

from bisect import bisect_right

from fortflow.edit.edits import Edit
from fortflow.edit.sheet import sheet_of
from fortflow.edit.splice import ordered, splice
from fortflow.source.reader import Source


def rearranged(source: Source, ends: list[int], order: list[int], edits: list[Edit]) -> list[Edit]:
    """Return edits that put run `order[n]` in the place of run n, and make the given ones too.

    Run n is the lines after `ends[n]` up to `ends[n + 1]`. Each given edit lies in one run.
    """
    sheet = sheet_of(source, source.path)
    starts = [sheet.starts[number] for number in ends]
    inside: list[list[Edit]] = [[] for _ in order]
    for edit in ordered(sheet.file.decoded, edits):
        inside[bisect_right(starts, edit.start) - 1].append(edit)
    found: list[Edit] = []
    for place, run in enumerate(order):
        if place == run:
            found += inside[run]
            continue
        start = starts[run]
        own = [Edit(e.file, e.start - start, e.end - start, e.text) for e in inside[run]]
        text = splice(sheet.file.decoded[start : starts[run + 1]], own)
        found.append(Edit(source.path, starts[place], starts[place + 1], text))
    return found
