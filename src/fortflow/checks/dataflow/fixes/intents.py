"""Writes the inferred intents into a routine, and into the interface blocks for it."""

from collections.abc import Iterable
from itertools import combinations

from fortflow.checks.dataflow.evidence.usage import Entry, entries_of
from fortflow.checks.dataflow.fixes.contracts import Contracts, declared_intent
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.draft import Draft
from fortflow.edit.edits import DECLARATION, Edit, Refused
from fortflow.edit.name_lists import check_line
from fortflow.edit.rows import Row, code
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import dummies_vary, guard_of
from fortflow.source.branches import cover, excludes
from fortflow.source.lines import VARIES
from fortflow.syntax import declarations as d

_INTENTS = ("in", "out", "inout")


def add_intents(fixer: Fixer, hits: list[Hit]) -> None:
    """The subject of each hit is its routine, dummy, intent, and the calls that get the dummy."""
    outputs = {hit.subject[1] for hit in hits if hit.subject[2] != "in"}
    contracts = Contracts(fixer.program, {hit.subject[0] for hit in hits}, outputs)
    by_routine: dict[Analyses, list[Hit]] = {}
    for hit in hits:
        by_routine.setdefault(hit.subject[0], []).append(hit)
    for routine, own in by_routine.items():
        copies = [
            each for key in contracts.keys(routine) for each in contracts.interfaces.get(key, [])
        ]
        intents: dict[int, str] = {}
        fixed: list[Hit] = []
        for hit in own:
            with fixer.fixing(hit):
                contracts.check_routine(routine)
                position, intent = _choose(contracts, hit, [unit for _, unit in copies])
                intents[position] = intent
                fixed.append(hit)
        with fixer.fixing(*fixed) as fix:
            for file, unit in [(routine.file, routine.body.unit), *copies] if fixed else []:
                wanted = {i: each for i, each in intents.items() if not declared_intent(unit, i)}
                fix.edits += _declare(fixer.draft, file, unit, wanted)


def _choose(contracts: Contracts, hit: Hit, interfaces: list[d.Unit]) -> tuple[int, str]:
    routine, symbol, intent, passed = hit.subject
    dummies = [name.name for name in routine.body.unit.dummies]
    position = dummies.index(symbol.name)
    if symbol.attributes & sym.POINTER and 0 < routine.scope.dialect.standard < 2003:
        reason = f"{symbol.name} is a pointer, which has no INTENT in Fortran 95; build for 2003"
        raise Refused("fix-standard", reason)
    promised = {declared_intent(unit, position) for unit in interfaces} - {""}
    if intent == "in":
        contracts.check_input(symbol.name, passed)
        if symbol.attributes & sym.POINTER:
            contracts.check_pointer_input(routine, symbol.name)
    elif promised == {"inout"} or (contracts.check_output(routine, position) and not promised):
        intent = "inout"
    for unit in interfaces:
        differs = len(unit.dummies) != len(dummies) or dummies_vary(unit)
        if (
            differs
            or declared_intent(unit, position) not in ("", intent)
            or _varies(unit, position)
        ):
            where = f"{unit.line.file}:{unit.line.first}"
            reason = f"the interface at {where} disagrees with the routine; correct it first"
            raise Refused("intent-must-match", reason)
    return position, intent


def _varies(unit: d.Unit, position: int) -> bool:
    """Tell whether only some configurations of an interface may give a dummy its intent."""
    entries = entries_of(unit).get(unit.dummies[position].name, [])
    saying = [stmt for stmt, _ in entries if not {*_INTENTS, "value"}.isdisjoint(stmt.attributes)]
    words = {word for stmt in saying for word in stmt.attributes if word in _INTENTS}
    guards = [guard_of(stmt.line) for stmt in saying]
    return len(words) > 1 or (bool(saying) and not cover(guards, unit.branch))


