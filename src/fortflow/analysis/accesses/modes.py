"""The bits that say what an access does, and what is known of a call and its parts."""

from typing import Final

# What an access does to data. These three also describe one touch of any place.
READ: Final = 1
WRITE: Final = 2
KILL: Final = 4  # with WRITE: certainly, and all of it
DATA: Final = READ | WRITE | KILL
# The same for the descriptor of an allocatable or pointer.
STATUS_SHIFT: Final = 3
STATUS_READ: Final = READ << STATUS_SHIFT
STATUS_WRITE: Final = WRITE << STATUS_SHIFT
STATUS_KILL: Final = KILL << STATUS_SHIFT
STATUS: Final = DATA << STATUS_SHIFT
STATIC: Final = 1 << 6
CALL: Final = 1 << 7
HIDDEN: Final = 1 << 8  # it takes part in the flow but is never reported
DETACHED: Final = 1 << 9  # its pointer may have moved on since the name was bound
BY_VALUE: Final = 1 << 10  # only in `Target.declared`
KEPT: Final = 1 << 11  # only in effects on an argument: MPI goes on using it after the call

SET: Final = WRITE | KILL
SET_STATUS: Final = STATUS_WRITE | STATUS_KILL
UPDATE: Final = READ | WRITE
ANYTHING: Final = UPDATE | STATUS_READ | STATUS_WRITE

# Traits of an `Actual`.
VARIABLE: Final = 1
WHOLE: Final = 2
HAS_STATUS: Final = 4
POLYMORPHIC: Final = 8
HOLDS_POINTERS: Final = 16
WILD: Final = 32  # it is the target of a pointer that may point anywhere
COARSE: Final = 64  # the dummy is only some part of it
ALIASED: Final = 128  # it is a local pointer's target, and only some part of its `places`
FORWARDED: Final = 256  # it is a dummy procedure of the caller
REMOTE_STATUS: Final = 512  # its descriptor lies in the target of a local pointer
SHARED: Final = 1024  # another actual of the call may be the same storage; only in a rewrite's view

# Traits of a `Dummy`, beside HAS_STATUS and POLYMORPHIC.
ADAPTS: Final = 1  # it takes the actual's shape
FIXED_LENGTH: Final = 2
ESCAPES: Final = 16  # a pointer may be aimed at it
COPIED: Final = 32  # it has VALUE

# Traits of a `Target`.
INDIRECT: Final = 1
CALLBACK: Final = 2  # a dummy procedure, which each caller supplies
PURE: Final = 4
UNSEEN: Final = 8  # its interface is in a missing module
IF_DEFINED: Final = 16  # without a body it is a compiler's extension
FUNCTION: Final = 32

# Traits of a `CallForm`.
UNCERTAIN: Final = 1  # it may not happen
DOUBTFUL: Final = 2  # a missing type or kind kept us from choosing
UNLISTED: Final = 4  # it is no call in the user's eyes
HANDED_OUT: Final = 8  # it stands for the calls that others may make to an internal procedure
PASSES_PROCEDURES: Final = 16  # some actual has a `procedure`
VARIES: Final = 32  # another configuration may send it elsewhere, or declare its dummies otherwise
BY_DEFAULTS: Final = 64  # with DOUBTFUL: the default kinds, which are not known, would choose
FAILS: Final = 128  # the compiler's own routine of that name ends the program with an error

# Traits of a `Sketch` and of effects.
IO: Final = 1
STOPS: Final = 2
STATE: Final = 4  # the clock, the random generator and their like
READS_ANYTHING: Final = 8
WRITES_ANYTHING: Final = 16
READS_TARGETS: Final = 32  # through a pointer that may point anywhere
WRITES_TARGETS: Final = 64
EFFECT_TRAITS: Final = 127
HOST: Final = 128
ELEMENTAL: Final = 256
STUB: Final = 512
IMPURE_SLOTS: Final = 1024  # a dummy procedure that is called may not be PURE
READS_FLAGS: Final = 1 << 11  # of IEEE arithmetic, which each thread has for itself
SETS_FLAGS: Final = 1 << 12
READS_MODES: Final = 1 << 13  # rounding, underflow or halting
SETS_MODES: Final = 1 << 14
IEEE: Final = READS_FLAGS | SETS_FLAGS | READS_MODES | SETS_MODES
RESTORES_IEEE: Final = 1 << 15  # it starts with quiet flags, and gives its caller's modes back
USES_BUFFERS: Final = 1 << 16  # an MPI call, which may start or finish a pending transfer
THREAD_DATA: Final = 1 << 17  # it names THREADPRIVATE data; only in a rewrite's view
READS_UNSET: Final = 1 << 18  # it may need static locals; only in a rewrite's view
MAY_HALT: Final = 1 << 19  # as it is configured, it may never return; only in a rewrite's view
GOES_ON: Final = 1 << 20  # only among lasting traits: it may return
CARRIED_TRAITS: Final = EFFECT_TRAITS | IEEE | THREAD_DATA | READS_UNSET  # from callee to caller

SLOT: Final = "*"  # begins the key of a dummy procedure or a procedure pointer


def target_traits(flags: int) -> int:
    """Return the traits that stand for touching an unknown pointer target."""
    return (READS_TARGETS if flags & READ else 0) | (WRITES_TARGETS if flags & WRITE else 0)


_LONG_MASK: Final = (1 << 61) - 1
_FEW_BITS: Final = 16


def bits_of(mask: int) -> list[int]:
    """Return the positions of the set bits, in rising order."""
    found: list[int] = []
    if mask > _LONG_MASK and mask.bit_count() > _FEW_BITS:  # each step below copies the mask
        digits = bin(mask)
        last = len(digits) - 1
        at = digits.rfind("1")
        while at >= 0:
            found.append(last - at)
            at = digits.rfind("1", 0, at)
        return found
    while mask > 0:
        top = mask.bit_length() - 1
        found.append(top)
        mask ^= 1 << top
    found.reverse()
    return found
