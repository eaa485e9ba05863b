"""The daemon at its stated sizes: 50 million pending events, and 20,000 default models in 1 GiB.

Both send acknowledged requests from Python, and need about 12 GB of disk. With --quick they are a
tenth of the size.
"""

import subprocess
import time
from collections.abc import Iterable
from contextlib import closing

import numpy as np
import zmq
from numpy.typing import NDArray
from report import Target
from servers import Daemon, efdad, new_path

from efda.v1.control_pb2 import Reply, Request
from efda.v1.events_pb2 import Events
from sections.plan import Findings, Plan

FEATURES = 32
CLASSES = 10
BLOCK = 4000
GIB = 2**30 / 1e6  # In MB.


def _events(
    model: str,
    ids: NDArray[np.int64],
    numbers: NDArray[np.float32] | None = None,
    labels: NDArray[np.int64] | None = None,
) -> Events:
    """Ids are ten digits. They are encoded here, since a loop over them would take longest."""
    fields = np.empty((len(ids), 12), np.uint8)
    fields[:, :2] = (0x12, 10)
    fields[:, 2:] = ord("0") + ids[:, None] // 10 ** np.arange(10) % 10

    events = Events(model=model, rows=len(ids))
    events.ids.MergeFromString(fields.tobytes())
    if numbers is not None:
        events.numbers.float32 = numbers.tobytes()
    if labels is not None:
        events.labels.values.extend(b"%d" % k for k in range(CLASSES))
        events.labels.codes.extend(labels.tolist())
    return events


def _learn(daemon: Daemon, messages: Iterable[Events], window: int) -> int:
    """Sends them with so many under way. Returns the number of labels that were learned."""

    def learned() -> int:
        reply = Reply.FromString(socket.recv())
        assert reply.HasField("outcome") and not reply.outcome.refusals, reply
        return reply.outcome.learned

    total = under_way = 0
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    with closing(socket):
        socket.connect(daemon.control)
        for events in messages:
            socket.send(Request(learn={"events": events}).SerializeToString())
            if under_way < window:
                under_way += 1
            else:
                total += learned()
        return total + sum(learned() for _ in range(under_way))


def _rows(count: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    random = np.random.default_rng(0)
    labels = np.arange(count) % CLASSES
    means = random.normal(size=(CLASSES, FEATURES)) / 2
    return (means[labels] + random.normal(size=(count, FEATURES))).astype(np.float32), labels


def pending(plan: Plan) -> Findings:
    """Many pending events: the memory, a restart after SIGKILL, and labels in random order."""
    count = 5_000_000 if plan.quick else 50_000_000
    numbers, labels = _rows(BLOCK)
    block = np.arange(BLOCK)
    with efdad() as daemon:
        daemon.client.create("m", kind=plan.axes.get("kind", ["auto"])[0])
        _learn(
            daemon, (_events("m", count + BLOCK * i + block, numbers, labels) for i in range(25)), 8
        )

        start = time.perf_counter()
        _learn(
            daemon, (_events("m", first + block, numbers) for first in range(0, count, BLOCK)), 12
        )
        rate, peak = count / (time.perf_counter() - start), daemon.peak_megabytes()

        daemon.kill()
        start = time.perf_counter()
        daemon.start()
        daemon.client.model("m").predict(numbers[:1])
        restart = time.perf_counter() - start
        assert int(daemon.client.status()["resources"]["pending"]) == count

        late = np.random.default_rng(1).choice(count, count // 50, replace=False).reshape(-1, BLOCK)
        start = time.perf_counter()
        learned = _learn(daemon, (_events("m", ids, labels=ids % CLASSES) for ids in late), 12)
        labels_rate = late.size / (time.perf_counter() - start)
        assert learned == late.size
        peak = max(peak, daemon.peak_megabytes())

        yield {
            "pending": count,
            "events/s": rate,
            "peak MB": peak,
            "stored MB": daemon.stored_megabytes(),
            "restart s": restart,
            "labels/s": labels_rate,
        }
    yield Target("peak memory in GiB, pending events", peak / GIB, "<=", 2)
    yield Target("restart in s, pending events", restart, "<=", 15)
    yield Target("late labels in random order, a second", labels_rate, ">=", 100_000)


def _flood(daemon: Daemon, seconds: float) -> None:
    """Two plain PUB sockets send one model 5 MiB at a time."""
    numbers, labels = _rows(36_000)
    message = _events("customer-flooded", np.arange(len(labels)), numbers, labels)
    message.ClearField("ids")
    frame = zmq.Frame(message.SerializeToString())

    sockets: list[zmq.Socket[bytes]] = [zmq.Context.instance().socket(zmq.PUB) for _ in range(2)]
    for socket in sockets:
        socket.connect(daemon.client.status()["feed"])
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for socket in sockets:
            socket.send(frame, copy=False)
        time.sleep(0.002)
    for socket in sockets:
        socket.close(linger=0)


def customers(plan: Plan) -> Findings:
    """Many default models under --memory 1GiB: traffic, floods, a backup and a restore."""
    count, rows = 2_000 if plan.quick else 20_000, 16
    numbers, labels = _rows(rows)
    names = [f"customer-{i}" for i in range(count)]
    config, backup = new_path(".toml"), str(new_path(".efda"))
    config.write_text('[models."customer-*"]\n')

    seconds = {}
    with efdad("--memory=1GiB", f"--config={config}") as daemon:
        for step, first in (("first use", 0), ("second use", rows)):
            start = time.perf_counter()
            _learn(
                daemon,
                (_events(name, first + np.arange(rows), numbers, labels) for name in names),
                64,
            )
            seconds[step] = time.perf_counter() - start

        _flood(daemon, 3)
        for step, *options in (("backup", backup), ("import", backup, "--replace")):
            start = time.perf_counter()
            subprocess.run(daemon.command(step, *options), check=True, capture_output=True)
            seconds[step] = time.perf_counter() - start
        peak, stored = daemon.peak_megabytes(), daemon.stored_megabytes()

        daemon.kill()
        start = time.perf_counter()
        daemon.start()
        seconds["restart"] = time.perf_counter() - start
        kept = _learn(
            daemon,
            (_events(name, np.arange(2 * rows), labels=np.tile(labels, 2)) for name in names[::97]),
            64,
        )
        assert kept == 0, "these labels should all be duplicates"
        assert daemon.client.status()["counters"]["waiting"] == 0

    yield {"models": count, "peak MB": peak, "stored MB": stored} | {
        f"{step} s": taken for step, taken in seconds.items()
    }
    yield Target("peak memory in GiB, many models", peak / GIB, "<=", 1.1)
