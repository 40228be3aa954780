"""Branches, jumps, ASSOCIATE and BLOCK.

Invariant: every jump goes forward. What a construct defines counts afterwards only if no path
avoids it.
"""

from ..tree import DATA, Block, Line, Ref, Statement, Tagged, Unseen, Variable
from .calls import impure_reference
from .expressions import (
    as_integer,
    condition,
    designator,
    holding,
    leaf,
    mixed,
    one,
    store_line,
    test,
)
from .guards import GUARDS, OWN_GUARD, B
from .scope import require
from .values import stored_value
from .variables import scalar

MAX_DEPTH = 3


def nested(scope, **changes):
    require(scope.depth < MAX_DEPTH)
    return scope.inner(**changes)


def branch_condition(scope):
    call = scope.chance(0.2) and scope.attempt(impure_reference)
    return (
        test(scope, as_integer(scope, call.procedure.result.sort, call))
        if call
        else condition(scope)
    )


def arms(scope, headers, exhaustive):
    items, defined = [], []
    for header in headers:
        inner = nested(scope)
        if header == OWN_GUARD and scope.shifts:
            inner.variables = [*scope.variables, *[scope.procedure.visible["some"]] * 8]
            inner.habits = None  # a subscript that names it must stay under the guard
        items += [Line(header), inner.block(1, 2)]
        defined.append(inner.defined)
    if exhaustive:
        scope.defined |= set.intersection(*defined)
    return items


def if_construct(scope):
    headers = [("if (", branch_condition(scope), ") then")]
    if scope.chance(0.25):
        headers.append(("else if (", branch_condition(scope.inner()), ") then"))
    headers += ["else"] * scope.chance(0.5)
    return Statement([*arms(scope, headers, "else" in headers), Line("end if")])


def select_case(scope):
    first = Line(("select case (modulo(", leaf(scope), ", 4))"))
    headers = scope.rng.sample(["case (0)", "case (1, 3)", "case (2:2)", "case default"], 2)
    return Statement([first, *arms(scope, headers, False), Line("end select")])


def switched(scope):
    """A conditional. Under the right guard it may use a variable that is declared under one."""
    headers = [scope.pick(GUARDS)]
    headers += [f"#elif defined({B})"] * scope.varies(0.25) + ["#else"] * scope.chance(0.4)
    return Statement([*arms(scope, headers, "#else" in headers), Line("#endif")])


def if_present(scope):
    dummy = scope.pick([each for each in scope.variables if each in scope.absent])
    inner = nested(scope, absent=scope.absent - {dummy})
    inner.variables = [*scope.variables, *[dummy] * 8]
    items = [Line(("if (present(", Ref(dummy), ")) then")), inner.block(1, 2)]
    if scope.chance(0.3):
        items += [Line("else"), scope.inner().block(1, 1)]
    return Statement([*items, Line("end if")])


def jump(scope):
    procedure = scope.procedure
    promised = [each for each in procedure.dummies if each.mode == "out"] + [procedure.result]
    can_return = procedure.kind != "program" and scope.defined >= set(promised) - {None}
    action = scope.pick([*scope.jumps, *scope.jumps, *["return"] * can_return])
    if scope.chance(0.7):
        return one(("if (", condition(scope), ") ", action))
    header, body = ("if (", condition(scope), ") then"), nested(scope).block(1, 1)
    return Statement([Line(header), Block([*body.statements, one(action)]), Line("end if")])


def jumping(scope, action):
    """Return a block that is likely to hold a jump."""
    inner = nested(scope, jumps=(*scope.jumps, action, action))
    statements = inner.block(0, 1).statements
    statements += filter(None, [inner.attempt(jump)])
    return Block(statements + inner.block(1, 2).statements)


def new_label(scope):
    return 10 * next(scope.serial)


def go_to(scope):
    label = new_label(scope)
    return Statement([jumping(scope, f"go to {label}"), Line("continue", label)])


def computed_go_to(scope):
    labels = [new_label(scope) for _ in range(3)]
    listed = ", ".join(map(str, scope.rng.sample(labels, 3)))
    if scope.chance(0.7):
        items = [Line((f"go to ({listed}), modulo(", leaf(scope), ", 4)"))]
    else:
        items = [Line(("if (modulo(", leaf(scope), f", 3) - 1) {listed}"))]
    for label in labels:
        inner = nested(scope, jumps=(*scope.jumps, f"go to {labels[-1]}"))
        items += [inner.block(0, 1), Line("continue", label)]
    return Statement(items)


def block_construct(scope):
    """A BLOCK that may be left by name, with a variable that may hide one outside."""
    name = f"part{next(scope.serial)}"
    local = scalar(scope.world, scope.pick(scope.world.sorts), scope.pick(["t1", "x1", "b1"]))
    variables = [each for each in scope.variables if each.name != local.name]
    inner = scope.inner(variables=variables, habits=None)
    inner.depth -= 1
    first = store_line(local, stored_value(inner, local))
    inner.variables = [*variables, *[local] * 4]
    inner.defined.add(local)
    declaration = Block(
        [
            one((f"{local.type} :: {local.name}", Unseen([*map(Ref, local.needs)]))),
            Statement([first]),
        ]
    )
    body = jumping(inner, f"exit {name}") if scope.chance(0.5) else nested(inner).block()
    return Statement([Line(f"{name}: block"), declaration, body, Line(f"end block {name}")])


def associate(scope):
    name, frozen = f"as{next(scope.serial)}", set(scope.frozen)
    if scope.chance(0.25):
        alias = Variable(name)
        ref = Ref(alias)
        selector = Tagged(ref, mixed(scope, leaf(scope), leaf(scope)))
        frozen.add(alias.storage)
    else:
        variables = [each for each in scope.readable(*DATA) if not each.suffix]
        extents = (4,) if holding(variables, (4,)) and scope.chance(0.5) else ()
        selector = designator(scope, variables, extents)
        parent = selector.variable
        require(not {"allocatable", "pointer", "parameter"} & set(parent.attributes))
        bounds = tuple((1, each) for each in extents) if selector.subscripts else parent.bounds
        alias = Variable(name, bounds, sort=parent.sort, length=parent.length, parent=parent)
        ref = Ref(alias)
    inner = nested(scope, variables=[*scope.variables, *[alias] * 6], frozen=frozenset(frozen))
    inner.defined.add(alias)
    inner.habits = None
    header = Line(("associate (", ref, " => ", selector, ")"))
    return Statement([header, inner.block(), Line("end associate")])
