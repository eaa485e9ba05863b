"""The benchmark's sections on Kafka. docs/speed.md has the method."""

import os
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from cell import USUAL, Cell, Shape
from report import Record
from servers import BUILD, Daemon, efdad, scratch
from ways import native
from ways.load import Load, load

from sections.plan import Findings, Plan

COSTLY = Shape(32, 50)  # For qda.
TRICKLE = 0.05  # Seconds between the records of a partition.


def threads_of(pid: int) -> list[Path]:
    return list(Path(f"/proc/{pid}/task").iterdir())


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("Kafka or a daemon is stuck")
        time.sleep(0.1)


class Broker:
    def __init__(self, folder: str) -> None:
        any_port = ("127.0.0.1", 0)
        with socket.create_server(any_port) as one, socket.create_server(any_port) as other:
            port, controller = (str(held.getsockname()[1]) for held in (one, other))
        options = ["--dir", folder, "--port", port, "--controller-port", controller]
        self.process = subprocess.Popen(
            [BUILD.parent / "scripts/kafka-broker", *options], stderr=subprocess.DEVNULL
        )
        self.address = f"127.0.0.1:{port}"
        self.groups = 0


@contextmanager
def kafka_broker() -> Iterator[Broker]:
    with scratch() as folder:
        broker = Broker(folder)
        try:
            with ExitStack() as stack:  # Java is slow until it has compiled what is used most.
                group = Group(broker, stack, "lda", 8, 1)
                group.catch_up(USUAL, 1024, 1_000_000)
                with group.writer(USUAL, 1) as writer:
                    writer.take_turns(10, TRICKLE / 8)
            yield broker
        finally:
            broker.process.kill()
            broker.process.wait()


