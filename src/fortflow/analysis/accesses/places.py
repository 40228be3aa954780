"""Storage: variables, and the places in them that an access can name.

A place is a variable's data, a component's, a descriptor, or a pointer's target. Subscripts
play no part, so an array is one value. Its path spells the way from the variable: `%a` is a
component, a final `@` its descriptor, `>` a pointer's target, and `?` something declared out
of sight, which may be stored inside its parent or be a target.

Invariant: within a variable, places that share storage other than through pointers have
overlapping masks.
"""

from typing import Final, final

from fortflow.analysis.accesses.storage import (
    can_be_saved,
    has_any_length,
    may_point_anywhere,
    unseen_declarations,
)
from fortflow.analysis.accesses.storage import is_saved as is_saved
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import is_named_inside
from fortflow.semantics.constants import type_of
from fortflow.semantics.kinds import kind_key
from fortflow.semantics.layout import extent_of, extent_text, read_extent
from fortflow.semantics.lookup import find_component, is_incomplete, lineage
from fortflow.semantics.symbols import Extent, Scope, Symbol, Type
from fortflow.syntax.expressions import Apply, Expr, Name

# Bits of `Variable.traits`.
OUTLIVES: Final = 1  # its value is visible after the routine returns
EXPOSED: Final = 2  # an unknown call may touch it
TARGET: Final = 4
ESCAPED: Final = 8  # a pointer may be aimed at it, or at its target
SUMMARISED: Final = 16  # callers need to know what happens to it
DUMMY: Final = 32
VOLATILE: Final = 64  # no write to it is certain
TRACKED: Final = 128  # a local pointer all of whose targets are in `sources`
FRESH: Final = 256  # a pointer that is allocated
PUNNED: Final = 512  # a pointer whose target may have any type
TRANSIENT: Final = 1024  # it ends with the routine that owns it
CAPTURED: Final = 2048  # a host and its internal procedures share it
MOVED: Final = 4096  # an allocation in it may pass to another variable, with its pointers
ANY_LENGTH: Final = 8192  # it goes on past its declared end, so no write is to all of it
PENDING: Final = 16384  # MPI may use it after the call that it is passed to; set by `Flow`
UNSEEN_STORAGE: Final = 32768  # a missing include may put it in COMMON, EQUIVALENCE or SAVE
WILD: Final = 65536  # it may be any variable whose address can be had, as a Cray pointee may

INTENT_BITS: Final = sym.INTENT_IN | sym.INTENT_OUT | sym.POINTER
NO_PLACES: Final[list["Place"]] = []
NO_STEPS: Final[list[str]] = []
NO_PATHS: Final[dict[str, "Place"]] = {}


@final
class Place:
    def __init__(self, variable: "Variable", path: str, name: str, outer: "Place | None") -> None:
        self.variable = variable
        self.path = path
        self.name = name
        self.outer = outer  # the structure that it is a component of
        self.symbol: Symbol | None = None
        self.pointer: Place | None = None if outer is None else outer.pointer  # the nearest target
        self.guards: list[Place] = NO_PLACES if outer is None else outer.guards  # descriptors read
        self.descriptor: Place | None = None
        self.is_descriptor = False
        self.parts = NO_PLACES  # what is stored inside it
        self.components: dict[str, Place] | None = None  # by name and marker
        self.mask = 0  # one bit for each smallest piece; see `Variable.number`
        self.rest = 0  # the bit for what `parts` do not cover

    def key(self) -> str:
        return f"{self.variable.root()}={self.path}"

    def type(self) -> Type:
        return sym.UNKNOWN_TYPE if self.symbol is None else type_of(self.symbol)

    def component(self, name: str, symbol: Symbol | None) -> "Place":
        """Return the place of a component. `symbol` is None if its declaration is missing."""
        marker = marker_of(symbol)
        place = self.known(name + marker) or self.add_component(name, marker)
        if symbol is not None and place.symbol is not symbol:
            if place.symbol is not None and not is_alike(place.symbol, symbol):
                self.variable.traits |= PUNNED | VOLATILE  # two extensions use one name
            place.symbol = symbol
            if symbol.attributes & sym.ALLOCATABLE:
                place.status()
        return place

    def known(self, step: str) -> "Place | None":
        return None if self.components is None else self.components.get(step)

    def add_component(self, name: str, marker: str) -> "Place":
        place = Place(self.variable, f"{self.path}%{name}{marker}", f"{self.name}%{name}", self)
        if self.components is None:
            self.components = {}
        self.components[name + marker] = place
        if marker != ">":
            self.hold(place)
        place.mark(marker)
        return place

    def hold(self, part: "Place") -> None:
        if self.parts is NO_PLACES:
            self.parts = []
        self.parts.append(part)

    def mark(self, marker: str) -> None:
        self.variable.add(self)
        if marker:
            self.status()
            self.pointer = self

    def status(self) -> "Place":
        """Return the descriptor, which a place gets when it is first asked for one."""
        if self.descriptor is None:
            path = self.path.rstrip(">?") + "@"
            self.descriptor = self.namesakes_descriptor(path) or self.add_descriptor(path)
            self.guards = [*self.guards, self.descriptor]
        return self.descriptor

    def namesakes_descriptor(self, path: str) -> "Place | None":
        """Components of one name share a descriptor, since its path does not tell them apart."""
        name = path[path.rfind("%") + 1 : -1]
        for marker in ("", ">", "?"):
            other = None if self.outer is None else self.outer.known(name + marker)
            if other is not None and other.descriptor is not None:
                return other.descriptor
        return None

    def add_descriptor(self, path: str) -> "Place":
        descriptor = Place(self.variable, path, self.name, self.outer)
        descriptor.is_descriptor = True
        descriptor.symbol = self.symbol
        self.variable.add(descriptor)
        if self.outer is not None:
            self.outer.hold(descriptor)
        return descriptor

    def follow(self, path: str) -> "Place":
        """Return the place at a path that starts here, such as `@` or `%a>%b`."""
        place = self
        for step in path.split("%") if path else NO_STEPS:
            name = step.rstrip(">?@")
            if name:
                marker = step[len(name) :].strip("@")
                known = place.known(name + marker) or place.known(name + "?")
                place = known or declared_component(place, name, marker)
            if step.endswith("@"):
                place = place.status()
        return place

    def is_fully_split(self) -> bool:
        """Tell whether `parts` cover every component."""
        type = self.type()
        if self.components is None or type.derived is None or type.polymorphic:
            return False
        for ancestor in lineage(type.derived):
            for name, symbol in ancestor.components.items():
                if name + marker_of(symbol) not in self.components:
                    return False
        return not is_incomplete(type.derived)


