"""Writes other words in the place of some names, wherever these stand.

Invariant: a name is changed once, however many readings of its statement have it. No code passes
the end of its line.
"""

from bisect import bisect_right
from typing import Final, NamedTuple

from fortflow.edit.edits import Edit, Refused
from fortflow.edit.sheet import Sheet, sheet_of
from fortflow.edit.strings import masked
from fortflow.edit.style import LONGEST, Style
from fortflow.edit.writer import Writer
from fortflow.edit.written import KINDS, check_not_included, in_macro, unusual, written_of
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import SENTINEL, VARIES, VENDOR, Line
from fortflow.source.macro_arguments import MacroArgument
from fortflow.source.rows import COMMENT, DIRECTIVE

_HANG: Final = "    "


class Respelling(NamedTuple):
    line: Line
    start: int
    end: int
    text: str
    argument: MacroArgument | None = None  # where the name is written, if a macro takes it


class _Cut(NamedTuple):
    """The same in a file's own offsets."""

    start: int
    end: int
    text: str
    gaps: tuple[int, ...]  # where the line may be continued
    line: Line


def respelled(file: LoadedFile, writer: Writer, respellings: list[Respelling]) -> list[Edit]:
    """A statement that is written plainly is laid out by the writer, and others line by line."""
    by_line: dict[Line, list[Respelling]] = {}
    for each in dict.fromkeys(respellings):
        by_line.setdefault(each.line, []).append(each)
    sheet, edits = sheet_of(file.source, file.path), list[Edit]()
    cuts: dict[int, dict[int, _Cut]] = {}
    for line, own in by_line.items():
        laid_out = _by_writer(file, writer, line, own)
        edits += laid_out
        for cut in [] if laid_out else [_cut(sheet, each) for each in own]:
            cuts.setdefault(bisect_right(sheet.starts, cut.start), {})[cut.start] = cut
    for number, row in cuts.items():
        edits.append(_changed_row(sheet, number, [row[start] for start in sorted(row)]))
    return edits


def _by_writer(file: LoadedFile, writer: Writer, line: Line, own: list[Respelling]) -> list[Edit]:
    if line.flags & (VARIES | VENDOR) or line.has_macro() or any(each.argument for each in own):
        return []
    check_not_included(line.file, file.path)
    try:
        written = written_of(file.source, line)
        if written.before >= 0 or written.after >= 0:
            return []
        return writer.change(line, sorted([(x.start, x.end, x.text) for x in own]))
    except Refused:
        return []


def _cut(sheet: Sheet, each: Respelling) -> _Cut:
    if (argument := each.argument) is not None:
        start, gap = argument.offset, argument.use - sheet.file.base
        return _Cut(start, start + len(argument.word), each.text, (gap,), each.line)
    span = each.line.exact(each.start, each.end)
    if span is None:
        raise in_macro()
    check_not_included(span.file, sheet.file.path)
    if "\n" in sheet.text[span.start : span.end]:
        raise unusual(each.line)
    return _Cut(span.start, span.end, each.text, (span.start, span.end), each.line)


def _changed_row(sheet: Sheet, number: int, cuts: list[_Cut]) -> Edit:
    """Change one physical line, and continue it beside a new name if it grows too long."""
    kind, layout, text = sheet.classify(number), sheet.layout, sheet.text
    margin, path = sheet.starts[number - 1], sheet.file.path
    end = margin + len(sheet.file.physical(number))
    if kind == COMMENT:  # a debug line
        kind = cuts[0].line.flags & KINDS
    elif layout.overflows and sheet.source.overflows:
        reason = f"{path}:{number} has code past column {layout.length}; give --line-length"
        raise Refused("edit-line-length", reason)
    edge = _edge(sheet, margin, end)
    mask = masked(text[cuts[0].start : edge], sheet.fixed, False)
    comment = mask.find("!", cuts[-1].end - cuts[0].start)
    stop = edge if comment < 0 else cuts[0].start + comment
    stop = max(margin + len(text[margin:stop].rstrip()), cuts[-1].end)
    parts = _parts(text, margin, stop, cuts)
    quotes = text[cuts[-1].end : stop]
    if sheet.fixed and (quotes.count("'") % 2 or quotes.count('"') % 2):
        raise unusual(cuts[0].line)  # moving its end would change a string that goes on
    rows = _wrapped(sheet, kind, parts, text[margin:stop], f"{path}:{number}")
    if comment < 0 and text[edge:end].strip():  # sequence columns stay where they are
        rows[-1], stop = rows[-1].ljust(edge - margin), edge
    return Edit(path, margin, stop, Style(sheet).newline.join(rows))


def _edge(sheet: Sheet, margin: int, end: int) -> int:
    """Return where the columns end that count."""
    length = sheet.source.line_length
    is_cut = sheet.fixed and length and "\t" not in sheet.text[margin : margin + 6]
    return min(end, margin + length) if is_cut else end


def _parts(text: str, margin: int, stop: int, cuts: list[_Cut]) -> list[str]:
    """Return the new code, parted wherever it may be continued."""
    gaps = {gap for cut in cuts for gap in cut.gaps if margin < gap < stop}
    news = {cut.start: cut for cut in cuts}
    parts, at = [""], margin
    for offset in sorted({*gaps, *news, stop}):
        parts[-1] += text[at:offset]
        at = offset
        if offset in gaps:
            parts.append("")
        if offset in news:
            parts[-1] += news[offset].text
            at = news[offset].end
    return parts


def _wrapped(sheet: Sheet, kind: int, parts: list[str], old: str, where: str) -> list[str]:
    style = Style(sheet)
    limit = style.limit if sheet.fixed else sheet.source.options.free_length or LONGEST

    def width(code: str) -> int:
        size = len(code.encode("utf-8", "surrogateescape")) + style.macros.growth(code)
        return size + 5 * (sheet.fixed and "\t" in code[:6])

    whole = "".join(parts)
    if width(whole) <= max(limit, width(old)) or (not sheet.fixed and width(old) > limit):
        return [whole]
    sentinel = style.sentinels[kind & DIRECTIVE or SENTINEL] if kind and not kind & VENDOR else ""
    lead = sentinel.ljust(5) + "&" if sheet.fixed else f"{sentinel} &" if kind else _HANG + "&"
    lead = old[:1] + lead[1:] if sheet.fixed and old[:1] in "dD" else lead
    mark = "" if sheet.fixed else "&"
    rows = [parts[0]]
    for part in parts[1:]:
        is_bare = not rows[-1][6 * sheet.fixed :].strip(" \t&") or not part.strip(" \t&")
        if width(rows[-1] + part + mark) > limit and not is_bare:
            rows[-1] += mark
            rows.append(lead)
        rows[-1] += part
    if kind & VENDOR or any(width(row) > limit for row in rows):
        raise Refused("edit-line-too-long", f"{where} would be too long; break the line first")
    return rows
