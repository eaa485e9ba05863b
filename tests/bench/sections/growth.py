"""What ten times as much of one thing costs, beside the factor that the mathematics needs.

Each size is one acknowledged run of lda, whose time an event and memory are d² + Kd for d features
and K classes. Memory is the daemon's peak, less an idle daemon's; it includes what is in transit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from cell import USUAL, Cell, Shape
from lessons import check, daemon_for
from report import Record, Target
from servers import efdad
from ways.load import load
from ways.native import Restart

from sections.plan import Findings, Plan

BASE = Cell(interface="acknowledged")
MILLION = 1024 * 1024
SLACK = 1.5  # Times swing by tens of percent, and caches favour what is small.
FLAT = 1.1


class Costs(NamedTuple):
    seconds: float
    megabytes: float
    stored_megabytes: float
    restart_seconds: float


@dataclass
class Step:
    name: str
    size: int  # The smaller.
    work: Callable[[int], tuple[Cell, int]]  # A size's cell, and its events.
    time: float  # The factors that are needed.
    memory: float


@cache
def _idle_megabytes() -> float:
    with efdad() as daemon:
        return daemon.peak_megabytes()


@cache
def _costs(cell: Cell, events: int) -> Costs:
    with daemon_for(cell) as daemon:
        with load(cell, daemon) as client:
            seconds = client.run(events)
        check(daemon, 0 if cell.operation == "pending" else events)
        sizes = daemon.peak_megabytes() - _idle_megabytes(), daemon.stored_megabytes()
        return Costs(seconds, *sizes, Restart(cell, daemon).run(cell.models))


def _of_shape(name: str, start: Shape, events: int) -> Step:
    def work(size: int) -> tuple[Cell, int]:
        return replace(BASE, shape=start._replace(**{name: size})), events

    size: int = getattr(start, name)
    small, large = (work(each)[0].shape for each in (size, 10 * size))
    factor = large.features * sum(large) / (small.features * sum(small))
    return Step(name, size, work, factor, factor)


def _steps(quick: bool) -> Iterator[Step]:
    for rows in [MILLION] if quick else [MILLION, 10 * MILLION]:
        yield Step("rows", rows, lambda size: (BASE, size), 10, 1)

    events = MILLION // (4 if quick else 1)
    yield _of_shape("features", USUAL, events)
    yield _of_shape("classes", USUAL, events)
    yield _of_shape("classes", USUAL._replace(classes=100), events)

    def with_models(count: int) -> tuple[Cell, int]:
        return replace(BASE, models=count, block=64, taught=256 * count), 256 * count

    pending = replace(BASE, operation="pending")
    yield Step("models", 10 if quick else 100, with_models, 10, 10)
    yield Step("pending ids", 100 * 1024, lambda size: (pending, size), 10, 10)


def _record(step: Step, small: Costs, large: Costs) -> Record:
    return {
        "ten times the": step.name,
        "starting at": float(step.size),
        "s": small.seconds,
        "then s": large.seconds,
        "factor": large.seconds / small.seconds,
        "needed": float(step.time),
        "MB": small.megabytes,
        "then MB": large.megabytes,
        "MB factor": large.megabytes / small.megabytes,
        "MB needed": float(step.memory),
        "then stored MB": large.stored_megabytes,
        "restart s": small.restart_seconds,
        "then restart s": large.restart_seconds,
    }


def growth(plan: Plan) -> Findings:
    """Time and memory at ten times the rows, features, classes, models and pending ids."""
    for step in _steps(plan.quick):
        small, large = (_costs(*step.work(size)) for size in (step.size, 10 * step.size))
        yield _record(step, small, large)

        excess = max(
            large.seconds / small.seconds / step.time,
            large.megabytes / small.megabytes / step.memory,
        )
        yield Target(f"growth / need, 10 x {step.size:,} {step.name}", excess, "<=", SLACK)

    millions = 10 if plan.quick else 100
    first, last = (_idle_megabytes() + _costs(BASE, n * MILLION).megabytes for n in (1, millions))
    yield Target(f"peak memory, {millions}M events / 1M", last / first, "<=", FLAT)
