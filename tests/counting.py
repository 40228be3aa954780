"""Measures work in a way that, unlike time, is the same in every run."""

import sys


def steps(work):
    """Count the lines of Python that it runs."""
    count, previous = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(previous)
    return count
