"""Whether models hold each other up.

The light model is lda at 32x10. It gets 2,000 single events a second on the feed, in an open loop.
"""

from contextlib import ExitStack
from dataclasses import replace

from cell import LARGEST, Cell
from lessons import check, daemon_for, lesson_of
from method import measure
from report import Record
from servers import efdad
from ways.load import NO_LIMIT, load

from sections.latency import HEAD_START, SHARE
from sections.plan import Findings, Plan

LIGHT = Cell(block=1, prefix="light")
LIGHT_RATE = 2000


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


def _total_rate(plan: Plan, cell: Cell, copies: int) -> float:
    """Each copy of the model has a client. They start at once, and send the same events."""
    lesson = lesson_of(cell)
    seconds = 2 * plan.effort.seconds * plan.effort.runs
    events = max(1, round(lesson.events / lesson.seconds * seconds / cell.block)) * cell.block

    with efdad() as daemon, ExitStack() as stack:
        clients = []
        for number in range(copies):
            copy = replace(cell, prefix=f"copy{number}-")
            daemon.client.load(lesson.backup, copy.names[0])
            clients.append(stack.enter_context(load(copy, daemon)))
            clients[-1].run(cell.block)

        for client in clients:
            client.start("flood", events=events, seconds=NO_LIMIT)
        longest: float = max(client.finish()["seconds"] for client in clients)
        check(daemon)
    return copies * events / longest


def isolation(plan: Plan) -> Findings:
    """A light model's latency while another is busy, and the rate of two heavy models at once."""
    trained = Cell(operation="learn", interface="acknowledged")
    heavy = [replace(trained, shape=shape) for shape in plan.shapes([LARGEST])]
    auto = Cell(kind="auto")

    yield {"busy": "nothing"} | _beside(plan, None)
    for cell in heavy:
        yield {"busy": f"lda {cell.shape}, acknowledged, flat out"} | _beside(plan, cell)
    rate = SHARE * measure(auto, plan.effort).rate
    yield {"busy": f"auto {auto.shape}, feed, {SHARE:.0%} of its rate"} | _beside(plan, auto, rate)

    for cell in [*heavy, replace(trained, kind="auto")]:
        one, two = (_total_rate(plan, cell, copies) for copies in (1, 2))
        name = f"{cell.kind} {cell.shape}, acknowledged, flat out"
        yield {"busy": name, "one model/s": one, "two models/s": two, "ratio": two / one}
