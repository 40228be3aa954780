"""A trace as text: a tree with a line for each step, the nearest on top."""

import os.path
from collections import Counter
from collections.abc import Iterator

import fortflow
from fortflow.cli.output import WIDTH, counted

_LEAST_TEXT = 56  # characters of a statement, however little room is left
_GAP = " ..."
_MOST_OTHERS = 2
_DEEPEST = 12  # levels that are indented; deeper ones are numbered
_FEW_CHILDREN = 6  # of one step, in a short tree that has no room for all
_DOUBTS = {
    "unknown call": "an unknown call",
    "alias": "a possible alias",
    "subscript": "a subscript",
}


def tree(found: fortflow.Trace, limit: int | None, doubts: bool) -> Iterator[str]:
    wanted = [step for step in found if doubts or not step.doubt]
    shown = set(wanted) if limit is None else _nearest(wanted, limit)
    first = found[0]
    way = "may go to" if found.forward else "may come from"
    yield f"{first.location.file}:{first.location.line}: what {first.name} {way}"
    yield from _rows(found.starts, shown, doubts)
    if len(found) == len(found.starts) and not any(step.end or step.has_more for step in found):
        yield "Nothing reads it." if found.forward else "Nothing gives it a value."
    if len(shown) < len(wanted) or any(step.has_more for step in shown):
        yield "[more] marks where it goes on. --depth N or --all shows that."
    if folded := Counter(step.doubt for step in found if step.doubt and not doubts):
        reasons = " or ".join(text for doubt, text in _DOUBTS.items() if doubt in folded)
        count = counted(folded.total(), "step")
        yield f"Folded: {count} resting only on {reasons}, which --doubts shows."


def _nearest(steps: list[fortflow.Step], limit: int) -> set[fortflow.Step]:
    """Choose the nearest steps, but let no step's children crowd out all else."""
    shown: set[fortflow.Step] = set()
    for most in (_FEW_CHILDREN, limit):
        children: Counter[fortflow.Step | None] = Counter()
        for step in steps:
            parent = step.parent
            if parent is None or (
                parent in shown and len(shown) < limit and children[parent] < most
            ):
                shown.add(step)
                children[parent] += 1
    return shown


def _rows(starts: list[fortflow.Step], shown: set[fortflow.Step], doubts: bool) -> Iterator[str]:
    pending = [(step, 0) for step in reversed(starts)]
    while pending:
        step, level = pending.pop()
        links = [each for each in step.links if doubts or not each.doubt]
        children = [each for each in links if each.parent is step and each in shown]
        others = [each for each in links if each.parent is not step and each in shown]
        is_cut = step.has_more or len(children) + len(others) < len(links)
        notes = [step.end, step.doubt and f"by {_DOUBTS[step.doubt]}", _also(step, others)]
        note = "; ".join(filter(None, [*notes, "more" * is_cut]))
        indent = "  " * min(level, _DEEPEST) + f"{level}> " * (level > _DEEPEST)
        before, after = f"{indent}{_label(step)} | ", f"  [{note}]" * bool(note)
        yield before + _text(step, max(WIDTH - len(before + after), _LEAST_TEXT)) + after
        pending += [(each, level + 1) for each in reversed(_distinct(children))]


def _distinct(steps: list[fortflow.Step]) -> list[fortflow.Step]:
    """Let one line stand for all the names that end at one statement."""
    first: dict[object, fortflow.Step] = {}
    for step in steps:
        is_last = bool(step.end) and not step.links and not step.has_more
        first.setdefault((step.location, step.end, step.doubt) if is_last else step, step)
    return list(first.values())


def _label(step: fortflow.Step) -> str:
    """Say of the file, the routine and the name only what differs from the parent's."""
    parent = step.parent
    label = _place(step, parent)
    if parent is None or parent.unit != step.unit:
        label += f" in {step.unit.name}"
    if parent is not None and parent.name != step.name and step.kind in ("call", "caller"):
        label += f", as {step.name}"
    return label


def _also(step: fortflow.Step, others: list[fortflow.Step]) -> str:
    """Name the steps that come next but stand under another."""
    places = list(dict.fromkeys(_place(each, step) for each in others))
    if len(places) > _MOST_OTHERS or step.is_abridged:
        return f"see {places[0]} and others" if places else "see other steps"
    return "see " + ", ".join(places) if places else ""


def _place(step: fortflow.Step, near: fortflow.Step | None) -> str:
    location = step.location
    if near is not None and near.location.file == location.file:
        return str(location.line)
    return f"{os.path.basename(location.file)}:{location.line}"


def _text(step: fortflow.Step, width: int) -> str:
    """Cut a long statement so that its start and the name are both in sight."""
    text, mention, start = " ".join(step.text.split()), step.mention, step.location
    if len(text) <= width:
        return text
    end = mention.column - start.column + len(step.name.partition("%")[0])
    if mention.line != start.line or end > width - len(_GAP):
        rest = " ".join(mention.source_line[mention.column - 1 :].split()).rstrip("& ")
        text = f"{text[: width // 2].rstrip()}{_GAP} {rest}"
    return text if len(text) <= width else text[: width - len(_GAP)].rstrip() + _GAP
