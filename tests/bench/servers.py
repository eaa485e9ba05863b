"""Starts the servers that are measured, and the program that measures them."""

import json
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
EFDA = BUILD / "bin" / "efda"
LOAD = BUILD / "tests" / "efda_load"

Result = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    features: int
    classes: int

    def __str__(self) -> str:
        return f"{self.features} x {self.classes}"

    def options(self) -> list[str]:
        return ["--features", str(self.features), "--classes", str(self.classes)]

    def wabbit(self) -> list[str]:
        """Plain SGD with the smallest table that holds the weights: its fastest configuration."""
        bits = self.features.bit_length() + (self.classes - 1).bit_length() + 1
        output = ["--oaa", str(self.classes), "--probabilities"]
        return [
            *(sys.executable, "-m", "vowpalwabbit", "--quiet", "--loss_function", "logistic"),
            *("--sgd", "-l", "0.05", "-b", str(bits)),
            *(["--link", "logistic"] if self.classes == 2 else output),
        ]


def load(task: str, shape: Shape, **options: object) -> Result:
    arguments = [f"--{name}={value}" for name, value in options.items()]
    result: Result = json.loads(subprocess.check_output([LOAD, task, *shape.options(), *arguments]))
    return result


def scratch() -> tempfile.TemporaryDirectory[str]:
    """Beside the build, because /tmp may be in memory, where a sync costs nothing."""
    return tempfile.TemporaryDirectory(dir=BUILD)


class Daemon:
    """efdad with its default settings, on loopback TCP."""

    def __init__(self, state_dir: str, *options: str) -> None:
        sockets = [f"--{name}=tcp://127.0.0.1:*" for name in ("feed", "posteriors", "control")]
        options = ("--log-level=error", *sockets, *options)
        self.state_dir = state_dir
        self.process = subprocess.Popen(
            [BUILD / "bin" / "efdad", "--state-dir", state_dir, *options]
        )
        status = subprocess.check_output(self.command("status", "--wait=30", "--json"))
        self.status: Result = json.loads(status)

    def command(self, *arguments: str) -> list[str]:
        return [str(EFDA), *arguments, "--state-dir", self.state_dir]

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def efdad(*options: str) -> Iterator[Daemon]:
    with scratch() as state_dir:
        daemon = Daemon(state_dir, *options)
        try:
            yield daemon
        finally:
            daemon.kill()


@contextmanager
def wabbit(shape: Shape) -> Iterator[int]:
    """Vowpal Wabbit's daemon, and its port."""
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        sys.exit("Vowpal Wabbit listens on every interface: run this through scripts/bench")

    with scratch() as folder:
        port_file = Path(folder) / "port"
        serve = ["--daemon", "--foreground", "--num_children", "1", "--passes", "1"]
        process = subprocess.Popen(
            [*shape.wabbit(), *serve, "--port", "0", "--port_file", str(port_file)],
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
