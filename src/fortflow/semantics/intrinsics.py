"""What intrinsic procedures do to their arguments, and what the intrinsic modules hold.

Invariant: a role may claim more reading or writing than a call does, never less, and only
`set`, `point` and `move_to` claim a certain write.

The tables are text, and a row is decoded when it is first asked for. A row reads

    NAME...(ARGUMENT...) [call] [RESULT RANK] [!EFFECT TRAIT...]

`call` marks a subroutine, and RESULT and RANK a function, with `-` for unknown. An elemental
subroutine is `call elemental`. An ARGUMENT is `keyword` or `keyword:role`. The default role is
`read`, or `kind` for the keyword of that name. A final `?` says that in another form of the call
a value stands in this position, so that the role holds only by keyword. `...` repeats the last
argument. A line that starts with a blank continues the row.
"""

from typing import Final, final

from fortflow.semantics.intrinsic_modules import COMPARED, MODULES
from fortflow.semantics.intrinsic_procedures import EXTENSIONS, NEWER, STANDARD


@final
class Intrinsic:
    """One intrinsic procedure.

    Roles:
        read        the value is read
        inquire     only shape, bounds, length, status, dynamic type or presence is asked
        type        only the declared type and kind matter
        kind        a KIND= argument, which is a constant
        set         all of it is certainly overwritten
        write       it may be written, or only in part
        update      it may be read and written
        address     its address is taken
        point       a pointer's association is set
        move_from   an allocatable gives up its allocation
        move_to     an allocatable gets a new allocation and a new value
        procedure   a procedure that may be called

    Results ("" if unknown):
        integer, real, complex, logical, character    of the kind that KIND= gives, or the default
        double, double_complex, integer4, integer8, logical4, real8, type:NAME
        same, second         the type and kind of the first or the second argument
        same_kind_argument   the first argument's type, and its kind unless KIND= is given
        real_part            real of the same kind for a complex argument, otherwise `same`
        real_conversion      as `real`, but by default a complex argument keeps its kind
        promote              as in arithmetic on the arguments

    Ranks ("" if unknown):
        elemental, scalar, vector, matrix
        same      that of the first argument
        spread    one more than that
        reduce    scalar, or with DIM one less than the first argument's
        locate    a vector, or with DIM one less than the first argument's
        bound     a vector, or with DIM a scalar

    Effects ("" if none): `state` (hidden state or the environment), `io`, `stop`, `sync`.

    Traits, which say more of an effect:
        reads_modes, sets_modes    the IEEE rounding, underflow and halting modes
        reads_flags, sets_flags    the IEEE exception flags
        maps, unmaps               its first argument gets, or may lose, a copy on a device
        copies                     it moves values to, from or on a device
    """

    def __init__(self, name: str, row: str, standard: bool) -> None:
        self.name = name
        self.standard = standard  # if not, a user's external of this name may be meant
        self.keywords: list[str] = []
        self.roles: list[str] = []  # by position; `role` may know better from a keyword
        self.variadic = False
        self.types: list[list[str]] = []  # by position, if its name is one of `NEWER`
        self.required = 0  # the number of arguments, where that is listed
        for line in NEWER.splitlines():
            names, _, wanted = line.partition(":")
            if name in names.split():
                self.types = [each.split(",") for each in wanted.split() if each != "|"]
                self.required = len(wanted.partition("|")[0].split())
        self._by_keyword: dict[str, str] = {}
        arguments, _, rest = row.partition(")")
        for argument in arguments.split():
            self._add(argument)

        form, _, effect = rest.partition("!")
        words = form.split()
        effect, _, traits = effect.partition(" ")
        self.effect = effect
        self.traits = traits.split()
        self.elemental = words[-1] == "elemental"
        self.subroutine = words[0] == "call"
        self.function = len(words) > (2 if self.subroutine else 1)
        self.result = words[-2].strip("-") if self.function else ""
        self.rank = words[-1].strip("-") if self.function else ""

    def _add(self, argument: str) -> None:
        if argument == "...":
            self.variadic = True
            return
        keyword, _, role = argument.rstrip("?").partition(":")
        if not role:
            role = "kind" if keyword == "kind" else "read"
        self.keywords.append(keyword)
        self.roles.append("read" if argument.endswith("?") else role)
        self._by_keyword[keyword] = role

    def has_keyword(self, keyword: str) -> bool:
        return self.variadic or keyword in self._by_keyword

    def role(self, position: int, keyword: str) -> str:
        """Return the role of an actual argument. Positions count from 0; "" is no keyword."""
        if keyword:
            role = self._by_keyword.get(keyword)
            if role is not None:
                return role
        elif position < len(self.roles):
            return self.roles[position]
        return self.roles[-1] if self.variadic else "update"


@final
class Table:
    """The procedures that some rows describe."""

    def __init__(self, text: str, standard: bool) -> None:
        self._standard = standard
        self._decoded: dict[str, Intrinsic] = {}
        self.rows: dict[str, str] = {}
        for line in text.replace("\n ", " ").splitlines():
            names, _, row = line.partition("(")
            for name in names.split():
                self.rows[name] = row

    def get(self, name: str) -> Intrinsic | None:
        found = self._decoded.get(name)
        if found is None and name in self.rows:
            found = Intrinsic(name, self.rows[name], self._standard)
            self._decoded[name] = found
        return found


@final
class IntrinsicModule:
    """The public names of a module that comes with the compiler.

    `constants` gives each one's type, with `[]` after it for an array, and its value if it is a
    scalar integer on which gfortran and flang agree for x86-64 Linux.
    """

    def __init__(self, name: str, constants: str, types: str, procedures: str) -> None:
        self.name = name
        self.types = types.split()
        self.compared = COMPARED.get(name, [])  # the types that its own `==` and `/=` take
        self.constants: dict[str, tuple[str, int | None]] = {}
        self._procedures = Table(procedures, True)
        type_name = ""
        for word in constants.split():
            if word.endswith(":"):
                type_name = word[:-1]
            else:
                constant, _, value = word.partition("=")
                self.constants[constant] = (type_name, int(value) if value else None)

    def procedure(self, name: str) -> Intrinsic | None:
        return self._procedures.get(name)

    def procedure_names(self) -> list[str]:
        return list(self._procedures.rows)


_STANDARD: Final = Table(STANDARD, True)
_EXTENSIONS: Final = Table(EXTENSIONS, False)
_modules: Final[dict[str, IntrinsicModule]] = {}


def intrinsic(name: str) -> Intrinsic | None:
    """Return the intrinsic procedure of this lower-case name, if there is one."""
    found = _STANDARD.get(name)
    return found if found is not None else _EXTENSIONS.get(name)


def intrinsic_names() -> list[str]:
    """Return every name that `intrinsic` knows."""
    return list(_STANDARD.rows) + list(_EXTENSIONS.rows)


def intrinsic_module(name: str) -> IntrinsicModule | None:
    """Return the intrinsic module of this lower-case name, if there is one."""
    found = _modules.get(name)
    if found is None and name in MODULES:
        constants, types, procedures = MODULES[name]
        found = IntrinsicModule(name, constants, types, procedures)
        _modules[name] = found
    return found
