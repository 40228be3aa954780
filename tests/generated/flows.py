"""Reads the log that a tracing copy writes through tracer.f90."""

from typing import NamedTuple

UNMARKED = -2  # a string was read, and its write is not known


class Flow(NamedTuple):
    """A value's way from a write to a read.

    Each is the calls from the main program on, and then a Ref, or None for a temporary.
    """

    shared: (
        int  # how many of those calls were still under way; -1 for an initial value, or UNMARKED
    )
    write: list
    read: list


def read_flows(listing, log):
    flows = []
    for record in sorted(set(log.splitlines())):
        shared, *paths = record.split("/")
        write, read = ([listing.nodes[int(number)] for number in path.split()] for path in paths)
        flows.append(Flow(int(shared), write, read))
    return flows
