"""How a cell is measured, for efda and its peers alike.

A cell has a process of its own, with default settings and storage, on loopback TCP. Its models have
learned `taught` events. It then gets 65,536 other float32 rows, over and over. Runs grow from one
block until they last long enough, and the rate is the median of those that do. A run ends when its
last event is answered, and counts only if no event was refused or lost. Where a run's size is
fixed, as for files, merges and restarts, each run has a new process. Log loss is over the rows as
they were first scored, before they were learned.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from cell import LEARNING, ON_MODELS, Cell
from lessons import check
from ways.catalogue import INTERFACES, as_run
from ways.way import Way
from workload import Array


@dataclass(frozen=True)
class Effort:
    seconds: float  # Of a run.
    runs: int

    def times(self, factor: float) -> Self:
        return replace(self, seconds=self.seconds * factor)


@dataclass
class Result:
    rate: float
    likelihoods: Array
    megabytes: float | None  # The daemon's peak.


def median_rate(way: Way, block: int, effort: Effort) -> tuple[float, int]:
    """And how many events that took."""
    way.run(block)  # Connections and buffers are made on first use.
    rates: list[float] = []
    blocks, events = 1, block
    while len(rates) < effort.runs:
        seconds = way.run(blocks * block)
        events += blocks * block
        if seconds >= 0.7 * effort.seconds:
            rates.append(blocks * block / seconds)
        blocks = max(1, round(blocks * min(effort.seconds / seconds, 16)))
    return sorted(rates)[(len(rates) - 1) // 2], events


def _result(cell: Cell, way: Way, rate: float, events: int) -> Result:
    daemon = None if (cell.interface, cell.operation) == ("files", "both") else way.daemon
    if daemon:
        check(daemon, events if cell.operation in LEARNING else 0)
    return Result(rate, way.likelihoods(), daemon.peak_megabytes() if daemon else None)


def _run_once(cell: Cell, events: int) -> Result:
    with INTERFACES[cell.interface].open(cell) as way:
        return _result(cell, way, events / way.run(events), events)


@cache
def measure(cell: Cell, effort: Effort, events: int | None = None) -> Result:
    """`events` fixes the size of a run."""
    cell = as_run(cell)
    if cell.operation in ON_MODELS:
        events = cell.models
    if events:
        runs = sorted((_run_once(cell, events) for _ in range(effort.runs)), key=lambda r: r.rate)
        return runs[(len(runs) - 1) // 2]

    with INTERFACES[cell.interface].open(cell) as way:
        return _result(cell, way, *median_rate(way, cell.block, effort))