def marker_of(symbol: Symbol | None) -> str:
    if symbol is None or symbol.kind == sym.UNKNOWN:
        return "?"
    return ">" if symbol.attributes & (sym.POINTER | sym.POINTEE) else ""


def declaring_type(place: Place) -> str:
    """Return the name of the type that declares a component, or "" if that is not known."""
    outer, symbol = place.outer, place.symbol
    derived = None if outer is None or symbol is None or symbol.varies else outer.type().derived
    for each in [] if derived is None or symbol is None else lineage(derived):
        if symbol is not None and each.components.get(symbol.name) is symbol:
            return each.name
    return ""


def is_alike(one: Symbol, other: Symbol) -> bool:
    """Tell whether two components have one type. A module and its interface each have a symbol."""
    left, right = type_of(one), type_of(other)
    return (left.base, kind_key(left), left.name) == (right.base, kind_key(right), right.name)


def declared_component(place: Place, name: str, marker: str) -> Place:
    derived = place.type().derived
    symbol = None if derived is None else find_component(derived, name)
    return place.add_component(name, marker) if symbol is None else place.component(name, symbol)


@final
class Variable:
    """A variable as one routine sees it. One that only callees name has no symbol."""

    def __init__(self, name: str, owner: str, traits: int, marker: str) -> None:
        self.name = name  # as it is declared
        self.owner = owner  # the key of its module or routine; empty in COMMON
        self.traits = traits
        self.extent: Extent | None = None
        self.sources = NO_PLACES
        self.chain = -1
        self.places: list[Place] = []
        self.paths = NO_PATHS
        self.width = 0  # the bits that its masks use; 0 until it is numbered
        self.spelled_root = ""
        self.data = Place(self, marker, name, None)
        self.data.mark(marker)

    def add(self, place: Place) -> None:
        self.places.append(place)
        self.width = 0

    def by_path(self, path: str) -> Place | None:
        if len(self.paths) < len(self.places):
            self.paths = {place.path: place for place in self.places}
        return self.paths.get(path)

    def root(self) -> str:
        """Return the name by which summaries know it; `read_root` reads it."""
        if not self.spelled_root:
            extent = self.extent
            marks = "t" if self.traits & TARGET else ""
            marks += "l" if self.traits & TRANSIENT else ""
            marks += "d" if self.traits & DUMMY else ""
            symbol = self.data.symbol
            marks += (
                "i"
                if symbol is not None and symbol.attributes & INTENT_BITS == sym.INTENT_IN
                else ""
            )
            marks += "x" if extent is not None and extent.exact else ""
            where = "" if extent is None else extent_text(extent)
            self.spelled_root = f"{marks}|{self.owner}|{self.name}{where}"
        return self.spelled_root

    def number(self) -> None:
        """Give each place its mask. Parts come after their holder, so go backward."""
        bit = 0
        for place in reversed(self.places):
            place.rest = 0
            if not place.is_fully_split() or not place.parts:
                place.rest = 1 << bit
                bit += 1
            mask = place.rest
            for part in place.parts:
                mask |= part.mask
            place.mask = mask
        self.width = bit


