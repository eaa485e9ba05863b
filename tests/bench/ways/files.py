"""Whole processes on files of text. Posteriors are written as text too, and thrown away.

For the log loss, the same command runs once more on the first rows, untimed.
"""

import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from cell import Cell, Failure
from lessons import daemon_for, shard_of
from servers import EFDA, WABBIT, Daemon, new_path, wabbit_learner, wabbit_posteriors
from workload import Array, declarations_of, workload_of, write

from ways.python import FIRST_ID
from ways.way import Way

SCORED_ROWS = 2048


def time_of(command: list[str], output: Path | None = None) -> float:
    with (output or Path("/dev/null")).open("w") as file:
        start = time.perf_counter()
        process = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise Failure(process.stderr.partition("\n")[0])
    return seconds


@contextmanager
def text_file(lines: Iterable[str], suffix: str = "") -> Iterator[str]:
    path = write("".join(lines).encode(), suffix)
    yield str(path)
    path.unlink()


class Commands(Way):
    """`both` is `efda evaluate`, which has no daemon. `late` is `efda learn`, then `efda label`."""

    daemon: Daemon

    def __init__(self, cell: Cell, daemon: Daemon) -> None:
        self.daemon = daemon
        self._cell = cell
        self._rows = workload_of(cell)
        self._sent = 0

    def run(self, events: int) -> float:
        operation = self._cell.operation
        if operation == "merge":
            return time_of(self._on_model("merge", str(shard_of(self._cell))))

        with self._csv(events) as file:
            seconds = time_of(self._command(file))
        if operation == "late":
            with self._csv(events, "id", "label") as file:
                seconds += time_of(self._on_model("label", file))
        self._sent += events
        return seconds

    def likelihoods(self) -> Array:
        if self._cell.operation not in ("predict", "explain", "both"):
            return super().likelihoods()

        output = new_path()
        with self._csv(min(SCORED_ROWS, self._sent)) as file:
            if self._cell.operation == "both":
                time_of([*self._command(file), "--predictions", str(output)])
            else:
                time_of(self._command(file), output)
        answers = zip(output.read_text().splitlines(), self._rows.y, strict=False)
        return np.array([json.loads(line)["posterior"].get(str(y), np.nan) for line, y in answers])

    def _command(self, file: str) -> list[str]:
        features = [f"--feature={x}={family}" for x, family in declarations_of(self._cell).items()]
        return {
            "both": [EFDA, "evaluate", file, "--kind", self._cell.kind, *features],
            "predict": self._on_model("predict", file, "--json"),
            "explain": self._on_model("predict", file, "--json", "--explain"),
        }.get(self._cell.operation, self._on_model("learn", file))

    def _on_model(self, *arguments: str) -> list[str]:
        return self.daemon.command(*arguments, "--model", self._cell.names[0])

    @contextmanager
    def _csv(self, events: int, *names: str) -> Iterator[str]:
        """By default, with the columns that the operation starts with."""
        values = self._rows.csv_values
        features = ",".join(f"x{j}" for j in range(self._cell.shape.features))
        columns: dict[str, Iterator[str]] = {
            features: itertools.cycle(values),
            "label": itertools.cycle(map(str, self._rows.y[: len(values)])),
            "id": map(str, itertools.count(FIRST_ID + self._sent)),
        }
        has_ids = self._cell.operation in ("pending", "late")
        names = names or (features, "id" if has_ids else "label")

        rows = itertools.islice(zip(*(columns[name] for name in names), strict=True), events)
        with text_file((",".join(row) + "\n" for row in [names, *rows]), ".csv") as file:
            yield file


@cache
def _interpreter_seconds() -> float:
    """Vowpal Wabbit comes as a Python package, but need not pay for that."""
    return min(time_of([sys.executable, "-c", "import vowpalwabbit"]) for _ in range(3))


class WabbitCommands(Way):
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._model = str(new_path())
        self._learn = [*wabbit_learner(cell.shape), "-f", self._model]
        if cell.operation == "predict":
            lesson = workload_of(replace(cell, taught=0)).wabbit_lines[: cell.taught]
            with text_file(lesson) as file:
                time_of([*WABBIT, *self._learn, "-d", file])

    def run(self, events: int) -> float:
        output = ["-p", "/dev/stdout"] if self._cell.operation == "predict" else []
        return max(self._time(events, *output) - _interpreter_seconds(), 1e-3)

    def likelihoods(self) -> Array:
        if self._cell.operation == "learn":
            return super().likelihoods()

        output = new_path()
        self._time(SCORED_ROWS, "-p", str(output))
        answers = zip(output.read_text().splitlines(), workload_of(self._cell).y, strict=False)
        if self._cell.shape.classes == 2:
            return np.array([abs(2 - y - float(line)) for line, y in answers])
        return np.array([float(line.split()[y - 1].partition(":")[2]) for line, y in answers])

    def _time(self, events: int, *output: str) -> float:
        posteriors = wabbit_posteriors(self._cell.shape)
        options = {
            "learn": self._learn,
            "both": [*self._learn, *posteriors],
            "predict": ["-t", "-i", self._model, "--loss_function", "logistic", *posteriors],
        }[self._cell.operation]
        lines = itertools.cycle(workload_of(self._cell).wabbit_lines)
        with text_file(itertools.islice(lines, events)) as file:
            return time_of([*WABBIT, *options, "-d", file, *output])


@contextmanager
def commands(cell: Cell) -> Iterator[Way]:
    with daemon_for(cell) as daemon:
        yield Commands(cell, daemon)


@contextmanager
def wabbit_commands(cell: Cell) -> Iterator[Way]:
    yield WabbitCommands(cell)
