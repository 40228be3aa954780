"""What a search has found and done, so that no work is done twice.

Invariant: a budget never cuts a trace short. Past one, the search only tells less apart.
"""

from collections.abc import Callable
from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access
from fortflow.analysis.flow.chains import Link
from fortflow.analysis.flow.reach import likeness
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.aims import Aims
from fortflow.analysis.tracing.contexts import Call, Context, Cursor
from fortflow.analysis.tracing.declarations import Declared
from fortflow.analysis.tracing.holders import Holder, unnamed_anything, unnamed_like
from fortflow.analysis.tracing.routines import Routine
from fortflow.analysis.tracing.steps import Agenda, Step
from fortflow.analysis.tracing.walks import Walk
from fortflow.semantics import symbols as sym
from fortflow.syntax.statements import Stmt

WORK_BUDGET: Final = 400_000  # events visited, after which the search is coarse
ORDER_BUDGET: Final = 2_000_000  # and after which even what is not in doubt is widened
MAX_CONTEXTS: Final = 32  # of one routine
MAX_UNNAMED: Final = 8  # kinds of alias that are told apart
MAX_REPEATS: Final = 4  # steps for which one piece of work is done, so that each has its links


class Ledger:
    def __init__(self) -> None:
        self.agenda = Agenda()
        self.work = 0
        self.aims = Aims()
        self.done: dict[object, list[Step]] = {}
        self.seen: dict[object, set[Link]] = {}
        self.contexts: dict[object, Context] = {}
        self.unnamed: dict[str, Holder] = {}
        self.anything = unnamed_anything()
        self.awaited: set[Holder] = set()  # the unnamed ones that are looked for everywhere
        self.awaits_unknown_calls = False

    def is_coarse(self) -> bool:
        return self.work + self.aims.visited > WORK_BUDGET

    def is_wide(self, doubt: str) -> bool:
        """Tell whether to follow whole variables, in any order."""
        return self.is_coarse() if doubt else self.work > ORDER_BUDGET

    def step(self, cursor: Cursor, stmt: Stmt, offset: int, name: str, kind: str) -> Cursor:
        new = Step(cursor.routine.scope, stmt, offset, name, kind)
        return Cursor(self.agenda.add(new, cursor.step, cursor.doubt), cursor.context, cursor.doubt)

    def step_at(self, cursor: Cursor, access: Access, rest: str, kind: str) -> Cursor:
        return self.step(cursor, access.stmt, access.offset, access.name + plain(rest), kind)

    def declaration_step(self, cursor: Cursor, declared: Declared) -> Cursor:
        stmt, name = declared.stmt, declared.shown()
        new = Step(declared.scope, stmt, declared.offset, name, steps.DECLARATION)
        return Cursor(self.agenda.add(new, cursor.step, cursor.doubt), cursor.context, cursor.doubt)

    def later(self, cursor: Cursor, work: Callable[[], None]) -> None:
        self.agenda.later(cursor.step, cursor.doubt, work)

    def is_new(self, cursor: Cursor, work: object) -> bool:
        """Tell whether to do a piece of work for this step, or leave it to those that have."""
        done = self.done.get(work)
        if done is None:
            self.done[work] = [cursor.step]
            return True
        if cursor.step in done:
            return False
        if len(done) >= MAX_REPEATS or self.is_coarse():
            cursor.abridge()
            return False
        done.append(cursor.step)
        return True

    def free(self, cursor: Cursor, routine: Routine) -> Cursor:
        return Cursor(cursor.step, self.free_context(routine), cursor.doubt)

    def free_context(self, routine: Routine) -> Context:
        if routine not in self.contexts:
            self.contexts[routine] = Context(routine, True, {})
        return self.contexts[routine]

    def unnamed_for(self, holder: Holder) -> Holder:
        if holder.is_unnamed:
            return holder
        key = likeness(holder.place)
        if key not in self.unnamed and len(self.unnamed) < MAX_UNNAMED and not self.is_coarse():
            self.unnamed[key] = unnamed_like(holder.place)
        return self.unnamed.get(key, self.anything)

    def context_for(self, call: Call, routine: Routine, holder: Holder) -> Context:
        procedures = passed_procedures(call, routine)
        key: object = (routine, holder, " ".join(map(" ".join, procedures.items())))
        is_shared = routine.contexts >= MAX_CONTEXTS or self.is_wide(call.cursor.doubt)
        if key not in self.contexts and is_shared:
            key, procedures = (routine, bool(call.cursor.doubt)), {}
        if key not in self.contexts:
            self.contexts[key] = Context(routine, False, procedures)
            routine.contexts += 1
        return self.contexts[key]

    def share_links(self, cursor: Cursor, key: object, walk: Walk) -> bool:
        """Give a walk the links that need no second visit. Tell whether those are all its own."""
        owners = self.done.setdefault(key, [])
        if cursor.step not in owners and len(owners) < MAX_REPEATS and not self.is_coarse():
            owners.append(cursor.step)
        is_apart = cursor.step in owners[1:]
        walk.seen = self.seen.setdefault((key, cursor.step) if is_apart else key, walk.seen)
        return cursor.step in owners


def plain(rest: str) -> str:
    return rest.replace(">", "").replace("?", "").replace("@", "")


def passed_procedures(call: Call, routine: Routine) -> dict[str, str]:
    found: dict[str, str] = {}
    form = call.site.form
    for index, actual in enumerate(form.actuals if form.traits & modes.PASSES_PROCEDURES else []):
        key = call.cursor.context.procedures.get(actual.procedure, actual.procedure)
        dummies = call.callee.dummies_of(index)
        if key and not key.startswith(modes.SLOT) and len(dummies) == 1:
            symbol = routine.scope.symbols.get(dummies[0].name)
            if symbol is not None and not symbol.attributes & sym.POINTER:
                found[modes.SLOT + symbol.key()] = key
    return found
