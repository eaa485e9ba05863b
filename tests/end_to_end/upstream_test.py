"""Publishers that the daemon connects to."""

import contextlib

import pytest
import zmq

from support import raw
from support.data import blobs
from support.waiting import wait_until


def bind(sockets, endpoint, **options):
    socket = sockets.open(zmq.XPUB, xpub_nodrop=1, xpub_verbose=1, **options)

    def is_bound():  # The socket that was there before closes in the background.
        with contextlib.suppress(zmq.ZMQError):
            socket.bind(endpoint)
            return True

    wait_until(is_bound)
    return socket


def await_subscription(socket):
    wait_until(lambda: socket.recv() == b"\x01")


def upstream(daemon):
    return daemon.status()["upstreams"][0]


@pytest.mark.parametrize("address", ["ipc://{}/upstream", "tcp://127.0.0.1:*"], ids=["ipc", "tcp"])
def test_a_publisher_that_restarts_is_reconnected(make_daemon, sockets, folder, address):
    socket = bind(sockets, address.format(folder))
    endpoint = socket.last_endpoint.decode()
    daemon = make_daemon("--feed-connect", endpoint)

    raw.Feed(socket).send(raw.events(*blobs(10), origin=("p", 0)))
    daemon.wait_for("learned", 10)
    wait_until(lambda: upstream(daemon)["connected"])
    socket.close()
    wait_until(lambda: not upstream(daemon)["connected"])

    raw.Feed(bind(sockets, endpoint)).send(raw.events(*blobs(10), origin=("p", 0)))
    counters = daemon.wait_for("learned", 20)
    assert (counters["missed"], counters["unreadable_messages"]) == (0, 0)


def test_publishers_may_start_late_and_their_silence_shows(make_daemon, sockets, folder):
    endpoints = [f"ipc://{folder}/{name}" for name in ("quiet", "busy")]
    daemon = make_daemon(*(f"--feed-connect={endpoint}" for endpoint in endpoints))
    assert upstream(daemon) == {"endpoint": endpoints[0], "connected": False, "age_seconds": None}
    assert daemon.status()["feed_age_seconds"] is None

    quiet, busy = (raw.Feed(bind(sockets, endpoint)) for endpoint in endpoints)
    quiet.send(raw.events(*blobs(10)))
    daemon.wait_for("learned", 10)
    wait_until(lambda: upstream(daemon)["age_seconds"] > 0.2)
    busy.send(raw.events(*blobs(10)))
    daemon.wait_for("learned", 20)

    status = daemon.status()
    quiet_age, busy_age = (entry["age_seconds"] for entry in status["upstreams"])
    assert busy_age < quiet_age
    assert status["feed_age_seconds"] < quiet_age
    assert "last message" in daemon.efda("status").out


def test_an_oversized_frame_does_not_end_the_connection_for_good(make_daemon, sockets, folder):
    socket = bind(sockets, f"ipc://{folder}/upstream")
    daemon = make_daemon("--feed-connect", f"ipc://{folder}/upstream")
    feed = raw.Feed(socket)

    socket.send(bytes(2**28 + 1), copy=False)
    await_subscription(socket)
    feed.send(raw.events(*blobs(10)))

    assert daemon.wait_for("learned", 10)["unreadable_messages"] == 1
    assert "oversized frame" in daemon.efda("refusals").out
