"""An upstream whose connection stays open and carries nothing."""

import contextlib
import select
import socket
import threading

import zmq

from support import raw
from support.daemon import MakeDaemon
from support.data import blobs
from support.waiting import wait_until


class Relay:
    """Forwards TCP connections to a port on loopback."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self.connections = 0

        self._opened = [self._listener]
        self._peers: dict[socket.socket, socket.socket] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def stick(self) -> None:
        """The connections so far stay open, and carry nothing more. New ones work."""
        with self._lock:
            self._peers.clear()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        for opened in self._opened:
            opened.close()

    def _run(self) -> None:
        while not self._closing.wait(0.005):
            with self._lock:
                for ready in select.select([self._listener, *self._peers], [], [], 0)[0]:
                    self._accept() if ready is self._listener else self._forward(ready)

    def _accept(self) -> None:
        near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
        self._opened += [near, far]
        self._peers |= {near: far, far: near}
        self.connections += 1

    def _forward(self, source: socket.socket) -> None:
        with contextlib.suppress(ConnectionError):
            if data := source.recv(1 << 16):
                self._peers[source].sendall(data)
                return
        del self._peers[source]


def test_an_upstream_behind_a_stuck_relay_is_reconnected(
    make_daemon: MakeDaemon, sockets: raw.Sockets
) -> None:
    publisher = sockets.open(zmq.XPUB, xpub_verbose=1)
    port = publisher.bind_to_random_port("tcp://127.0.0.1")

    with contextlib.closing(Relay(port)) as relay:
        daemon = make_daemon("--feed-connect", relay.endpoint)
        feed = raw.Feed(publisher)
        feed.send(raw.events(*blobs(10), origin=("p", 0)))
        daemon.wait_for("learned", 10)

        relay.stick()
        feed.send(raw.events(*blobs(10), origin=("p", 10)))
        wait_until(lambda: publisher.recv() == b"\x01")  # The new connection's subscription.
        feed.send(raw.events(*blobs(10), origin=("p", 20)))

        assert daemon.wait_for("learned", 20)["missed"] == 10
        assert relay.connections > 1