class Group:
    """Daemons with default settings, but that they may be paused while their topic is filled."""

    def __init__(self, broker: Broker, stack: ExitStack, kind: str, partitions: int, count: int):
        broker.groups += 1
        name = f"bench{broker.groups}"
        config = Path(stack.enter_context(scratch())) / "efdad.toml"
        config.write_text(
            f'[kafka]\nbrokers = "{broker.address}"\ngroup = "{name}"\npartitions = {partitions}\n'
            f'events = "{name}.events"\nposteriors = "{name}.posteriors"\n'
            f'properties."session.timeout.ms" = 120000\n[models.default]\nkind = "{kind}"\n'
        )
        self.broker = broker
        self.endpoint = f"{broker.address}/{name}.events"
        self.daemons = [stack.enter_context(efdad(f"--config={config}")) for _ in range(count)]
        wait_until(lambda: all(self._running(d) == partitions // count for d in self.daemons))

    @staticmethod
    def _running(daemon: Daemon) -> int:
        return sum(entry["running"] for entry in daemon.client.status()["kafka"]["partitions"])

    def signal(self, number: int) -> None:
        for daemon in self.daemons:
            daemon.process.send_signal(number)

    def cpu_seconds(self) -> float:
        return sum(cpu_seconds(daemon.process.pid) for daemon in self.daemons)

    def pin(self) -> None:
        """Gives each daemon one core of its own, as if it had a machine with one."""
        for daemon, core in zip(self.daemons, sorted(os.sched_getaffinity(0)), strict=False):
            for thread in threads_of(daemon.process.pid):
                os.sched_setaffinity(int(thread.name), {core})

    def writer(self, shape: Shape, block: int) -> AbstractContextManager[Load]:
        return load(Cell(interface="topic", shape=shape, block=block), endpoint=self.endpoint)

    def catch_up(self, shape: Shape, block: int, events: int) -> dict[str, float]:
        """From a full topic until the merge has every event."""
        events -= events % block
        self.signal(signal.SIGSTOP)
        with self.writer(shape, block) as writer:
            writer.run(events)
        ours, theirs = self.cpu_seconds(), cpu_seconds(self.broker.process.pid)
        start = time.perf_counter()
        self.signal(signal.SIGCONT)

        wait_until(lambda: self.daemons[0].client.status()["models"][0]["learned"] == events)
        return {
            "events/s": events / (time.perf_counter() - start),
            "daemon ns": (self.cpu_seconds() - ours) / events * 1e9,
            "broker ns": (cpu_seconds(self.broker.process.pid) - theirs) / events * 1e9,
        }


def feed_nanoseconds(block: int, events: int) -> float:
    with native.feed(Cell(block=block, taught=0)) as client:
        assert client.daemon
        client.run(events)
        return cpu_seconds(client.daemon.process.pid) / events * 1e9


def cost(plan: Plan) -> Findings:
    """Processor time for each event, from an empty model, beside that on the ZeroMQ feed."""
    with kafka_broker() as broker:
        for block, events in ((1024, 8_000_000), (1, 1_000_000)):
            events //= 4 if plan.quick else 1
            feed = feed_nanoseconds(block, events)
            for partitions in (1, 6):
                with ExitStack() as stack:
                    result = Group(broker, stack, "lda", partitions, 1).catch_up(
                        USUAL, block, events
                    )
                ratio = result["daemon ns"] / feed
                heading: Record = {"block": block, "partitions": partitions}
                yield {**heading, **result, "ZeroMQ ns": feed, "ratio": ratio}


def scaling(plan: Plan) -> Findings:
    """One daemon and two, each on one core, where scoring takes most of the time."""
    events = 500_000 if plan.quick else 2_000_000
    with kafka_broker() as broker:
        rates = []
        for count in (1, 2):
            with ExitStack() as stack:
                group = Group(broker, stack, "qda", 2, count)
                group.pin()
                result = group.catch_up(COSTLY, 1024, events)
            rates.append(result["events/s"])
            yield {"daemons": count, **result, "speed-up": rates[-1] / rates[0]}


def merge_seconds(pid: int) -> float:
    """The processor time of the thread that adds up the shares."""
    (thread,) = (t for t in threads_of(pid) if (t / "comm").read_text() == "efda-merge\n")
    return int((thread / "schedstat").read_text().split()[0]) / 1e9


def upkeep_of(group: Group, shape: Shape, seconds: float) -> Record:
    (daemon,) = group.daemons
    group.catch_up(shape, 256, 65_536)

    def sample() -> list[float]:
        kafka = daemon.client.status()["kafka"]
        times = [group.cpu_seconds(), merge_seconds(daemon.process.pid), time.perf_counter()]
        return [*(kafka[key] for key in ("commits", "share_bytes", "state_bytes")), *times]

    partitions = len(daemon.client.status()["kafka"]["partitions"])
    with group.writer(shape, 1) as writer:
        writer.start("turns", seconds=seconds + 2, pause=TRICKLE / partitions)
        before = sample()
        wait_until(lambda: sample()[0] > before[0])

        before, delays = sample(), []
        while time.perf_counter() < before[-1] + seconds:
            time.sleep(0.5)
            delays.append(daemon.client.status()["kafka"]["merge_delay_seconds"])
        commits, shares, state, cpu, merging, elapsed = (
            b - a for a, b in zip(before, sample(), strict=True)
        )
        writer.finish()

    return {
        "shape": str(shape),
        "partitions": partitions,
        "share kB": shares / commits / 1e3,
        "state kB": state / commits / 1e3,
        "commit ms": (cpu - merging) / commits * 1e3,
        "merge ms": merging / commits * 1e3,
        "period s": elapsed * partitions / commits,
        "delay s": statistics.median(delays),
        "longest s": max(delays),
    }


def upkeep(plan: Plan) -> Findings:
    """What each commit costs, and how late it reaches the merge, under a trickle of events."""
    with kafka_broker() as broker:
        for shape, partitions in ((USUAL, 8), (Shape(256, 100), 2)):
            with ExitStack() as stack:
                group = Group(broker, stack, "lda", partitions, 1)
                yield upkeep_of(group, shape, 4 if plan.quick else 10)
