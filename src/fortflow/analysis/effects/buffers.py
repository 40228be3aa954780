"""Which arguments an MPI routine goes on using after it has returned.

Invariant: a routine is known by its name alone, so it makes no difference whether the program
has its body, its interface, or neither.
"""

from typing import Final

from fortflow.analysis.accesses import modes
from fortflow.analysis.effects.outcomes import Outcome, position_of
from fortflow.records import Actual, Target

# The positions of the buffers, and of the counts and offsets that must outlast the call too.
COLLECTIVES: Final = {
    "bcast": [0],
    "reduce allreduce scan exscan reduce_scatter_block": [0, 1],
    "reduce_scatter": [0, 1, 2],
    "gather scatter allgather alltoall neighbor_allgather neighbor_alltoall": [0, 3],
    "gatherv allgatherv neighbor_allgatherv": [0, 3, 4, 5],
    "scatterv": [0, 1, 2, 4],
    "alltoallv neighbor_alltoallv": [0, 1, 2, 4, 5, 6],
    "alltoallw neighbor_alltoallw": [0, 1, 2, 3, 4, 5, 6, 7],
    "send bsend ssend rsend recv": [0],  # these are named in the same two ways
}
OTHERS: Final = {
    "imrecv psend_init precv_init isendrecv_replace buffer_attach get_address address": [0],
    "put get accumulate rput rget raccumulate win_create": [0],
    "isendrecv": [0, 5],
    "get_accumulate rget_accumulate": [0, 3],
    "fetch_and_op": [0, 1],
    "compare_and_swap": [0, 1, 2],
    "win_attach comm_attach_buffer session_attach_buffer comm_idup": [1],
    "file_iread file_iread_all file_iread_shared file_read_all_begin file_read_ordered_begin": [1],
    "file_iwrite file_iwrite_all file_iwrite_shared": [1],
    "file_write_all_begin file_write_ordered_begin": [1],
    "file_iread_at file_iread_at_all file_read_at_all_begin": [2],
    "file_iwrite_at file_iwrite_at_all file_write_at_all_begin": [2],
}
POSITIONS: Final[dict[str, list[int]]] = {}


def is_mpi(name: str) -> bool:
    return name.startswith("mpi_") or name.startswith("pmpi_")


def _positions() -> dict[str, list[int]]:
    if not POSITIONS:
        for names, positions in COLLECTIVES.items():
            for each in names.split():
                POSITIONS["i" + each] = POSITIONS[each + "_init"] = positions
        for names, positions in OTHERS.items():
            POSITIONS.update(dict.fromkeys(names.split(), positions))
    return POSITIONS


def keeping_names() -> list[str]:
    """Return every name that `is_mpi` and has `kept_positions`."""
    ends = [count + end for count in ("", "_c") for end in ("", "_f08", "_f08ts")]
    return [f"{p}mpi_{stem}{end}" for p in ("", "p") for stem in _positions() for end in ends]


def kept_positions(name: str) -> list[int]:
    stem = name.partition("_")[2].removesuffix("_f08ts").removesuffix("_f08")
    return _positions().get(stem.removesuffix("_c"), [])


def keep_buffers(outcome: Outcome, target: Target, actuals: list[Actual]) -> None:
    """Add what a call of an MPI routine does beyond what its body or its description says."""
    outcome.traits |= modes.USES_BUFFERS
    kept = kept_positions(target.name)
    for index, actual in enumerate(actuals if kept else []):
        position = position_of(target, index)  # unknown for a keyword without an interface
        if actual.traits & modes.VARIABLE and (position == -1 or position in kept):
            paths = outcome.arguments[index]
            outcome.arguments[index] = paths | {"": paths.get("", 0) | modes.KEPT}
