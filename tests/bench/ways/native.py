"""The interfaces that efda_load drives: the C++ client, the engine and Vowpal Wabbit's daemon."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from cell import Cell
from lessons import daemon_for, lesson_of, publish_explanations, shard_of
from servers import Daemon, wabbit
from workload import workload_of, write

from ways.load import Load, load
from ways.way import Way


class Restart(Way):
    """The time includes starting the process, and connecting to it."""

    daemon: Daemon

    def __init__(self, cell: Cell, daemon: Daemon) -> None:
        self.daemon = daemon
        self._cell = cell

    def run(self, events: int) -> float:
        self.daemon.kill()
        start = time.perf_counter()
        self.daemon.start()
        for name in self._cell.names[:events]:
            self.daemon.client.model(name).posteriors(np.ones((1, self._cell.shape.features)))
        return time.perf_counter() - start


def _shard(cell: Cell) -> Path | str:
    return shard_of(cell) if cell.operation == "merge" else ""


@contextmanager
def feed(cell: Cell) -> Iterator[Load]:
    with daemon_for(cell) as daemon:
        if cell.operation == "explain":
            publish_explanations(daemon, cell)
        with load(cell, daemon) as client:
            yield client


@contextmanager
def acknowledged(cell: Cell) -> Iterator[Way]:
    with daemon_for(cell) as daemon:
        if cell.operation == "restart":
            with load(replace(cell, operation="learn", block=16), daemon) as client:
                client.run(16 * cell.models)  # So that there are batches to apply again.
            yield Restart(cell, daemon)
        else:
            with load(cell, daemon, shard=_shard(cell)) as client:
                yield client


@contextmanager
def engine(cell: Cell) -> Iterator[Load]:
    with load(cell, backup=lesson_of(cell).backup, shard=_shard(cell)) as client:
        yield client


@contextmanager
def wabbit_daemon(cell: Cell) -> Iterator[Load]:
    text = write("".join(workload_of(cell).wabbit_lines).encode())
    with wabbit(cell.shape) as port, load(cell, endpoint=str(port), values=text) as client:
        yield client
    text.unlink()
