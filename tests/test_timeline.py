"""Counting, recording and the Chrome trace format."""

import json
import os

from fortflow.timeline import Timeline


def records(trace: Timeline, name: str) -> list[dict]:
    events = json.loads(json.dumps(trace.chrome()))["traceEvents"]
    return [event for event in events if event["name"] == name]


def test_a_disabled_trace_only_counts():
    trace = Timeline(False)
    assert trace.begin() == 0.0
    trace.end("Parse", "a.f90", 0.0)
    trace.absorb({"Parse": 2}, [("Parse", "b.f90", 1.0, 1.0, 7)])
    assert trace.counts == {"Parse": 3}
    assert trace.events == []


def test_an_enabled_trace_records_events():
    trace = Timeline(True)
    began = trace.begin()
    trace.end("Parse", "a.f90", began)
    [(name, detail, start, _, pid)] = trace.events
    assert (name, detail, start, pid) == ("Parse", "a.f90", began, os.getpid())
    assert trace.counts == {"Parse": 1}


def test_events_are_complete_events_in_microseconds_from_the_first():
    trace = Timeline(True)
    trace.absorb({"Parse": 2}, [("Parse", "b", 10.5, 0.25, 8), ("Parse", "a", 10.0, 1.0, 7)])
    common = {"name": "Parse", "ph": "X", "tid": 0}
    assert records(trace, "Parse") == [
        {**common, "pid": 7, "ts": 0, "dur": 1_000_000, "args": {"detail": "a"}},
        {**common, "pid": 8, "ts": 500_000, "dur": 250_000, "args": {"detail": "b"}},
    ]
    [total] = records(trace, "Total Parse")
    assert (total["ph"], total["ts"], total["dur"]) == ("X", 0, 1_250_000)
    assert total["args"] == {"count": 2, "avg ms": 625}
    assert {event["pid"] for event in records(trace, "process_name")} == {os.getpid(), 7, 8}


def test_a_total_includes_nested_time_once():
    trace = Timeline(True)
    trace.absorb({"Module": 2}, [("Module", "used", 2.0, 1.0, 7), ("Module", "user", 1.0, 4.0, 7)])
    [total] = records(trace, "Total Module")
    assert (total["dur"], total["args"]["count"]) == (4_000_000, 2)


def test_totals_have_their_own_tracks_longest_first():
    trace = Timeline(True)
    trace.absorb({"Read": 1, "Flow": 1}, [("Read", "", 0.0, 1.0, 7), ("Flow", "", 1.0, 2.0, 7)])
    assert records(trace, "Total Flow")[0]["tid"] == 1
    assert records(trace, "Total Read")[0]["tid"] == 2


def test_an_empty_trace_is_valid():
    assert len(records(Timeline(True), "process_name")) == 1
