"""Reads and writes of internal files, with formats, lists and namelists.

Invariant: every record is long enough, and a READ gets what its own statement group wrote. A string
carries no marks, so the tracing copy marks what has been read anew.
"""

from ..tree import (
    INTEGER,
    NUMBERS,
    REAL,
    TEXT,
    Either,
    Line,
    Read,
    Ref,
    Statement,
    Tagged,
    Unseen,
    effects,
)
from .control import nested, new_label
from .expressions import condition, element, store, store_line, value
from .scope import require
from .texts import LEAST, part_of
from .values import value_of


def own(scope, name):
    """Return a designator of the procedure's record, or of its integer without marks."""
    require("internal I/O" in scope.world.features)
    variable = scope.procedure.visible[name]
    return Ref(variable, writes=(variable.storage,))


def write(scope, file, edit, items):
    """Return the lines of a WRITE, whose format may have a statement of its own."""
    if edit != "*" and scope.chance(0.3):
        label = new_label(scope)
        return [Line(("write (", file, f", {label}) ", items)), Line(f"format {edit}", label)]
    edit = edit if edit == "*" else f"'{edit}'"
    head = ("unit=", file, f", fmt={edit}") if scope.chance(0.2) else (file, f", {edit}")
    return [Line(("write (", head, ") ", items))]


def formatting(scope):
    """Write a number into one of the program's strings."""
    require("internal I/O" in scope.world.features)
    file = element(scope, scope.pick(scope.writable(TEXT)))
    file.writes, number = (file.variable.storage,), ("mod(", value(scope), ", 997)")
    if file.variable in scope.defined and scope.chance(0.3):
        part_of(scope, file, LEAST)
    elif not file.subscripts:
        scope.defined.add(file.variable)
    require(file.variable.storage not in effects((number, file.subscripts, file.substring))[0])
    return Statement(write(scope, file, scope.pick(["(i4)", "(i0)", "(i4.2)"]), number))


def marked(ref, parts):
    return Line(Either(traced=store(ref, parts)))


def round_trip(scope):
    """Write a number or an array into the record, and read it into another variable."""
    variable, record = scope.pick(scope.writable(*NUMBERS)), own(scope, "record")
    sources = [e for e in scope.readable(variable.sort) if len(e.bounds) == 1 and e.extents[0] >= 4]
    if variable.extents == (4,) and not variable.suffix and "*" not in variable.shape and sources:
        source, counter = scope.pick(sources), scope.procedure.visible["m"]
        low = source.bounds[0][0]
        loop = (", ", Ref(counter, writes=(counter.storage,)), f" = {low}, {low + 3})")
        edit = "(4f12.2)" if variable.sort == REAL else "(4i9)"
        lines = write(scope, record, edit, ("(", Read(Ref(source, ("m",))), loop))
        target = Ref(variable)
        lines += [Line(("read (", own(scope, "record"), ", *) ", target))]
        scope.defined.add(variable)
        return Statement([*lines, marked(target, variable.name)])
    edit = "(f12.2)" if variable.sort == REAL else scope.pick(["(i9)", "*"])
    lines = write(scope, record, edit, value_of(scope, variable.sort))
    target = element(scope, variable)
    items = Either(target, "input_")
    kept = [each for each in scope.writable(*NUMBERS) if each in scope.defined and not each.bounds]
    kept = [each for each in kept if each.storage != variable.storage]
    if kept and scope.chance(0.3):
        # The slash ends the input, so the last item keeps its value.
        other = scope.pick(kept)
        lines.append(Line((own(scope, "record"), "(60:) = '/'")))
        items = (items, ", ", Ref(other, writes=(other.storage,)))
    lines.append(Line(("read (", own(scope, "record"), ", *) ", items)))
    if not target.subscripts:
        scope.defined.add(variable)
    number = "int(input_)" if variable.sort == INTEGER else "input_"
    return Statement([*lines, marked(target, number)])


def end_of_file(scope):
    """A READ that may find the record blank, and then jumps."""
    label, target = new_label(scope), element(scope, scope.pick(scope.writable(*NUMBERS)))
    lines = write(scope, own(scope, "record"), "(i9)", value(scope))
    lines.append(Line(("if (", condition(scope), ") ", own(scope, "record"), " = ' '")))
    lines.append(Line(("read (", own(scope, "record"), f", *, end={label}) ", own(scope, "junk"))))
    lines.append(Line(store(target, own(scope, "junk"))))
    return Statement([*lines, nested(scope).block(0, 1), Line("continue", label)])


def namelist(scope):
    """Read one member of a group, or restore all of them from what was written."""
    group = scope.pick(scope.usable("group"))
    first = group.needs[0]
    if scope.chance(0.5):
        changed = [first]
        items = (f"'&{group.name} {first.name}=', ", value(scope), ", ' /'")
        lines = write(scope, own(scope, "record"), "(a, i0, a)", items)
    else:
        changed = group.needs
        lines = [Line(("write (", own(scope, "record"), ", nml=", Ref(group), ")"))]
        lines.append(store_line(first, value(scope)))
    unseen = Unseen([Ref(each, writes=(each.storage,)) for each in group.needs])
    lines.append(Line(("read (", own(scope, "record"), ", nml=", Ref(group), ")", unseen)))
    for each in changed:
        again = (each.name, " = ", Tagged(None, f"unmarked({each.name})"))
        lines.append(Line(Either(traced=again)))
    return Statement(lines)
