"""Parsing short texts in either form, and printing trees as s-expressions.

Invariant: a print shows every field that is not empty, so equal prints mean equal trees,
positions apart.
"""

import re
import textwrap

from fortflow.source.lines import FIXED, MISSING_INCLUDE, OPENACC, OPENMP, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import expressions as e
from fortflow.syntax import statements as s
from fortflow.syntax.parser import parse

# Compiled nodes have no __dict__. Fields after the bar are shown with their names.
FIELDS = {
    e.Apply: "base args",
    e.Component: "base name",
    e.Coindexed: "base args",
    e.AlternateReturn: "label",
    e.Paren: "inner",
    e.ComplexPair: "real imaginary",
    e.Unary: "operator operand",
    e.Conditional: "conditions values",
    e.TypeSpec: "base | kind length size name parameters result",
    e.ArrayConstructor: "items | type",
    e.LoopControl: "variable low high | step",
    e.ImpliedDo: "items control | type",
    s.Opaque: "names | labels",
    s.MissingInclude: "",
    s.Directive: "constructs clauses | is_end",
    s.Clause: "| name modifiers items blocks values mentions",
    s.Assignment: "target value",
    s.PointerAssignment: "target value",
    s.Call: "callee args",
    s.Guarded: "condition action | masked",
    s.Jump: "labels | selector falls_through",
    s.AssignLabel: "label variable",
    s.Leave: "| cycles construct",
    s.Simple: "verb args",
    s.Allocate: "objects | type options",
    s.Io: "verb controls items",
    s.Entry: "name dummies | result binding",
    s.ConcurrentHeader: "controls | type mask locality",
    s.ForallStatement: "header action",
    s.If: "condition | name masked",
    s.Do: "| name control condition",
    s.Concurrent: "header | name forall",
    s.Select: "what selector | name alias",
    s.Associate: "pairs | name",
    s.Block: "| name declarations",
    s.ImageConstruct: "verb args | name",
    s.Arm: "values | type",
    s.End: "| args implied",
    d.Entity: "name | shape coshape length initial",
    d.Declaration: "type attributes entities | shape coshape rank passed binding",
    d.Use: "module items | nature only",
    d.Import: "names | mode",
    d.Implicit: "rules | no_types",
    d.Grouping: "verb groups",
    d.Equivalence: "sets",
    d.Data: "objects values",
    d.CrayPointer: "pairs",
    d.Binding: "verb attributes items | interface passed",
    d.TypeDefinition: "name members | attributes parent",
    d.Enumeration: "members | name attributes",
    d.Interface: "members | name abstract",
    d.Unit: "kind name | prefixes type dummies result binding ancestor parent declarations body "
    "contains irregular",
}
MARKERS = {"!$omp ": OPENMP, "!$acc ": OPENACC, "#missing ": MISSING_INCLUDE}


def show(node):
    if node is None:
        return "-"
    if isinstance(node, str | int):
        return str(node) or '""'
    if isinstance(node, list | tuple):
        return "[" + " ".join(map(show, node)) + "]"
    if isinstance(node, e.Name):
        return show(node.name)
    if isinstance(node, e.Mark):
        return node.text
    if isinstance(node, e.Literal):
        text = f"<{node.text}>" if node.type == e.CHARACTER else node.text
        return text + (f"_{show(node.kind)}" if node.kind else "")
    if isinstance(node, e.Keyword):
        return f"{node.name}={show(node.value)}"
    if isinstance(node, e.Range):
        return ":".join(map(show, (node.low, node.high, node.step)))
    if isinstance(node, e.Operation):
        rest = zip(node.operators, node.operands[1:], strict=True)
        return "{" + show(node.operands[0]) + "".join(f" {o} {show(x)}" for o, x in rest) + "}"
    always, _, named = FIELDS[type(node)].partition("|")
    parts = [show(getattr(node, field)) for field in always.split()]
    for field in named.split():
        value = getattr(node, field)
        if value:
            parts.append(field if value is True else f"{field}:{show(value)}")
    if isinstance(node, e.TypeSpec | d.Entity):
        return parts[0] if len(parts) == 1 else "(" + " ".join(parts) + ")"
    return "(" + " ".join([type(node).__name__, *parts]) + ")"


def make_line(text, fixed=False):
    for marker, flag in MARKERS.items():
        if text.startswith(marker):
            return Line(text.removeprefix(marker), 0, flag)
    label, text = re.fullmatch(r"(?:(\d+) )?(.*)", text, re.S).groups()
    if fixed:
        text = re.sub(r"""('[^']*'|"[^"]*")| +""", r"\1", text)
    return Line(text, int(label or 0), FIXED if fixed else 0)


def parse_text(text, fixed=False):
    """Statements are separated by line ends or `;`."""
    rows = re.split(r"[\n;]", textwrap.dedent(text))
    return parse([make_line(row.strip(), fixed) for row in rows if row.strip()])


def parse_routine(text, fixed=False):
    tree = parse_text(f"subroutine s\n{textwrap.dedent(text)}\nend", fixed)
    [unit] = tree.units
    return tree, unit


def cases(table):
    """Split paragraphs into Fortran, and the expected print on the lines that begin with `>`."""
    found = []
    for paragraph in textwrap.dedent(table).strip().split("\n\n"):
        rows = paragraph.splitlines()
        source = "\n".join(row for row in rows if not row.startswith(">"))
        found.append((source, " ".join(row[1:].strip() for row in rows if row.startswith(">"))))
    return found


def show_all(nodes):
    return " ".join(map(show, nodes))


def assert_well_nested(unit):
    openers = []
    for statement in unit.body:
        if isinstance(statement, s.Opener):
            openers.append(statement)
        elif isinstance(statement, s.Arm):
            assert isinstance(openers[-1], s.If | s.Select)
        elif isinstance(statement, s.End):
            openers.pop()
    assert not openers
    for inner in unit.contains:
        assert unit.first <= inner.first < inner.stop <= unit.stop
        assert_well_nested(inner)
