"""The time from sending one event to receiving its posterior, in microseconds.

Under load it is an open loop: events fall due as a Poisson process, and each is timed from when it
fell due. So a system that stalls is charged for every event that had to wait.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from cell import LARGEST, TARGET_SHAPES, Cell, Shape
from lessons import check, daemon_for
from method import Effort, measure
from report import Record, Target
from ways import native
from ways.catalogue import as_run
from ways.load import NO_LIMIT, Latency, Load, load

from sections.contests import wabbit_result
from sections.plan import Findings, Plan

SHARE = 0.5  # Of a system's own flat-out rate.
LIGHT = Cell(block=1, prefix="light")
LIGHT_RATE = 2000  # Events a second.
PAUSE = 0.003  # Seconds between control queries.
HEAD_START = 0.2  # Seconds for which a busy model is loaded before and after the timing.

# The round trip's median is at most this multiple of that system's.
ROUND_TRIP_TARGETS = dict(
    zip(TARGET_SHAPES, [("echo", 1.25), ("echo", 1.25), ("VW", 1.0), ("VW", 0.1)], strict=True)
)


def _timed(client: Load, effort: Effort, rate: float | None = None, pause: float = 0) -> Latency:
    """The medians of the runs' percentiles. Without a rate, one event at a time."""
    runs = [
        client.pace(effort.seconds, rate) if rate else client.take_turns(effort.seconds, pause)
        for _ in range(effort.runs)
    ]
    return Latency(*(sorted(values)[len(runs) // 2] for values in zip(*runs, strict=True)))


def _warm(client: Load) -> Load:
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
        ("VW", native.wabbit_daemon(peer), {own_load: theirs}),
        ("efda", native.feed(cell), {their_load: theirs, own_load: ours}),
    ):
        with opened as client:
            yield system, "one at a time", None, _timed(_warm(client), plan.effort)
            for name, rate in rates.items():
                yield system, name, rate, _timed(client, plan.effort, rate)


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


def _beside(plan: Plan, busy: Cell | None, rate: float | None = None) -> Record:
    """The light model's latency. Without a rate, the busy one is loaded flat out."""
    seconds = 2 * plan.effort.seconds * plan.effort.runs
    cells = [LIGHT, busy] if busy else [LIGHT]
    with daemon_for(*cells) as daemon, ExitStack() as stack:
        light, *others = (stack.enter_context(load(cell, daemon)) for cell in cells)
        for other in others:
            limit = {"rate": rate} if rate else {"events": NO_LIMIT}
            other.start("pace" if rate else "flood", seconds=seconds + 2 * HEAD_START, **limit)

        light.pace(HEAD_START, LIGHT_RATE)
        found = light.pace(seconds, LIGHT_RATE)
        for other in others:
            done = other.finish()
            rate = rate or done["events"] / done["seconds"]
        check(daemon)
    return {"its events/s": rate, "light p50 us": found.p50, "light p99 us": found.p99}


def _together(plan: Plan, cells: list[Cell], rate: float) -> float:
    """The total rate of clients that start at once, and send the same number of events each."""
    blocks = max(1, round(rate * plan.effort.seconds * plan.effort.runs / cells[0].block))
    events = blocks * cells[0].block
    with daemon_for(*cells) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(load(cell, daemon)) for cell in cells]
        for client in clients:
            client.run(cells[0].block)
        for client in clients:
            client.start("flood", events=events, seconds=NO_LIMIT)
        seconds: float = max(client.finish()["seconds"] for client in clients)
        check(daemon)
    return len(cells) * events / seconds


def isolation(plan: Plan) -> Findings:
    """A light model's latency while another is busy, and the rate of two heavy models at once.

    The light one is lda at 32x10, which gets 2,000 single events a second on the feed.
    """
    trained = Cell(operation="learn", interface="acknowledged")
    heavy = [replace(trained, shape=shape) for shape in plan.shapes([LARGEST])]
    auto = Cell(kind="auto")

    yield {"busy": "nothing"} | _beside(plan, None)
    for cell in heavy:
        yield {"busy": f"lda {cell.shape}, acknowledged, flat out"} | _beside(plan, cell)
    rate = SHARE * measure(auto, plan.effort).rate
    yield {"busy": f"auto {auto.shape}, feed, {SHARE:.0%} of its rate"} | _beside(plan, auto, rate)

    for cell in [*heavy, replace(trained, kind="auto")]:
        rate = measure(cell, plan.effort).rate
        one, two = (
            _together(plan, cells, rate)
            for cells in ([cell], [cell, replace(cell, prefix="other")])
        )
        name = f"{cell.kind} {cell.shape}, acknowledged, flat out"
        yield {"busy": name, "one model/s": one, "two models/s": two, "ratio": two / one}