def is_input(key: str) -> bool:
    """Tell whether a summary's place is stored in a dummy with INTENT(IN)."""
    return key.find("i", 0, key.find("|")) >= 0 and ">" not in key and "?" not in key


def name_of(key: str) -> str:
    """Return the variable's name in a root, or in the key of a place."""
    return key.split("|")[2].partition("=")[0]


def read_root(root: str, marker: str) -> Variable:
    """Return the variable that a summary names."""
    fields = root.split("|")
    marks = fields[0]
    traits = TRANSIENT if "l" in marks else EXPOSED
    traits |= TARGET | ESCAPED | EXPOSED if "t" in marks else 0
    traits |= DUMMY if "d" in marks else 0
    variable = Variable(fields[2], fields[1], traits | OUTLIVES | SUMMARISED, marker)
    if len(fields) > 3:
        variable.extent = read_extent(fields[3:], "x" in marks)
    variable.spelled_root = root
    return variable


def is_doubtful(symbol: Symbol, user: Scope) -> bool:
    scope: Scope | None = user
    while scope is not None:
        if symbol.name in scope.doubtful:
            return True
        scope = scope.host
    return symbol.name in symbol.scope.doubtful


def is_null(expr: Expr) -> bool:
    return isinstance(expr, Apply) and isinstance(expr.base, Name) and expr.base.name == "null"


def make_variable(symbol: Symbol, user: Scope, routine: Scope) -> Variable:
    """Return a routine's new variable for a symbol that is named in the scope `user`."""
    home = symbol.scope.owner()
    attributes = symbol.attributes
    extent = extent_of(symbol)
    common = extent is not None and "::" not in extent.block
    if attributes & sym.BIND and extent is None and symbol.kind == sym.VARIABLE:
        extent = Extent(f"/c:{symbol.details().binding}/", 0, sym.FAR, True)
    marker = marker_of(symbol)
    if home.kind != sym.ROUTINE_SCOPE or common or is_saved(symbol):
        traits = OUTLIVES | EXPOSED | SUMMARISED | ESCAPED
    elif symbol.scope.open and unseen_declarations(symbol.scope) and can_be_saved(symbol):
        traits = OUTLIVES | EXPOSED | SUMMARISED | ESCAPED | VOLATILE | UNSEEN_STORAGE
    elif home.key != routine.key:
        traits = TRANSIENT | OUTLIVES | SUMMARISED | ESCAPED | CAPTURED
    elif attributes & sym.DUMMY:
        traits = TRANSIENT | SUMMARISED | (0 if attributes & sym.VALUE else OUTLIVES)
    elif attributes & sym.RESULT:
        traits = TRANSIENT | OUTLIVES
    else:
        aimed = symbol.initial is not None and not is_null(symbol.initial)
        traits = TRANSIENT | (TRACKED if attributes & sym.POINTER and not aimed else 0)
    if routine.unit is not None and routine.unit.contains:
        traits |= CAPTURED
        if attributes & (sym.POINTER | sym.TARGET) and is_named_inside(routine, symbol.name):
            traits = traits & ~TRACKED | ESCAPED
    traits |= DUMMY if attributes & sym.DUMMY else 0
    traits |= TARGET if attributes & sym.TARGET else 0
    if attributes & sym.POINTEE:  # any assignment to its pointer moves it
        traits |= PUNNED | VOLATILE | (WILD if may_point_anywhere(symbol) else 0)
    if common and symbol.varies:
        blocks = [each for each in symbol.scope.commons.values() if symbol in each]
        traits |= VOLATILE | WILD if len(blocks) > 1 else 0  # its extent lies in only one of them
    traits |= ANY_LENGTH if symbol.rank > 0 and has_any_length(symbol) else 0
    if attributes & (sym.VOLATILE | sym.ASYNCHRONOUS | sym.COARRAY) or is_doubtful(symbol, user):
        traits = traits & ~TRACKED | EXPOSED | OUTLIVES
        traits |= 0 if attributes & (sym.ASYNCHRONOUS | sym.COARRAY) else VOLATILE
    variable = Variable(symbol.name, "" if common else symbol.scope.key, traits, marker)
    variable.extent = extent
    variable.data.symbol = symbol
    if attributes & sym.ALLOCATABLE:
        variable.data.status()
    return variable
