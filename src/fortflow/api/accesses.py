"""Accesses, and the chains that link them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, overload

from fortflow.api.location import Location
from fortflow.api.names import plain_name
from fortflow.project.memory import without_collecting

if TYPE_CHECKING:
    from fortflow.analysis.accesses import body
    from fortflow.api.routines import Routine
    from fortflow.api.statements import Statement
    from fortflow.api.views import View

_SHOWN_IN_REPR = 5


class Access:
    """One use of a name. Every relation may hold too much, and never too little."""

    __slots__ = ("_access", "_view")

    def __init__(self, view: View, access: body.Access) -> None:
        self._view = view
        self._access = access

    @property
    def name(self) -> str:
        """In lower case, with components and without subscripts: `v(i)%a` is `v%a`."""
        return self._access.name

    @property
    def kind(self) -> str:
        """`read`, `write`, `readwrite`, `call`, `inquiry` or `static`."""
        return self._view.analyses.flow.kind(self._access)

    @property
    def location(self) -> Location:
        """Where the name is written, or for an implicit access, the call."""
        return Location(self._view.source, self._access.stmt.line, self._access.offset)

    @property
    def implicit(self) -> bool:
        """Whether it stands for what a call may do to a variable that it is not given."""
        return self._access.implicit

    @property
    def statement(self) -> Statement:
        """The statement or declaration that holds it."""
        from fortflow.api.statements import statement_at

        return statement_at(self._view, self._access.stmt, self._access.offset)

    @property
    def routine(self) -> Routine | None:
        """The routine that holds it, or None among the declarations of a module."""
        from fortflow.api.routines import Routine

        return Routine(self._view) if self._view.is_routine else None

    @property
    def from_entry(self) -> bool:
        """Whether what it reads may be the value on entry to the routine."""
        return self._view.analyses.flow.from_entry(self._access)

    @property
    def to_exit(self) -> bool:
        """Whether what it writes may be visible after the routine returns."""
        return self._view.analyses.flow.to_exit(self._access)

    def defs(self) -> Accesses:
        """Return the writes that may supply the value read here."""
        return self._related(self._view.analyses.flow.defs)

    def _related(self, ask: Callable[[body.Access], list[body.Access]]) -> Accesses:
        return Accesses(self._view, without_collecting(ask, self._access))

    def uses(self) -> Accesses:
        """Return the reads that may see the value written here."""
        return self._related(self._view.analyses.flow.uses)

    def next_accesses(self) -> Accesses:
        """Return all accesses on some path from here, up to the first certain overwrite."""
        return self._related(self._view.analyses.flow.next)

    def prev_accesses(self) -> Accesses:
        """Return all accesses on some path to here, back to the last certain overwrite."""
        return self._related(self._view.analyses.flow.prev)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Access) and self._access is other._access

    def __hash__(self) -> int:
        return hash(self._access)

    def __repr__(self) -> str:
        kind = f"implicit {self.kind}" if self.implicit else self.kind
        return f"<Access {kind} {self.name} at {self.location}>"


class Accesses(Sequence[Access]):
    """Accesses in program order. `accesses["rho"]` selects by name, and `"rho" in accesses` asks.

    A name also selects its components. Selecting by one that the routine or module does not
    know at all raises `InputError`.
    """

    __slots__ = ("_accesses", "_view")

    def __init__(self, view: View, accesses: list[body.Access]) -> None:
        self._view = view
        self._accesses = accesses

    @property
    def names(self) -> list[str]:
        """The distinct names, sorted."""
        return sorted({access.name for access in self._accesses})

    @overload
    def __getitem__(self, key: int) -> Access: ...
    @overload
    def __getitem__(self, key: slice | str) -> Accesses: ...
    def __getitem__(self, key: int | slice | str) -> Access | Accesses:
        if isinstance(key, slice):
            return Accesses(self._view, self._accesses[key])
        if not isinstance(key, str):
            return Access(self._view, self._accesses[key])
        name = plain_name(key)
        found = self._view.named(self._accesses, name)
        if not found:
            self._view.require(name)
        return Accesses(self._view, found)

    def __contains__(self, item: object) -> bool:
        if isinstance(item, str):
            return bool(self._view.named(self._accesses, plain_name(item)))
        return isinstance(item, Access) and item._access in self._accesses

    def __iter__(self) -> Iterator[Access]:
        view = self._view
        for access in self._accesses:
            yield Access(view, access)

    def __len__(self) -> int:
        return len(self._accesses)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Accesses):
            return self._accesses == other._accesses
        return isinstance(other, list) and list(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self._accesses))

    def __repr__(self) -> str:
        parts = [
            f"{access.kind} {access.name} at {access.location.line}:{access.location.column}"
            for access in self[:_SHOWN_IN_REPR]
        ]
        if len(self) > _SHOWN_IN_REPR:
            parts.append(f"and {len(self) - _SHOWN_IN_REPR} more")
        return f"<Accesses: {', '.join(parts) or 'none'}>"
