"""Overload from every side: no abort, bounded memory, and control still answers.

EFDA_FLOOD_SECONDS sets the length of each flood.
"""

import contextlib
import functools
import os
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zmq

from efda.v1 import control_pb2
from support import raw
from support.daemon import ON_LOOPBACK
from support.data import blobs
from support.waiting import wait_until

SECONDS = float(os.environ.get("EFDA_FLOOD_SECONDS", 3))
MEBIBYTE = 2**20

HEARTBEATS = {"heartbeat_ivl": 1, "heartbeat_timeout": 3_600_000}
ONE_ROW = raw.events([[1]], ["a"], model="tiny")
SMALL = {
    "feed": ONE_ROW.SerializeToString(),
    "control": control_pb2.Request(learn={"events": ONE_ROW}).SerializeToString(),
}
SLOW_BLOCK = raw.events(*blobs(150, features=100, classes=5), model="slow")


def create_models(daemon):
    daemon.efda("create", "tiny", "--kind", "lda")
    daemon.efda("create", "slow", "--kind", "lda", "--set", "refresh=always")


def overfill_and_leave(sockets, name, endpoint, control):
    """While the daemon is busy, a client fills its queue with heartbeats among the messages."""
    socket = sockets.open(
        zmq.XPUB if name == "feed" else zmq.DEALER, endpoint, sndhwm=0, **HEARTBEATS
    )
    if name == "control":
        raw.Control(socket).send(status={})
    socket.recv()  # The subscription or the reply: it is connected.

    control.send(learn={"events": SLOW_BLOCK})
    for _ in range(30):
        for _ in range(50):
            socket.send(SMALL[name])
        time.sleep(0.001)
    socket.close()
    assert control.receive().HasField("outcome")


@pytest.mark.parametrize("name", ["feed", "control"])
def test_clients_with_heartbeats_that_leave_a_full_queue(daemon, sockets, name):
    create_models(daemon)
    control, endpoint = sockets.control(daemon), daemon.status()[name]
    for _ in range(10):
        overfill_and_leave(sockets, name, endpoint, control)


def test_more_clients_than_the_soft_limit_on_descriptors(make_daemon, sockets):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))
    try:
        daemon = make_daemon()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    endpoint = daemon.status()["control"]
    for _ in range(100):
        assert raw.Control(sockets.open(zmq.DEALER, endpoint)).call(status={}).HasField("status")


def pusher(socket, message):
    def push():
        try:
            socket.send(message, zmq.DONTWAIT)
        except zmq.Again:
            time.sleep(0.001)

    return push


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def make_loads(daemon, sockets):
    """Functions to be called again and again, each on a thread of its own."""
    status = daemon.status()
    block = raw.events(*blobs(256, features=32, classes=10), ids=range(256)).SerializeToString()
    show = control_pb2.Request(show={}).SerializeToString()

    loads = []
    for options in ({}, HEARTBEATS):
        sockets.subscriber(daemon, rcvhwm=1, **options)
        loads.append(pusher(sockets.feed(daemon, sndhwm=100, **options).socket, block))
    for options, request in (({}, show), (HEARTBEATS, SMALL["control"])):
        loads.append(pusher(sockets.control(daemon, rcvhwm=1, **options).socket, request))

    # Each peer has a queue, even once it has left, so memory is flat only for so many at a time.
    most_descriptors = descriptors(daemon) + 10

    def visit(name, control):
        wait_until(lambda: descriptors(daemon) < most_descriptors)
        overfill_and_leave(sockets, name, status[name], control)

    loads += [functools.partial(visit, name, sockets.control(daemon)) for name in SMALL]
    return loads


def repeat(load, is_over):
    while not is_over.is_set():
        load()


@pytest.mark.parametrize("options", [[], ON_LOOPBACK], ids=["ipc", "tcp"])
def test_a_flood(make_daemon, sockets, options):
    daemon = make_daemon(*options)
    create_models(daemon)
    control, loads = sockets.control(daemon), make_loads(daemon, sockets)

    is_over = threading.Event()
    memory, delays = [], []
    with ThreadPoolExecutor(len(loads)) as pool, contextlib.ExitStack() as stack:
        stack.callback(is_over.set)
        running = [pool.submit(repeat, load, is_over) for load in loads]

        end = time.monotonic() + SECONDS
        while (asked := time.monotonic()) < end or len(memory) < 2:
            assert control.call(status={}).HasField("status")
            delays.append(time.monotonic() - asked)
            memory.append(daemon.resident_bytes() / MEBIBYTE)
            time.sleep(0.05)
    for future in running:
        future.result()

    counters = daemon.counters()
    assert counters["learned"] > 0 and counters["refused"] == {}
    early, late = (max(half) for half in np.array_split(memory, 2))
    print(
        f"\n{counters['learned']} events learned; peak memory {early:.0f} MiB, then {late:.0f} MiB;"
        f" control answered in {np.median(delays):.3f} s, at worst {max(delays):.3f} s"
    )

    # Sanitizers hold on to freed memory, and the queues take some seconds to fill.
    if "san.so" not in Path(f"/proc/{daemon.process.pid}/maps").read_text():
        assert late < (1.1 * early + 16 if SECONDS >= 30 else 512)
