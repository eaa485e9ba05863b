"""Starts and stops the servers that are measured."""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cell import Shape

import efda

BUILD = Path(__file__).resolve().parents[2] / "build"
EFDA = str(BUILD / "bin" / "efda")
WABBIT = [sys.executable, "-m", "vowpalwabbit", "--quiet"]

_numbers = itertools.count()


def scratch() -> tempfile.TemporaryDirectory[str]:
    """Beside the build, because /tmp may be in memory, where a sync costs nothing."""
    return tempfile.TemporaryDirectory(dir=BUILD)


_lasting_scratch = cache(scratch)


def new_path(suffix: str = "") -> Path:
    """For a file that may last until this process ends."""
    return Path(_lasting_scratch().name) / f"{next(_numbers)}{suffix}"


class Daemon:
    """efdad with its default settings, on loopback TCP."""

    def __init__(self, state_dir: str, *options: str) -> None:
        sockets = [f"--{name}=tcp://127.0.0.1:*" for name in ("feed", "posteriors", "control")]
        self.state_dir = state_dir
        self._options = ["--state-dir", state_dir, "--log-level=error", *sockets, *options]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen([BUILD / "bin" / "efdad", *self._options])
        try:
            self.client = efda.Client(self.state_dir, connect_timeout=60)
            self.control: str = self.client.status()["control"]
        except BaseException:
            self.process.kill()
            raise

    def kill(self) -> None:
        self.client.close()
        self.process.kill()
        self.process.wait()

    def command(self, *arguments: str) -> list[str]:
        return [EFDA, *arguments, "--state-dir", self.state_dir]

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def stored_megabytes(self) -> float:
        return sum(file.stat().st_size for file in Path(self.state_dir).rglob("*")) / 1e6


@contextmanager
def efdad(*options: str) -> Iterator[Daemon]:
    with scratch() as state_dir:
        daemon = Daemon(state_dir, *options)
        try:
            yield daemon
        finally:
            daemon.kill()


def wabbit_learner(shape: Shape) -> list[str]:
    """Plain SGD with the smallest table that holds the weights: its fastest configuration."""
    bits = shape.features.bit_length() + (shape.classes - 1).bit_length() + 1
    classes = ["--link", "logistic"] if shape.classes == 2 else ["--oaa", str(shape.classes)]
    return ["--loss_function", "logistic", "--sgd", "-l", "0.05", "-b", str(bits), *classes]


def wabbit_posteriors(shape: Shape) -> list[str]:
    return [] if shape.classes == 2 else ["--probabilities"]


@contextmanager
def wabbit(shape: Shape) -> Iterator[int]:
    """Vowpal Wabbit's daemon, and its port."""
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        sys.exit("Vowpal Wabbit listens on every interface: run this through scripts/bench")

    port_file = new_path()
    serve = ["--daemon", "--foreground", "--num_children", "1", "--passes", "1", "--port", "0"]
    learner = [*wabbit_learner(shape), *wabbit_posteriors(shape)]
    process = subprocess.Popen(
        [*WABBIT, *learner, *serve, "--port_file", str(port_file)],
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not (port_file.exists() and port_file.read_text()):
            if process.poll() is not None:
                sys.exit("Vowpal Wabbit did not start")
            time.sleep(0.02)
        yield int(port_file.read_text())
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # It forks.
        process.wait()
