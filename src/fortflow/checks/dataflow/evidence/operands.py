"""What the expression round an access asks of the variable.

Invariant: an actual counts as needed only if its dummy is known, in each routine that may get it.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.faults.definitions import Parts
from fortflow.checks.dataflow.evidence.values import is_intrinsic
from fortflow.semantics import symbols as sym
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import find, is_generic
from fortflow.semantics.procedures import procedure_key, signature
from fortflow.syntax import expressions as e
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import expressions

# How a variable stands in its statement.
PLAIN: Final = ""
PART: Final = "("  # it has subscripts or a component
UNNEEDED: Final = "?"  # as an optional argument of an intrinsic, or in a conditional expression

# The arguments that some intrinsic function can do without.
_OPTIONAL: Final = frozenset(
    [
        *["dim", "mask", "kind", "back", "target", "a3", "boundary", "pad", "order", "vector"],
        *["y", "size", "r", "round", "radix", "identity", "ordered", "team"],
    ]
)


@final
class Operands:
    def __init__(self, scope: sym.Scope) -> None:
        self._scope = scope
        self._parts: dict[Stmt, Parts] = {}

    def around(self, access: Access) -> list[e.Expr]:
        """Return the expressions that hold an access, from the outermost inward."""
        if access.stmt not in self._parts:
            self._parts[access.stmt] = Parts(expressions(access.stmt))
        return self._parts[access.stmt].around(access.offset)

    def designator(self, access: Access) -> e.Expr | None:
        for expr in self.around(access):
            if expr.start == access.offset and isinstance(expr, (e.Name, e.Apply, e.Component)):
                return expr
        return None

    def role(self, access: Access) -> str:
        """Return one of the three constants, or the intrinsic whose argument the whole of it is."""
        around, own = self.around(access), self.designator(access)
        if own is None or any(isinstance(each, e.Conditional) for each in around):
            return UNNEEDED
        if isinstance(own, e.Apply):
            return PART
        holders = [each for each in around[: around.index(own)] if not isinstance(each, e.Keyword)]
        call = holders[-1] if holders else None
        if not isinstance(call, e.Apply) or not isinstance(call.base, e.Name):
            return PLAIN
        name, symbol = call.base.name, find(self._scope, call.base.name)
        builtin = intrinsic(name)
        if builtin is None or not is_intrinsic(name, symbol):
            is_array = symbol is not None and symbol.kind != sym.PROCEDURE and symbol.rank > 0
            return PLAIN if is_array or access.site is not None else UNNEEDED
        for index, arg in enumerate(call.args[: len(builtin.keywords)]):
            keyword = arg.name if isinstance(arg, e.Keyword) else builtin.keywords[index]
            if arg.start <= own.start < arg.end and builtin.role(index, keyword) != "type":
                is_needed = keyword == builtin.keywords[0] or name in ("merge", "atan2")
                return name if is_needed or keyword not in _OPTIONAL else UNNEEDED
        return UNNEEDED

    def dummy_attributes(self, access: Access, site: Site) -> int | None:
        """Return those of the dummy that gets an argument, as the caller sees it."""
        form, symbol = site.form, find(self._scope, site.name)
        if form.traits & (modes.DOUBTFUL | modes.VARIES) or len(form.targets) != 1:
            return None
        target = form.targets[0]
        if symbol is not None and is_generic(symbol):
            members = [find(symbol.scope, name) for name in symbol.details().members]
            named = [each for each in members if each and procedure_key(each) == target.key]
            symbol = named[0] if named else None
        interface = None if symbol is None else signature(symbol)
        if interface is None:
            is_external = target.key == site.name and not target.traits
            return 0 if is_external else None
        position = position_of(target, site.arguments.index(access))
        if not 0 <= position < len(interface.dummies) or interface.dummies[position].varies:
            return None
        return interface.dummies[position].attributes
