"""Writes the inferred intents into a routine, and into the interface blocks for it."""

from fortflow.checks.dataflow.evidence.usage import entries_of
from fortflow.checks.dataflow.fixes.contracts import Contracts, declared_intent
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.rows import code
from fortflow.edit.sheet import sheet_of
from fortflow.edit.writer import Writer
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import declarations as d
from fortflow.syntax.statements import Stmt

_INTENTS = ("in", "out", "inout")


def add_intents(fixer: Fixer, hits: list[Hit]) -> None:
    """The subject of each hit is its routine, dummy, intent, and the calls that get the dummy."""
    outputs = {hit.subject[1] for hit in hits if hit.subject[2] != "in"}
    contracts = Contracts(fixer.program, {hit.subject[0] for hit in hits}, outputs)
    by_routine: dict[Analyses, list[Hit]] = {}
    for hit in hits:
        by_routine.setdefault(hit.subject[0], []).append(hit)
    writers: dict[LoadedFile, Writer] = {}
    for routine, own in by_routine.items():
        copies = [
            each for key in contracts.keys(routine) for each in contracts.interfaces.get(key, [])
        ]
        intents: dict[int, str] = {}
        cured: list[Hit] = []
        for hit in own:
            with fixer.fixing(hit):
                contracts.check_routine(routine)
                position, intent = _choose(contracts, hit, [unit for _, unit in copies])
                intents[position] = intent
                cured.append(hit)
        with fixer.fixing(*cured) as fix:
            for file, unit in [(routine.file, routine.body.unit), *copies] if cured else []:
                if file not in writers:
                    writers[file] = Writer(file)
                wanted = {i: each for i, each in intents.items() if not declared_intent(unit, i)}
                fix.edits += _declare(file, writers[file], unit, wanted)


def _choose(contracts: Contracts, hit: Hit, interfaces: list[d.Unit]) -> tuple[int, str]:
    routine, symbol, intent, passed = hit.subject
    dummies = [name.name for name in routine.body.unit.dummies]
    position = dummies.index(symbol.name)
    promised = {declared_intent(unit, position) for unit in interfaces} - {""}
    if intent == "in":
        contracts.check_input(symbol.name, passed)
    elif promised == {"inout"} or (contracts.check_output(routine, position) and not promised):
        intent = "inout"
    for unit in interfaces:
        if len(unit.dummies) != len(dummies) or declared_intent(unit, position) not in ("", intent):
            where = f"{unit.line.file}:{unit.line.first}"
            reason = f"the interface at {where} disagrees with the routine; correct it first"
            raise Refused("intent-must-match", reason)
    return position, intent


def _declare(file: LoadedFile, writer: Writer, unit: d.Unit, wanted: dict[int, str]) -> list[Edit]:
    entries = entries_of(unit)
    by_statement: dict[Stmt, dict[str, list[str]]] = {}
    for position, intent in wanted.items():
        name = unit.dummies[position]
        typed = [each for each in entries.get(name.name, []) if each[0].type is not None]
        stmt, spelled = typed[0] if typed else (unit, name)
        text = stmt.line.text[spelled.start : spelled.end]
        anchor = stmt if typed else _last_heading(unit)
        by_statement.setdefault(anchor, {}).setdefault(intent, []).append(text)
    edits: list[Edit] = []
    for anchor, groups in by_statement.items():
        _check_unconditional(file, unit, anchor.line)
        first = next(iter(groups))
        if isinstance(anchor, d.Declaration) and len(groups[first]) == len(anchor.entities):
            edits += _add_attribute(writer, anchor, writer.word(f"intent({first})"))
            continue
        indent = writer.step if anchor is unit and not writer.fixed else 0
        rows = [
            code(f"{writer.word(f'intent({intent})')} :: {', '.join(groups[intent])}", indent)
            for intent in _INTENTS
            if intent in groups
        ]
        edits += writer.after(anchor.line, rows)
    return edits


def _last_heading(unit: d.Unit) -> Stmt:
    """Return the statement after which other declarations may begin."""
    headings = [
        each for each in unit.declarations if isinstance(each, (d.Use, d.Import, d.Implicit))
    ]
    return headings[-1] if headings else unit


def _check_unconditional(file: LoadedFile, unit: d.Unit, line: Line) -> None:
    depths = sheet_of(file.source, file.path).depths
    own = line.file == unit.line.file == file.path
    if line.flags & SENTINEL or (own and depths[line.first] != depths[unit.end.first]):
        reason = f"only some configurations have line {line.first}; add the intent by hand"
        raise Refused("edit-conditional-part", reason)


def _add_attribute(writer: Writer, stmt: d.Declaration, intent: str) -> list[Edit]:
    """Each replacement takes in a character at its ends, since fixed form's text has no blanks."""
    line, start = stmt.line, stmt.entities[0].name.start
    head = line.text[:start].rstrip()
    end = len(head.removesuffix("::").removesuffix(",").rstrip())
    typed = f"{head[end - 1]}, {intent}"
    if head.endswith("::"):
        return writer.change(line, [(end - 1, end, typed)])
    return writer.change(line, [(end - 1, start + 1, f"{typed} :: {line.text[start]}")])
