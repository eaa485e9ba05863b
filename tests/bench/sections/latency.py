"""The time from sending one event to receiving its posterior, in microseconds.

Under load it is an open loop: events fall due as a Poisson process, and each is timed from when it
fell due. So a system that stalls is charged for every event that had to wait. The load is half of a
system's own flat-out rate, and for efda also the load that VW had. Each answer is read as it comes,
which on small models slows VW so much that it may fall behind.
"""

from collections.abc import Iterator
from dataclasses import replace

from cell import LARGEST, TARGET_SHAPES, Cell, Shape
from method import Effort, measure
from report import Record, Target
from ways import native
from ways.catalogue import as_run
from ways.load import NO_LIMIT, Latency, Load, load

from sections.contests import wabbit_result
from sections.plan import Findings, Plan

SHARE = 0.5  # Of a system's own flat-out rate.
PAUSE = 0.003  # Seconds between control queries.
HEAD_START = 0.2  # Seconds for which a busy model is loaded before and after the timing.

# The round trip's median is at most this multiple of that system's.
ROUND_TRIP_TARGETS = dict(
    zip(TARGET_SHAPES, [("echo", 1.25), ("echo", 1.25), ("VW", 1.0), ("VW", 0.1)], strict=True)
)


def timed(client: Load, effort: Effort, rate: float | None = None) -> Latency:
    """The medians of the runs' percentiles. Without a rate, one event at a time."""
    seconds = effort.seconds / 2
    runs = [
        client.pace(seconds, rate) if rate else client.take_turns(seconds)
        for _ in range(effort.runs)
    ]
    return Latency(*(sorted(values)[len(runs) // 2] for values in zip(*runs, strict=True)))


def warm(client: Load) -> Load:
    client.take_turns(0.05)  # Connections and buffers are made on first use.
    return client


def _round_trips(plan: Plan, shape: Shape) -> Iterator[tuple[str, str, float | None, Latency]]:
    cell = Cell(shape=shape, block=1)
    ours = SHARE * measure(cell, plan.effort).rate
    theirs = SHARE * wabbit_result(plan, shape).rate
    peer = as_run(replace(cell, interface="vw-daemon"))
    own_load, their_load = (f"{SHARE:.0%} of {whose}" for whose in ("own", "VW's"))

    for system, opened, rates in (
        ("echo", load(replace(cell, interface="echo")), {}),
        ("relay", load(replace(cell, interface="relay")), {}),
        ("VW", native.wabbit_daemon(peer), {own_load: theirs}),
        ("efda", native.feed(cell), {their_load: theirs, own_load: ours}),
    ):
        with opened as client:
            yield system, "one at a time", None, timed(warm(client), plan.effort)
            for name, rate in rates.items():
                yield system, name, rate, timed(client, plan.effort, rate)


def _flooded_status(plan: Plan, shape: Shape) -> Latency:
    cell, effort = Cell(shape=shape), plan.effort
    with native.feed(cell) as flood, load(replace(cell, interface="status"), flood.daemon) as asker:
        flood.start("flood", events=NO_LIMIT, seconds=effort.seconds * effort.runs + 2 * HEAD_START)
        asker.take_turns(HEAD_START, PAUSE)
        latency = asker.take_turns(effort.seconds * effort.runs, PAUSE)
        flood.finish()
        return latency


def _record(shape: Shape, system: str, name: str, rate: float | None, found: Latency) -> Record:
    heading: Record = {"shape": str(shape), "system": system, "load": name, "events/s": rate}
    return heading | {"p50 us": found.p50, "p99 us": found.p99}


def latency(plan: Plan) -> Findings:
    """Round trips, idle and under load, beside VW's and a bare ZeroMQ echo's; and `status`."""
    for shape in plan.shapes(TARGET_SHAPES):
        idle = {}
        for system, name, rate, found in _round_trips(plan, shape):
            yield _record(shape, system, name, rate, found)
            if rate is None:
                idle[system] = found.p50
        status = _flooded_status(plan, shape)
        yield _record(shape, "efda status", "feed flooded", None, status)

        if shape in ROUND_TRIP_TARGETS:
            peer, bound = ROUND_TRIP_TARGETS[shape]
            yield Target(
                f"round trip p50 / {peer}'s, {shape}", idle["efda"] / idle[peer], "<=", bound
            )
        if shape in TARGET_SHAPES and shape != LARGEST:
            yield Target(f"status p99 in ms, feed flooded, {shape}", status.p99 / 1e3, "<=", 10)
