"""Drives efda_load, the C++ client. load/timing.h describes its orders."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from cell import ON_MODELS, Cell, Failure
from servers import BUILD, Daemon
from workload import Array, workload_of

from ways.way import Way

NO_LIMIT = 10**9  # Of events or seconds.


class Latency(NamedTuple):
    p50: float  # Microseconds.
    p99: float


class Load(Way):
    """An order is carried out between `start` and `finish`, so several loads can work at once."""

    def __init__(self, process: subprocess.Popen[str], daemon: Daemon | None) -> None:
        self._process = process
        self.daemon = daemon

    def start(self, verb: str, **arguments: float) -> None:
        print(json.dumps({"do": verb} | arguments), file=self._process.stdin, flush=True)

    def finish(self) -> Any:
        assert self._process.stdout
        reply = json.loads(self._process.stdout.readline() or '{"error": "efda_load has died"}')
        if isinstance(reply, dict) and "error" in reply:
            raise Failure(reply["error"])
        return reply

    def run(self, events: int) -> float:
        self.start("flood", events=events, seconds=NO_LIMIT)
        return float(self.finish()["seconds"])

    def take_turns(self, seconds: float, pause: float = 0) -> Latency:
        self.start("turns", seconds=seconds, pause=pause)
        return self._latency()

    def pace(self, seconds: float, rate: float) -> Latency:
        self.start("pace", seconds=seconds, rate=rate)
        return self._latency()

    def likelihoods(self) -> Array:
        self.start("likelihoods")
        return np.array(self.finish(), float)

    def _latency(self) -> Latency:
        reply = self.finish()
        return Latency(1e6 * reply["p50"], 1e6 * reply["p99"])


@contextmanager
def load(cell: Cell, daemon: Daemon | None = None, **setup: object) -> Iterator[Load]:
    """`setup` has further fields of load/setup.h."""
    rows = workload_of(cell)
    fields = {
        "operation": cell.operation,
        "models": cell.names,
        "block": 1 if cell.operation in ON_MODELS else cell.block,
        "endpoint": daemon.control if daemon else "",
        "values": rows.values_file,
        "labels": rows.labels_file,
        **cell.shape._asdict(),
        **setup,
    }
    command = [str(BUILD / "tests" / "efda_load"), cell.interface, json.dumps(fields, default=str)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            client = Load(process, daemon)
            client.finish()  # Once it is ready.
            yield client
        finally:
            process.kill()
