"""Fixes a finding by naming a variable in one clause of a directive, and in no rival one."""

from fortflow.checks.parallel.evidence.listings import Listing
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.edits import Refused
from fortflow.edit.name_lists import check_line
from fortflow.semantics.directives import listed_names
from fortflow.semantics.symbols import Scope
from fortflow.syntax.expressions import Name
from fortflow.syntax.statements import Clause, Directive

_RIVALS = ("shared", "private")
_UNSAFE = "it changes what the threads compute"


def add_clauses(fixer: Fixer, hits: list[Hit]) -> None:
    groups: dict[Directive, list[Hit]] = {}
    for hit in hits:
        if hit.subject is not None:
            groups.setdefault(hit.subject.directive, []).append(hit)
    for directive, own in groups.items():
        listings: list[Listing] = [hit.subject for hit in own]
        file, line = listings[0].file, directive.line
        with fixer.fixing(*own) as fix:
            check_line(file, line)
            writer, names = fixer.draft.writer(file), {each.name for each in listings}
            changes = [
                cut
                for clause in directive.named(*_RIVALS)
                for cut in _without(listings[0].scope, directive, clause, names)
            ]
            lists: dict[tuple[str, str], list[str]] = {}
            for each in listings:
                lists.setdefault((each.clause, each.operator), []).append(each.name)
            text = "".join(
                f" {writer.word(clause)}({writer.word(operator) + ':' if operator else ''}"
                f"{', '.join(dict.fromkeys(listed))})"
                for (clause, operator), listed in lists.items()
            )
            fix.edits = writer.change(line, _with_ending(changes, len(line.text), text))
            fix.unsafe = _UNSAFE


def _without(
    scope: Scope, directive: Directive, clause: Clause, names: set[str]
) -> list[tuple[int, int, str]]:
    """Return the cuts that take names out of a clause, with the clause if it has no others."""
    if names.isdisjoint(listed_names(scope, clause)):
        return []
    if clause.blocks or not clause.understood:
        reason = f"the {clause.name.upper()} clause is more than a list of names; change it by hand"
        raise Refused("edit-directive", reason)
    items = clause.items
    kept = [
        n for n, each in enumerate(items) if not (isinstance(each, Name) and each.name in names)
    ]
    if not kept:
        start = len(directive.line.text[: clause.start].rstrip(" ,"))
        return [(start, clause.end, "")]
    cuts = [(items[n].start, items[n + 1].start, "") for n in range(kept[-1]) if n not in kept]
    return cuts + ([(items[kept[-1]].end, items[-1].end, "")] if kept[-1] + 1 < len(items) else [])


def _with_ending(
    cuts: list[tuple[int, int, str]], end: int, text: str
) -> list[tuple[int, int, str]]:
    if cuts and cuts[-1][1] == end:
        return [*cuts[:-1], (cuts[-1][0], end, text)]
    return [*cuts, (end, end, text)]
