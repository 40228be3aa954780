"""What the two stages say about a file, and how that is turned into bytes.

Invariant: interfaces and sketches stay encoded inside these records, so that passing one on
or reading it from the cache costs little, and only those that are needed get decoded.
"""

from hashlib import sha256
from typing import Generic, TypeVar

import msgspec

from fortflow.records import ModuleInterface, Record, Shapes, Sketch

T = TypeVar("T")

Note = tuple[str, int, str]  # a file, a line and a message
ABSENT = b""  # in the place of a digest
SEARCHED = "\0"  # before the name in a probe that is a search of the source tree


class Module(Record):
    name: str
    line: int
    uses: list[str]
    extends: bool
    digest: bytes
    interface: bytes


class Head(msgspec.Struct, array_like=True, gc=False):
    """What is known of a file without looking at any other source file."""

    digest: bytes  # of its text and its includes
    probes: list[str]  # every path where an include was looked for, in order
    includes: list[str] = []  # those where one was found
    failure: Note | None = None
    lines: int = 0
    statements: int = 0
    routines: int = 0
    keys: list[tuple[str, str, int]] = []  # as `routine_keys` gives them
    uncallable: list[str] = []  # the keys of main programs and BLOCK DATA
    modules: list[Module] = []
    extensible: bool = False  # other files may override the bindings of its types
    uses: list[str] = []
    warnings: list[Note] = []
    opaque: list[tuple[str, int, str, str]] = []
    has_main: bool = False  # it holds a main program, in every configuration
    one_reading: bool = False  # it is the same whether or not every branch is read
    inactive: list[int] = []  # the first lines of the units that the given configuration lacks
    aliases: list[tuple[str, str]] | None = None  # only where a rewrite might load it for these
    fixed: bool = False  # these three say how it was read
    line_length: int = 0
    preprocessed: bool = False

    def searched(self) -> list[str]:
        """Return the names of the includes that were looked for in the source tree."""
        return [probe[1:] for probe in self.probes if probe[0] == SEARCHED]

    def for_calls(self) -> "Head":
        """Return only what it takes to find and summarise a callee."""
        return Head(self.digest, [], keys=self.keys, uncallable=self.uncallable, uses=self.uses)


class Summary(Record):
    """What is known of a file once its modules have been looked up."""

    digest: bytes  # of all that it depends on
    overrides: bool  # that includes every module that extends a type
    accesses: int
    sketches: list[bytes]
    keys: dict[str, list[int]]  # which sketches each key calls
    sketches_digest: bytes


class FileShapes(Record):
    digest: bytes  # of all that it depends on
    routines: list[Shapes]


class Tally(Record):
    """What solving the effects of all reported routines found."""

    digest: bytes  # of all that it depends on
    missing_routines: list[tuple[str, int, int]]
    calls: dict[str, int]


def digest(data: bytes) -> bytes:
    return sha256(data).digest()[:16]


class Codec(Generic[T]):
    """MessagePack, or JSON for text that was not UTF-8 in the file, which only JSON can escape."""

    def __init__(self, kind: type[T]) -> None:
        self._kind = kind
        self._decoder = msgspec.msgpack.Decoder(kind)

    def encode(self, value: T) -> bytes:
        try:
            return msgspec.msgpack.encode(value)
        except UnicodeEncodeError:
            import json

            return json.dumps(msgspec.to_builtins(value)).encode()

    def decode(self, data: bytes) -> T:
        if data.startswith(b"["):  # no MessagePack array does
            import json

            return msgspec.convert(json.loads(data), self._kind)
        return self._decoder.decode(data)


HEADS = Codec(Head)
SUMMARIES = Codec(Summary)
SHAPES = Codec(FileShapes)
TALLIES = Codec(Tally)
INTERFACES = Codec(ModuleInterface)
SKETCHES = Codec(Sketch)
