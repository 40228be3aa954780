"""The passes behind the `dataflow` checks. Unlike the rest, they err toward saying nothing."""
