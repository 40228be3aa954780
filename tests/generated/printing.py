"""Writes a program, or its tracing copy, as Fortran.

Invariant: only what the main program can reach is written, and only the variables that it names.
The tracing copy computes the same values. Its procedures have one more argument, their frame.
"""

from dataclasses import replace
from itertools import combinations

from .layout import MARK, lay_out
from .tree import (
    FINAL,
    SWITCHES,
    TEXT,
    Block,
    Call,
    DerivedType,
    Either,
    Macro,
    Module,
    Procedure,
    Read,
    Ref,
    Tagged,
    Unseen,
    Value,
    find,
)


class Listing:
    """The text of a program and of its tracing copy. A node has the same number in both."""

    def __init__(self, program):
        self.program = program
        self.nodes = [None]  # by number; 0 stands for a temporary
        self.numbers = {None: 0}
        self.procedure_of = {}  # for each node
        self.used = set()  # procedures and variables
        self.names = {}
        for each in [program.main, *program.unused]:
            self.reach(each)
        self.text, positions = lay_out(Printer(self, False).rows, program.fixed, program.upper)
        self.positions = {self.nodes[number]: at for number, at in positions.items()}
        self.traced, _ = lay_out(Printer(self, True).rows, False, False)

    @property
    def suffix(self):
        suffix = ".f" if self.program.fixed else ".f90"
        return suffix.upper() if "#" in self.text else suffix

    @property
    def configurations(self):
        """Return each set of the switches that the text tests."""
        tested = [each for each in SWITCHES if each in self.text]
        return [each for size in range(len(tested) + 1) for each in combinations(tested, size)]

    def reach(self, thing):
        if thing in self.used:
            return
        self.used.add(thing)
        if isinstance(thing, Procedure):
            parts = thing.prelude, thing.body
            others = [*thing.dummies, *filter(None, [thing.result]), *thing.overrides]
        else:
            parts, others = thing.setup, thing.needs
        for each in others + named_in(parts):
            self.reach(each)

    def number(self, node):
        if node not in self.numbers:
            self.numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self.numbers[node]

    def kept(self, things):
        return [each for each in things if each in self.used]

    def sees(self, procedure, variable):
        """Tell whether a variable can be named in a procedure as that is written."""
        top = procedure.host if isinstance(procedure.host, Procedure) else procedure
        root = variable.root
        imported = (top.host and (top.host.uses or top.host is root.owner)) or root in self.named(
            top
        )
        declared = imported or not isinstance(root.owner, Module)
        return declared and procedure.visible.get(root.name) is root

    def named(self, procedure):
        """Return the variables and procedures that a procedure, or one inside it, names."""
        if procedure not in self.names:
            procedures = [procedure, *self.kept(procedure.procedures)]
            parts = [(each.prelude, self.statements(each)) for each in procedures]
            named = self.names[procedure] = set(named_in(parts))
            variables = self.kept([v for each in procedures for v in each.variables])
            variables += [e.result for e in self.program.externals if e in named and e.result]
            named.update(need for variable in variables for need in variable.needs)
        return self.names[procedure]

    def statements(self, procedure):
        variables = procedure.variables
        if procedure is self.program.main:
            variables = self.program.modules[0].variables + variables
        first = [statement for each in self.kept(variables) for statement in each.setup]
        last = [statement for each in self.kept(variables) for statement in each.report]
        return first + procedure.body.statements + last


def named_in(parts):
    nodes = find((Ref, Call), parts)
    found = [each.procedure if isinstance(each, Call) else each.variable.root for each in nodes]
    calls = [each for each in nodes if isinstance(each, Call)]
    given = [dummy for call in calls for dummy in call.actuals if dummy.name == "callback"]
    return found + [dummy.needs[0] for dummy in given]


def declaration(variable):
    if not variable.type:
        return ""
    head = ", ".join([variable.type, *variable.attributes])
    initial = variable.initial and f" = {variable.initial}"
    return f"{head} :: {variable.name}{variable.shape}{initial}"


