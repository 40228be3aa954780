"""Writes the new routine, and the call that takes each cut's place.

A way out of the cut sets a status argument and returns, and the caller then takes that way.
"""

from fortflow.rewrite.edits import Edit, Refused
from fortflow.rewrite.outline.cut import Cut
from fortflow.rewrite.outline.declarations import Declarations
from fortflow.rewrite.outline.signature import Signature
from fortflow.rewrite.rows import BLANK, COMMENT, Row, code, shifted, with_flags, with_label
from fortflow.rewrite.spelling import Spelling, between
from fortflow.source.lines import OPENACC, OPENMP, SENTINEL
from fortflow.syntax import statements as s


class Routine:
    def __init__(self, name: str, signature: Signature) -> None:
        self.name, self.signature = name, signature
        self.cut, self.host = signature.cuts[0], signature.cuts[0].host
        self.writer, self.word = self.host.writer, self.host.writer.word
        cut = self.cut
        constructs = {stmt.name for stmt in cut.stmts if isinstance(stmt, s.Opener)}
        self.declarations = Declarations(
            signature, {name.lower(), *constructs, *cut.caller.inactive_words}
        )
        self.exits = list(dict.fromkeys(text.lower() for text in cut.departures.values()))
        self.status = ""
        self.hoisted: list[tuple[Cut, str, Row]] = []  # the callers' status variables
        if self.exits or cut.outer_labels:
            self.status = self.declarations.extra("exit_status", [], intent="out")
        self.rows = self._rows()

    def _rows(self) -> list[Row]:
        word, cuts, step = self.word, self.signature.cuts, self.writer.step
        prefixes = ["pure"] * self.signature.is_pure
        prefixes += ["recursive"] * any("recursive" in cut.host.unit.prefixes for cut in cuts)
        dummies = ", ".join(dummy for dummy, _ in self.declarations.arguments)
        header = code(f"{word(' '.join([*prefixes, 'subroutine']))} {self.name}({dummies})")
        body = [*self.declarations.rows(), *self._device_rows(), Row(BLANK, ""), *self._body()]
        inset = step if self.host.indents_bodies else 0
        return [header, *shifted(body, inset), code(f"{word('end subroutine')} {self.name}")]

    def _device_rows(self) -> list[Row]:
        regions = [r for cut in self.signature.cuts for r in cut.regions if r.is_device]
        declared = [
            stmt
            for stmt in self.host.unit.declarations
            if isinstance(stmt, s.Directive)
            and {"routine", "target"} & {word for word, _ in stmt.clauses}
        ]
        kinds = {
            stmt.line.flags & (OPENMP | OPENACC)
            for stmt in [*declared, *(r.opener for r in regions)]
        }
        if kinds and (
            self.cut.has_directives or self.signature.is_internal or self.signature.has_globals
        ):
            raise Refused(
                "outline-directive", "it runs on a device, and needs directives of its own"
            )
        texts = {OPENMP: "declare target", OPENACC: "routine seq"}
        return [code(self.word(texts[kind]), flags=kind) for kind in sorted(kinds)]

    def _body(self) -> list[Row]:
        cut, host, word = self.cut, self.host, self.word
        rows: list[Row] = []
        reached = cut.top - 1
        lines = dict.fromkeys(
            piece.stmt.line for piece in cut.pieces if piece.stmt.line.file == host.file
        )
        departures = {stmt.line: stmt for stmt in cut.departures}
        if departures.keys() - lines.keys():
            raise Refused("edit-in-include", "an included statement leaves the range")
        for line in lines:
            rows += between(host.source, host.file, reached, line.first)
            reached = max(reached, line.last)
            spelling = Spelling(host.source, line)
            if line in departures:
                rows += self._departure(departures[line], spelling)
            else:
                rows.append(spelling.row(sorted(self.declarations.renamed.get(line, []))))
        rows += between(host.source, host.file, reached, cut.bottom + 1)
        rows = [
            row if row.indent >= cut.indent else shifted([row], cut.indent - row.indent)[0]
            for row in rows
        ]
        rows = shifted(rows, -cut.indent)
        if self.status:
            rows.insert(0, code(f"{self.status} = 0"))
        for number, label in enumerate(cut.outer_labels, len(self.exits) + 1):
            rows += [code(word("return")), code(f"{self.status} = {number}", 0, label)]
        for label in sorted(cut.label_uses.keys() & host.formats.keys() - cut.labels):
            stmt = host.formats[label]
            if cut.caller.cpp_depth(stmt.line):
                raise Refused("outline-cpp", f"the FORMAT {label} is under a cpp condition")
            row = Spelling(host.source, stmt.line).row()
            rows += shifted([row], -row.indent)
        return rows

    def _departure(self, stmt: s.Stmt, spelling: Spelling) -> list[Row]:
        line, word = stmt.line, self.word
        action = stmt.action if isinstance(stmt, s.Guarded) else stmt
        if isinstance(action, s.Simple) and action.args:
            raise Refused("outline-statement", f"line {line.first} has an alternate return")
        number = self.exits.index(self.cut.departures[stmt].lower()) + 1
        rows = [code(f"{self.status} = {number}"), code(word("return"))]
        if isinstance(stmt, s.Guarded):
            condition = stmt.condition
            changes = sorted(self.declarations.renamed.get(line, []))
            test = spelling.slice(condition.start, condition.end, changes)
            head = code(f"{word('if')} ({test}) {word('then')}")
            rows = [head, *shifted(rows, self.writer.step), code(word("end if"))]
        if line.label and stmt is not self.cut.stmts[-1] and _ends_loop(self.cut, stmt):
            raise Refused(
                "outline-statement", f"line {line.first} ends a loop and leaves the range"
            )
        rows = [with_label(rows[0], line.label), *rows[1:]]
        rows = [with_flags(row, line.flags & SENTINEL) for row in rows]
        return spelling.comments() + shifted(rows, spelling.indent)

    def call(self, index: int) -> list[Edit]:
        """Return the edits that replace one of the cuts."""
        cut = self.signature.cuts[index]
        host, word = cut.host, self.word
        status = cut.caller.named(("status",), "exit_status") if self.status else ""
        actuals = [each[index] if each else status for _, each in self.declarations.arguments]
        rows = [code(f"{word('call')} {self.name}({', '.join(actuals)})")]
        ways = list({text.lower(): text for text in cut.departures.values()}.values())
        ways += [f"{word('go to')} {label}" for label in cut.outer_labels]
        rows += [code(f"{word('if')} ({status} == {n}) {way}") for n, way in enumerate(ways, 1)]
        declaration = code(f"{word('integer')} :: {status}")
        concurrent = cut.regions or (cut.nest is not None and cut.nest.concurrent)
        if status and (concurrent or cut.caller.declaration_point is None):
            inner = shifted([declaration, *rows], self.writer.step)
            rows = [code(word("continue"))] * bool(cut.regions)
            rows += [code(word("block")), *inner, code(word("end block"))]
        elif status:
            self.hoisted.append((cut, status, declaration))
        wanted = [
            n
            for n in sorted(cut.labels)
            if host.label_uses[n] > cut.label_uses[n] or str(n) in cut.caller.inactive
        ]
        for label in wanted:
            if label in host.formats:
                row = Spelling(host.source, host.formats[label].line).row()
                rows += shifted([row], -row.indent)
            else:
                rows[0] = with_label(rows[0], label)
        starts = host.source.files[host.file].line_starts()
        removal = Edit(host.file, starts[cut.top - 1], starts[cut.bottom], "")
        rows = self._lost_comments(cut) * (index > 0) + rows
        return [*self.writer.after_line(host.file, cut.top - 1, rows, cut.indent), removal]

    def _lost_comments(self, cut: Cut) -> list[Row]:
        """Return the comments of a later copy that the first one does not have."""
        kept = {row.text.strip() for row in self.cut.comments}
        return [
            Row(COMMENT, row.text, form=row.form)
            for row in cut.comments
            if row.text.strip() not in kept
        ]


def _ends_loop(cut: Cut, stmt: s.Stmt) -> bool:
    following = cut.host.unit.body[cut.caller.index[stmt] + 1]
    return isinstance(following, s.End) and following.implied
