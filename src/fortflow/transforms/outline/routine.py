"""Writes the new routine, and the call that takes each cut's place.

A way out of the cut sets a status argument and returns, and the caller then takes that way.
"""

from fortflow.analysis.directives.regions import active_counters
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.implicit import introduce
from fortflow.edit.labels import ends_loop
from fortflow.edit.rows import (
    BLANK,
    COMMENT,
    CPP,
    Row,
    code,
    shifted,
    with_flags,
    with_label,
)
from fortflow.edit.spelling import Spelling, between
from fortflow.edit.written import unusual
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import find, has_no_implicit_type
from fortflow.source.lines import OPENACC, OPENMP, SENTINEL, VARIES, VENDOR, Line
from fortflow.syntax import statements as s
from fortflow.syntax.walk import action_of, names_in
from fortflow.transforms.outline.carriers import carried_call
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.declarations import Declarations
from fortflow.transforms.outline.signature import Signature
from fortflow.transforms.outline.varying import is_absent


class Routine:
    def __init__(self, name: str, signature: Signature) -> None:
        self.name, self.signature = name, signature
        self.cut, self.host = signature.cuts[0], signature.cuts[0].host
        self.writer, self.word = self.host.writer, self.host.writer.word
        cut = self.cut
        constructs = {stmt.name for stmt in cut.stmts if isinstance(stmt, s.Opener)}
        self.declarations = Declarations(signature, {name.lower(), *constructs})
        self.exits = list(dict.fromkeys(text.lower() for text in cut.departures.values()))
        self.status = ""
        if self.exits or cut.outer_labels:
            self.status = self.declarations.extra("exit_status", [], intent="out")
        self.mentioned: list[str] = []  # the variables that the caller must go on naming
        self._declare_shared()
        self._declare_procedures()
        self.rows = self._rows()

    def _declare_shared(self) -> None:
        """A host shares an implicit variable only while it names it, and it may no longer."""
        host = self.host
        for name, symbol in self.signature.others.items():
            if name in self.signature.perhaps_implicit:
                self._check_still_named(name)
                continue
            if symbol is None or symbol.scope is not host.scope or not host.is_data(symbol):
                continue
            if has_no_implicit_type(host.scope, name) or symbol.rank or extent_of(symbol):
                continue
            is_declared = symbol.spec or symbol.attributes or host.first_mentions.get(name, -1) < 0
            if is_absent(symbol, self.cut.branch) or (symbol.varies and not is_declared):
                if self.cut.scope is not host.scope or symbol.attributes:
                    raise Refused("outline-variable", f"{name} is not always declared; declare it")
                if name not in active_counters(self.cut.nest):
                    self.mentioned.append(self.signature.spelled[name])
            elif not is_declared:
                if host.caller.declaration_point is None:
                    raise Refused("outline-variable", f"{name} is not declared; declare it")
                type = self.declarations.names.declared_type(symbol)
                row = code(f"{type} :: {self.signature.spelled[name]}")
                host.caller.additions.declare(name, [row])

    def _declare_procedures(self) -> None:
        """Keep a dummy a procedure in the old routine, though its calls there may all go."""
        host = self.host
        for symbol in self.declarations.names.only_called:
            if symbol.scope is not host.scope or host.caller.declaration_point is None:
                raise Refused("outline-variable", f"{symbol.name} is not declared EXTERNAL; do so")
            name = self.signature.spelled.get(symbol.name, symbol.name)
            row = code(f"{self.word('external')} :: {name}")
            host.caller.additions.declare(name, [row])

    def _check_still_named(self, name: str) -> None:
        """Refuse to take away the last mention of what may be implicit, if its value must last."""
        host, cut, values = self.host, self.cut, self.signature.values[0]
        is_last = host.mentions[name] <= host.unnamed[name] + cut.mentions[name]
        if not is_last or name in host.functions:
            return
        symbol = values.undeclared.get(name) or self.signature.others[name]
        repeats = name not in cut.counters and (
            cut.nest is not None or host.first_target <= cut.first
        )
        is_carried = repeats and symbol and values.is_written(symbol) and values.liveness(symbol)[0]
        if host.unnamed[name] or is_carried:
            reason = f"{name} may be declared in a file that is missing; add it with -I or -p"
            raise Refused("missing-declaration", reason)

    def _rows(self) -> list[Row]:
        word, cuts, step = self.word, self.signature.cuts, self.writer.step
        prefixes = ["pure"] * self.signature.is_pure
        prefixes += ["recursive"] * any(cut.host.is_recursive for cut in cuts)
        dummies = ", ".join(dummy for dummy, _ in self.declarations.arguments)
        header = code(f"{word(' '.join([*prefixes, 'subroutine']))} {self.name}({dummies})")
        body = [*self.declarations.rows(), *self._device_rows(), Row(BLANK, ""), *self._body()]
        inset = step if self.host.indents_bodies else 0
        return [header, *shifted(body, inset), code(f"{word('end subroutine')} {self.name}")]

    def _device_rows(self) -> list[Row]:
        regions = [r for cut in self.signature.cuts for r in cut.regions if r.is_device]
        declared = self.host.threads.device_directives
        kinds = {each.family for each in [*declared, *(r.directive for r in regions)] if each}
        if kinds and (
            VENDOR in kinds
            or self.cut.directives
            or self.signature.is_internal
            or self.signature.has_globals
        ):
            raise Refused(
                "outline-directive", "it runs on a device, and needs directives of its own"
            )
        texts = {OPENMP: "declare target", OPENACC: "routine seq"}
        return [code(self.word(texts[kind]), flags=kind) for kind in sorted(kinds)]

    def _body(self) -> list[Row]:
        cut, host, word = self.cut, self.host, self.word
        rows: list[Row] = []
        reached, renamed = cut.top - 1, self.declarations.renamed
        lines = dict.fromkeys(line for line in cut.lines if line.file == host.file)
        departures = {stmt.line: stmt for stmt in cut.departures}
        if departures.keys() - lines.keys():
            raise Refused("edit-in-include", "an included statement leaves the range")
        verbatim = self._verbatim(list(lines))
        for line in lines:
            rows += between(host.source, host.file, reached, line.first)
            numbers, reached = (
                range(max(reached + 1, line.first), line.last + 1),
                max(reached, line.last),
            )
            if line in verbatim and line not in departures and line not in renamed:
                rows += [Row(CPP, host.source.physical(host.file, n)) for n in numbers]
                continue
            if line in verbatim:
                cut.caller.spelling(line)  # which may know a better reason
                raise unusual(line)
            spelling = cut.caller.spelling(line)
            if line in departures:
                rows += self._departure(departures[line], spelling)
            else:
                rows.append(spelling.row(sorted(renamed.get(line, []))))
        rows += between(host.source, host.file, reached, cut.bottom + 1)
        rows = [
            row if row.indent >= cut.indent else shifted([row], cut.indent - row.indent)[0]
            for row in rows
        ]
        rows = self._associated(shifted(rows, -cut.indent))
        if self.status:
            rows.insert(0, code(f"{self.status} = 0"))
        elif _looks_like_formula(cut):
            rows.insert(0, code(word("continue")))
        for number, label in enumerate(cut.outer_labels, len(self.exits) + 1):
            rows += [code(word("return")), code(f"{self.status} = {number}", 0, label)]
        for line in cut.formats:
            rows += [] if line in cut.lines else self.signature.copy(line)
        return rows

    def _verbatim(self, lines: list[Line]) -> set[Line]:
        """Return the statements that move as they stand, since cpp or the build cuts them up."""
        found: set[Line] = set()
        runs: list[list[Line]] = []  # of statements that share physical lines
        for line in lines:
            if not runs or line.first > runs[-1][-1].last:
                runs.append([])
            runs[-1].append(line)
        for run in runs:
            if any(self.host.spelling(line) is None for line in run):
                found.update(run)
        return found

    def _associated(self, rows: list[Row]) -> list[Row]:
        """Make anew the associate names that cannot be passed beside their variables."""
        pairs = []
        for selector in self.signature.values[0].rebound.values():
            spelling = Spelling(self.host.source, selector.stmt.line)
            pairs.append(spelling.slice(selector.name.start, selector.expr.end))
        if not pairs:
            return rows
        opening = code(f"{self.word('associate')} ({', '.join(pairs)})")
        return [opening, *shifted(rows, self.writer.step), code(self.word("end associate"))]

    def _departure(self, stmt: s.Stmt, spelling: Spelling) -> list[Row]:
        line, word = stmt.line, self.word
        action = action_of(stmt)
        if isinstance(action, s.Simple) and names_in(action.args):
            raise Refused("outline-statement", f"line {line.first} computes an alternate return")
        number = self.exits.index(self.cut.departures[stmt].lower()) + 1
        rows = [code(f"{self.status} = {number}"), code(word("return"))]
        if isinstance(stmt, s.Guarded):
            condition = stmt.condition
            changes = sorted(self.declarations.renamed.get(line, []))
            test = spelling.slice(condition.start, condition.end, changes)
            head = code(f"{word('if')} ({test}) {word('then')}")
            rows = [head, *shifted(rows, self.writer.step), code(word("end if"))]
        is_inner = line.label and stmt is not self.cut.stmts[-1]
        if is_inner and ends_loop(self.host.unit.body, self.cut.caller.index[stmt]):
            raise Refused(
                "outline-statement", f"line {line.first} ends a loop and leaves the range"
            )
        rows = [with_label(rows[0], line.label), *rows[1:]]
        rows = [with_flags(row, line.flags & SENTINEL) for row in rows]
        return spelling.comments() + shifted(rows, spelling.indent)

    def call(self, index: int) -> Edit:
        """Return the edit that replaces one of the cuts."""
        cut = self.signature.cuts[index]
        host, word = cut.host, self.word
        status = cut.caller.names.named(("status",), "exit_status") if self.status else ""
        rows = self._invocation(index, status)
        ways = list({text.lower(): text for text in cut.departures.values()}.values())
        ways += [f"{word('go to')} {label}" for label in cut.outer_labels]
        rows += [code(f"{word('if')} ({status} == {n}) {way}") for n, way in enumerate(ways, 1)]
        declaration = code(f"{word('integer')} :: {status}")
        concurrent = cut.regions or (cut.nest is not None and cut.nest.concurrent)
        if status and (concurrent or cut.caller.declaration_point is None):
            if not host.caller.accepts(2008):
                reason = "a way out of the range needs a BLOCK, which the build's standard lacks"
                raise Refused("outline-statement", reason)
            inner = shifted([declaration, *rows], self.writer.step)
            rows = [code(word("continue"))] * bool(cut.regions)  # or BLOCK would end the region
            symbols = [
                slot.symbols[index] for slot in self.signature.slots.values() if not slot.is_local
            ]
            mentions = introduce(cut.caller, symbols, cut.first)
            rows += [*mentions, code(word("block")), *inner, code(word("end block"))]
        elif status:
            cut.caller.additions.declare(status, [declaration])
        never = f"{word('if')} ({word('.false.')})"
        rows = [code(f"{never} {name} = {name}") for name in self.mentioned] + rows
        for label in filter(cut.is_wanted, sorted(cut.labels)):
            if label in host.formats:
                own = [line for line in host.formats[label] if line in cut.lines]
                rows += [row for line in own for row in host.copy(line, cut.branch, cut.top)]
            else:
                rows[0] = with_label(rows[0], label)
        starts = host.source.files[host.file].line_starts()
        rows = (self._lost_comments(cut) if index else []) + rows
        # As one replacement, it comes after the declarations that are inserted at the same place.
        (new,) = self.writer.after_line(host.file, cut.top - 1, rows, cut.indent)
        return Edit(host.file, starts[cut.top - 1], starts[cut.bottom], new.text)

    def _invocation(self, index: int, status: str) -> list[Row]:
        signature, values = self.signature, self.signature.values[index]
        pairs = [(x, each[index] if each else status) for x, each in self.declarations.arguments]
        for slot in signature.slots.values():
            if signature.needs_carrier(values, slot.symbols[index]):
                return carried_call(values.cut, self.name, pairs, slot.spelled, slot.symbols[index])
        return [code(f"{self.word('call')} {self.name}({', '.join(each for _, each in pairs)})")]

    def counters(self, index: int) -> dict[s.Stmt, list[str]]:
        """Return what each directive must list as private, once a cut's loops have gone."""
        cut, values = self.signature.cuts[index], self.signature.values[index]
        found: dict[s.Stmt, list[str]] = {}
        for slot in self.signature.slots.values():
            name, symbol = slot.actuals[index].lower(), slot.symbols[index]
            for team in values.counting_teams(name):
                outside = cut.host.body.scopes[cut.caller.index[team.opener]]
                if symbol.scope.kind == sym.CONSTRUCT_SCOPE and find(outside, name) is not symbol:
                    continue  # a BLOCK in the region declares it, so it is private in any case
                beyond = cut.host.threads.is_used_beyond(team, name, cut.first, cut.stop)
                if not beyond and slot.is_local:
                    continue
                line = team.opener.line
                if team.is_device or line.flags & VARIES or is_absent(symbol, line.branch):
                    raise Refused("outline-directive", f"{name} must stay private; list it so")
                found.setdefault(team.opener, []).append(slot.actuals[index])
        return found

    def _lost_comments(self, cut: Cut) -> list[Row]:
        """Return the comments of a later copy that the first one does not have."""
        kept = {row.text.strip() for row in self.cut.comments}
        return [
            Row(COMMENT, row.text, form=row.form)
            for row in cut.comments
            if row.text.strip() not in kept
        ]


def _looks_like_formula(cut: Cut) -> bool:
    """Tell whether it starts by assigning to a function's result, as in `f(x) = 1`."""
    name = formula_head(cut.stmts[0])[0]
    symbol = find(cut.scope, name) if name else None
    return symbol is not None and symbol.kind in (sym.PROCEDURE, sym.GENERIC)
