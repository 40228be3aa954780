"""The loops that run an elemental procedure's body once for each element, in array order."""

from fortflow.edit.edits import Refused
from fortflow.edit.rows import code
from fortflow.edit.terms import Sum, Text
from fortflow.edit.typespecs import deferred_shape
from fortflow.semantics.symbols import Symbol
from fortflow.transforms.inline.render import Renderer
from fortflow.transforms.inline.views import View


def element_of(renderer: Renderer, view: View) -> Text:
    """Return the array's element for the iteration at hand. The first array sizes the loops."""
    locals = renderer.locals
    if not locals.loops:
        for number, axis in enumerate(view.axes):
            index = locals.temporary("element", renderer.index_type, purpose=("loop", number))
            locals.loops.append((index, str(axis.extent())))
    if len(locals.loops) != len(view.axes):
        raise Refused("inline-mismatch", "the arrays of an elemental call differ in rank")
    positions = [Sum.of(index) - 1 for index, _ in locals.loops]
    pairs = zip(view.axes, positions, strict=True)
    return view.element([str(axis.subscript(position)) for axis, position in pairs])


def declare_results(renderer: Renderer, result: Symbol, name: str) -> Text:
    """Allocate the array that an elemental function fills, and return its element."""
    locals, word = renderer.locals, renderer.locals.word
    if locals.is_automatic(result):
        raise Refused("inline-elemental", "the result's length varies; call it in a loop")
    locals.release(name)
    indexes, extents = zip(*locals.loops, strict=True)
    shape = deferred_shape(len(indexes))
    declaration = f"{locals.type_text(result)}, {word('allocatable')} :: {name}{shape}"
    locals.outer.append(code(declaration))
    locals.prelude.append(code(f"{word('allocate')}({name}({', '.join(extents)}))"))
    return Text(f"{name}({', '.join(indexes)})")
