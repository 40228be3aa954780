"""Initial values and default initialisation, moved to run time."""

from fortflow.checks.compile_time.candidates import Variable
from fortflow.checks.compile_time.fixes.constructors import assign
from fortflow.checks.compile_time.fixes.context import Context
from fortflow.checks.compile_time.fixes.first_entry import FirstEntry
from fortflow.checks.compile_time.fixes.intrinsics import builtin
from fortflow.checks.compile_time.fixes.loops import Loops, flattened
from fortflow.checks.compile_time.fixes.plain_copies import check_plain_copy
from fortflow.checks.compile_time.fixes.table_functions import fix_by_function
from fortflow.checks.compile_time.fixes.uses import Loss
from fortflow.edit.declarations import brackets, redeclare
from fortflow.edit.edits import Refused
from fortflow.edit.patch import Patch
from fortflow.edit.rows import code
from fortflow.edit.traits import is_assumed_size
from fortflow.edit.units import may_be_pure
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import length_of, type_of
from fortflow.semantics.layout import extent_of
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import ArrayConstructor, Mark, Range


def fix_initial_value(context: Context, patch: Patch, variable: Variable | None) -> str:
    if variable is None:
        reason = "it is a component's default; fill the component where the structure is made"
        raise Refused("fix-component", reason)
    owner, symbol = variable
    if symbol.kind == sym.CONSTANT and may_be_pure(owner.scope):
        return fix_by_function(context, patch, variable)
    loss = Loss.CONSTANT if symbol.kind == sym.CONSTANT else Loss.INITIAL_VALUE
    sharing = [each for each in symbol.scope.symbols.values() if _share(symbol, each)]
    entry = FirstEntry(context, patch, owner, [symbol, *sharing], loss)
    if isinstance(length_of(symbol), Mark):
        raise Refused("fix-type", "its length is that of its value; state the length")
    stmt, entity = next(each for each in entry.declared if each[1].initial is not None)
    assert entity.initial is not None
    spelling = entry.caller.spelling(stmt.line)
    entry.moved.append(stmt.line)
    assign(context, entry, symbol.scope, spelling, entity.name, entity.initial)
    shape = ""
    if is_assumed_size(symbol):
        loops = Loops(entry.prelude, symbol.scope, spelling, None, [])
        value = entity.initial
        size = loops.size(flattened(value.items)) if isinstance(value, ArrayConstructor) else None
        if size is None or any(isinstance(each, Range) for each in symbol.shape or []):
            raise Refused("fix-shape", "its shape is that of its value; state the bounds")
        shape = f"({size})"
    if stmt.type is None:
        patch.remove(owner.file, stmt, entity)
    _reshape(context, patch, variable, entry, entry.save, shape)
    return entry.finish()


def _share(symbol: sym.Symbol, other: sym.Symbol) -> bool:
    ours, theirs = extent_of(symbol), extent_of(other)
    return other is not symbol and bool(ours and theirs and ours.block == theirs.block)


def fix_default_values(context: Context, patch: Patch, variable: Variable) -> str:
    owner, symbol = variable
    entry = FirstEntry(context, patch, owner, [symbol], Loss.SHAPE)
    check_plain_copy(symbol.scope, type_of(symbol), assigns=False)
    assert symbol.shape is not None
    stmt = next(each[0] for each in entry.declared if _gives_shape(*each))
    entry.moved.append(stmt.line)
    bounds = entry.caller.spelling(stmt.line).slice(*brackets(stmt.line, symbol.shape))
    writer, name = entry.caller.writer, entry.name
    text = f"{writer.word('allocate')}({name}{bounds})"
    if not entry.runs_once:
        test = f"{writer.word('if (.not.')} {builtin(writer, symbol.scope, 'allocated')}({name}))"
        text = f"{test} {text}"
    entry.prelude.statements.append(code(text))
    shape = f"({', '.join(':' * symbol.rank)})"
    _reshape(context, patch, variable, entry, ["allocatable"], shape)
    return entry.finish()


def _gives_shape(stmt: Declaration, entity: Entity) -> bool:
    return entity.shape is not None or stmt.shape is not None


def _reshape(
    context: Context,
    patch: Patch,
    variable: Variable,
    entry: FirstEntry,
    add: list[str],
    shape: str,
) -> None:
    """Declare it as a variable without an initial value, with new attributes or a new shape."""
    file = variable.unit.file
    for stmt, entity in entry.declared:
        if stmt.type is not None:
            own = shape if _gives_shape(stmt, entity) else ""
            redeclare(patch, file, (stmt, entity), add, ["parameter"], own)
            add = []
        elif shape and entity.shape is not None:
            patch.change(file, stmt.line, (*brackets(stmt.line, entity.shape), shape))
    entry.state(add)