def _declare(draft: Draft, file: LoadedFile, unit: d.Unit, wanted: dict[int, str]) -> list[Edit]:
    entries, writer = entries_of(unit), draft.writer(file)
    by_statement: dict[d.Declaration | None, dict[str, str]] = {}  # by each name as it is spelt
    for position, intent in wanted.items():
        name = unit.dummies[position]
        typed = [each for each in entries.get(name.name, []) if each[0].type is not None]
        if not _are_alternatives(typed, unit):
            by_statement.setdefault(None, {})[unit.line.text[name.start : name.end]] = intent
            continue
        for stmt, spelled in typed:
            by_statement.setdefault(stmt, {})[stmt.line.text[spelled.start : spelled.end]] = intent
    edits: list[Edit] = []
    for anchor, intents in by_statement.items():
        first, *others = set(intents.values())
        if anchor is None:
            additions = draft.additions(file, unit)
            point = additions.needed(additions.points.top, "an INTENT statement")
            additions.insert(point, DECLARATION, _statements(writer, intents))
        elif not others and _is_all(unit, anchor, intents):
            edits += _add_attribute(writer, anchor, writer.word(f"intent({first})"))
        elif anchor.type is not None and anchor.type.base == "class":
            check_line(file, anchor.line)
            edits += writer.replace(anchor.line, _parted(writer, anchor, intents))
        else:
            edits += writer.after(anchor.line, _statements(writer, intents))
    return edits


def _are_alternatives(typed: list[Entry], unit: d.Unit) -> bool:
    """Tell whether each configuration has just one of the declarations."""
    guards = [guard_of(stmt.line) for stmt, _ in typed]
    pairs = combinations(guards, 2)
    return cover(guards, unit.branch) and all(excludes(one, other) for one, other in pairs)


def _is_all(unit: d.Unit, stmt: d.Declaration, names: Iterable[str]) -> bool:
    """Tell whether each reading of a statement declares just these names."""
    line = stmt.line
    others = unit.readings.get(line, [])
    if line.flags & VARIES and len(others) != len(line.others or [[]]):
        return False
    wanted = {name.lower() for name in names}
    return all(
        isinstance(each, d.Declaration) and {x.name.name for x in each.entities} == wanted
        for each in [stmt, *others]
    )


def _statements(writer: Writer, intents: dict[str, str]) -> list[Row]:
    groups = {word: [name for name in intents if intents[name] == word] for word in _INTENTS}
    return [
        code(f"{writer.word(f'intent({word})')} :: {', '.join(names)}")
        for word, names in groups.items()
        if names
    ]


def _parted(writer: Writer, stmt: d.Declaration, intents: dict[str, str]) -> list[Row]:
    """Give each name a declaration: gfortran 12 mixes up the INTENT statements of CLASS dummies."""
    text, starts = stmt.line.text, [entity.name.start for entity in stmt.entities]
    head = text[: starts[0]].rstrip().removesuffix("::").rstrip()
    rows = []
    for entity, stop in zip(stmt.entities, [*starts[1:], len(text)], strict=True):
        intent = intents.get(text[entity.name.start : entity.name.end])
        attribute = "" if intent is None else ", " + writer.word(f"intent({intent})")
        rows.append(code(f"{head}{attribute} :: {text[entity.name.start : stop].rstrip(' ,')}"))
    return rows


def _add_attribute(writer: Writer, stmt: d.Declaration, intent: str) -> list[Edit]:
    """Each replacement takes in a character at its ends, since fixed form's text has no blanks."""
    line, start = stmt.line, stmt.entities[0].name.start
    head = line.text[:start].rstrip()
    end = len(head.removesuffix("::").removesuffix(",").rstrip())
    typed = f"{head[end - 1]}, {intent}"
    if head.endswith("::"):
        return writer.change(line, [(end - 1, end, typed)])
    return writer.change(line, [(end - 1, start + 1, f"{typed} :: {line.text[start]}")])