class Printer:
    def __init__(self, listing, tracing):
        self.listing, self.tracing = listing, tracing
        self.rows = []  # (depth, label, text)
        self.current = None
        self.macros = {}  # the name and the bodies of each
        self.in_macro = False
        program = listing.program
        for module in program.modules:
            self.module(module)
        for procedure in [*listing.kept(program.externals), program.main]:
            self.procedure(procedure, 0)
        units, self.rows = self.rows, []
        for macro, (name, bodies) in self.macros.items():
            self.guarded(0, macro.guard, [f"#define {name} {body}" for body in bodies])
        self.rows += units

    def guarded(self, depth, guard, texts):
        """Write one text, under the guard if there is one, and any other under `#else`."""
        first, *others = texts
        for text in [guard, first, others and "#else", *others, guard and "#endif"]:
            self.row(depth, text)

    def row(self, depth, text, label=0):
        if text:
            self.rows.append((depth, label, text))

    def module(self, module):
        self.row(0, f"module {module.name}")
        self.row(1, module.uses and f"use {module.uses.name}")
        self.row(1, self.tracing and "use tracing")
        self.row(1, "implicit none")
        self.declare(module.variables, 1)
        for each in self.listing.kept(module.procedures):
            if each.generic:
                self.row(1, f"interface {each.generic}")
                self.row(2, f"module procedure {each.name}")
                self.row(1, "end interface")
        self.contains(module, 0)
        self.row(0, f"end module {module.name}")

    def contains(self, host, depth):
        procedures = self.listing.kept(host.procedures)
        self.row(depth, procedures and "contains")
        for procedure in procedures:
            self.procedure(procedure, depth + 1)

    def declare(self, variables, depth):
        variables = self.listing.kept(variables)
        for each in variables:
            if isinstance(each, DerivedType):
                self.define(each, depth)
                continue
            forms = [each, replace(each, **each.rival)] if each.rival else [each]
            self.guarded(depth, each.guard, [declaration(form) for form in forms])
        for each in variables:
            self.row(depth, each.specification)

    def define(self, type, depth):
        self.row(depth, f"{', '.join(['type', *type.attributes])} :: {type.name}")
        for text in type.lines:
            self.row(depth + 1, text)
        bindings = self.listing.kept(type.bindings)
        self.row(depth, bindings and "contains")
        for each in bindings:
            bound = f"procedure{', pass(self)' * self.tracing} :: {each.binding} => {each.name}"
            self.row(depth + 1, f"final :: {each.name}" if each.binding == FINAL else bound)
        self.row(depth, "end type")

    def imports(self, procedure, named, depth):
        """Write the USE statements of a procedure, for its internal procedures too."""
        host = procedure.host
        if isinstance(host, Procedure) or (host and host.uses):
            return
        names = {}
        for each in named:
            home = each.host if isinstance(each, Procedure) else each.owner
            if isinstance(home, Module):
                others = (each.generic, each.entry) if isinstance(each, Procedure) else ()
                names.setdefault(home, set()).update(filter(None, (each.name, *others)))
        for module, listed in sorted(names.items(), key=lambda each: each[0].name):
            if module is not host:
                self.row(depth, f"use {module.name}, only: {', '.join(sorted(listed))}")

    def procedure(self, procedure, depth):
        listing, main = self.listing, procedure.kind == "program"
        framed = self.tracing and procedure.binding != FINAL
        dummies = ", ".join(["at"] * framed + [each.name for each in procedure.dummies])
        header = f"{procedure.prefix} {procedure.kind} {procedure.name}".strip()
        result = procedure.result and procedure.result.name != procedure.name
        self.row(depth, header + f"({dummies})" * (not main) + " result(res)" * bool(result))
        named = listing.named(procedure)
        self.imports(procedure, named, depth + 1)
        if procedure.host is None:
            self.row(depth + 1, self.tracing and "use tracing")
            self.row(depth + 1, "implicit none")
            for each in listing.program.externals:
                if each in named and each.result:
                    self.row(depth + 1, f"{each.result.type}, external :: {each.name}")
        self.declare(procedure.variables, depth + 1)
        if framed:
            frame = "integer, parameter :: at = 1" if main else "integer, intent(in) :: at"
            self.row(depth + 1, frame)
            self.row(depth + 1, "integer :: i_, j_, k_")
            self.row(depth + 1, "real :: input_")
        self.current = procedure
        for each in listing.kept(procedure.variables):
            self.row(depth + 1, self.text(each.formula))
        if procedure.entry:
            self.statements(procedure.prelude.statements, depth + 1)
            self.row(depth, f"entry {procedure.entry}({dummies})")
        for each in [*procedure.dummies, *filter(None, [procedure.result])] * self.tracing:
            if (each is procedure.result or each.mode == "out") and not each.setup:
                self.row(depth + 1, f"{each.name} = undefined{'_text' * (each.sort == TEXT)}")
        self.statements(listing.statements(procedure), depth + 1)
        self.contains(procedure, depth)
        self.row(depth, f"end {procedure.kind} {procedure.name}")

    def statements(self, statements, depth):
        for statement in statements:
            for item in statement.items:
                if isinstance(item, Block):
                    self.statements(item.statements, depth + 1)
                else:
                    self.row(depth, self.text(item.parts), item.label)

    def mark(self, node):
        self.listing.procedure_of[node] = self.current
        return "" if self.tracing or self.in_macro else f"{MARK}{self.listing.number(node)}{MARK}"

    def wrap(self, function, text, node):
        node = None if self.in_macro else node
        return f"{function}({text}, at, {self.listing.number(node)})" if self.tracing else text

    def macro(self, macro):
        if macro not in self.macros:
            self.in_macro = True
            bodies = [self.text(body) for body in macro.bodies]
            self.in_macro = False
            self.macros[macro] = f"MACRO_{len(self.macros)}", bodies
        return self.macros[macro][0]

    def text(self, parts):
        match parts:
            case str() | int():
                return str(parts)
            case tuple() | list():
                return "".join([self.text(part) for part in parts])
            case Value():
                return self.text(parts.parts)
            case Either():
                return self.text(parts.traced if self.tracing else parts.plain)
            case Unseen():
                return ""
            case Macro():
                return self.macro(parts)
            case Read():
                return self.wrap("got", parts.moved_to or self.text(parts.ref), parts.ref)
            case Tagged():
                return self.wrap("put", self.text(parts.value), parts.ref)
            case Ref():
                variable = parts.variable
                subscripts = ", ".join([self.text(each) for each in parts.subscripts])
                subscripts = subscripts and f"({subscripts})"
                substring = f"({self.text(parts.substring)})" if parts.substring else ""
                return f"{self.mark(parts)}{variable.name}{subscripts}{variable.suffix}{substring}"
        return self.call(parts)

    def call(self, call):
        callee, actuals = call.procedure, []
        for index, (dummy, actual) in enumerate(call.actuals.items()):
            actuals.append(f"{dummy.name}=" * (index >= call.positional) + self.text(actual))
        name = callee.entry if call.by_entry else callee.generic or callee.name
        name = (
            f"{actuals.pop(0)}%{callee.binding}" if call.bound else self.text(call.through or name)
        )
        actuals[:0] = [f"enter(at, {self.listing.number(call)})"] * self.tracing
        text = f"{self.mark(call)}{name}({', '.join(actuals)})"
        return self.wrap("got", text, None) if callee.result else text
