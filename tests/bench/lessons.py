"""The models that cells start from. Each is taught once, from empty, and kept as a backup."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from cell import EXPLANATION_OUTPUTS, Cell, Failure
from servers import Daemon, efdad
from ways.load import load
from workload import Array, declarations_of, write

PATIENCE = 20  # Seconds. A model that is too slow for its lesson is taught less.
PIECE = 16_384  # Events between two looks at the clock.
SHARD_EVENTS = 4096


@dataclass
class Lesson:
    backup: Path
    events: int
    seconds: float
    likelihoods: Array


def check(daemon: Daemon, learned: int | None = None) -> None:
    """A rate counts only if all of the work was done."""
    if refusals := daemon.client.refusals(1):
        raise Failure(refusals[0]["message"])
    counters = daemon.client.status()["counters"]
    if counters["missed"] or learned not in (None, counters["learned"]):
        raise Failure(f"not every event was learned: {counters}")


def _create(daemon: Daemon, cell: Cell) -> None:
    for name in cell.names:
        daemon.client.create(name, cell.kind, declarations_of(cell))


@cache
def _teach(cell: Cell) -> Lesson:
    block = min(1024, max(cell.taught // cell.models, 1))
    wanted = cell.taught // block * block
    events, seconds = 0, 0.0
    with efdad() as daemon:
        _create(daemon, cell)
        with load(replace(cell, block=block, taught=0), daemon) as teacher:
            while events < wanted and seconds < PATIENCE:
                piece = min(PIECE // block * block, wanted - events)
                seconds += teacher.run(piece)
                events += piece
                check(daemon, events)
            return Lesson(write(daemon.client.backup()), events, seconds, teacher.likelihoods())


def lesson_of(cell: Cell) -> Lesson:
    """The operation `both` on the feed."""
    return _teach(replace(cell, operation="both", interface="feed", block=1024))


def shard_of(cell: Cell) -> Path:
    """A model to merge into the cell's."""
    return lesson_of(replace(cell, models=1, taught=SHARD_EVENTS, prefix="shard")).backup


@contextmanager
def daemon_for(*cells: Cell) -> Iterator[Daemon]:
    """A new daemon with the models of these cells."""
    backups = [lesson_of(cell).backup for cell in cells]
    with efdad() as daemon:
        for backup in backups:
            daemon.client.restore(backup)
        yield daemon


def publish_explanations(daemon: Daemon, cell: Cell) -> None:
    """Events cannot ask for them, as a query can."""
    for name in cell.names:
        daemon.client.model(name).set(outputs=EXPLANATION_OUTPUTS)
