"""How often each analysis ran and, on request, how long it took.

Counts are always kept. Times come from a monotonic clock that all processes of one machine
share, so the events of workers line up with those of their parent.
"""

from os import getpid
from time import perf_counter
from typing import final

# Name, detail, start and duration in seconds, process.
Event = tuple[str, str, float, float, int]


@final
class Timeline:
    """A recorder. Put `began = trace.begin()` before the work and `trace.end(...)` after it."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.counts: dict[str, int] = {}
        self.events: list[Event] = []

    def begin(self) -> float:
        return perf_counter() if self.enabled else 0.0

    def end(self, name: str, detail: str, began: float) -> None:
        self.counts[name] = self.counts.get(name, 0) + 1
        if self.enabled:
            self.events.append((name, detail, began, perf_counter() - began, getpid()))

    def absorb(self, counts: dict[str, int], events: list[Event]) -> None:
        """Add what another process recorded."""
        for name, count in counts.items():
            self.counts[name] = self.counts.get(name, 0) + count
        if self.enabled:
            self.events.extend(events)

    def chrome(self) -> dict[str, object]:
        """Return the trace in Chrome's trace event format, laid out as by `clang -ftime-trace`.

        Each process has one track. Each name has one more, which holds its total and its count.
        A total includes an event that lies within another of the same name only once.
        """
        events = sorted(self.events, key=_outermost_first)
        origin = events[0][2] if events else 0.0
        records: list[dict[str, object]] = []
        totals = dict.fromkeys(self.counts, 0)
        covered: dict[tuple[str, int], int] = {}
        processes = {getpid(): "fortflow"}
        for name, detail, start, duration, pid in events:
            # Rounding both ends, and not the length, keeps inner events inside outer ones.
            first = round((start - origin) * 1e6)
            last = round((start + duration - origin) * 1e6)
            records.append(_complete(name, pid, 0, first, last - first, {"detail": detail}))
            processes.setdefault(pid, "fortflow worker")
            counted = max(first, covered.get((name, pid), 0))
            if last > counted:
                totals[name] += last - counted
                covered[name, pid] = last

        for track, name in enumerate(sorted(totals, key=lambda name: -totals[name]), 1):
            count = self.counts[name]
            args: dict[str, object] = {"count": count, "avg ms": totals[name] // count // 1000}
            records.append(_complete(f"Total {name}", getpid(), track, 0, totals[name], args))
        for pid, title in processes.items():
            records.append(
                {
                    "name": "process_name",
                    "ph": "M",
                    "pid": pid,
                    "tid": 0,
                    "ts": 0,
                    "args": {"name": title},
                }
            )
        return {"traceEvents": records}


def _outermost_first(event: Event) -> tuple[float, float]:
    return event[2], -event[3]


def _complete(
    name: str, pid: int, track: int, start: int, length: int, args: dict[str, object]
) -> dict[str, object]:
    """Return a "complete" event. Its times are in microseconds."""
    return {
        "name": name,
        "ph": "X",
        "pid": pid,
        "tid": track,
        "ts": start,
        "dur": length,
        "args": args,
    }
