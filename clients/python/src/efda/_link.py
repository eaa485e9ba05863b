"""A ZeroMQ socket that knows whether it is connected, and closes when it is dropped."""

import asyncio
import os
import secrets
import sys
import weakref

import zmq

from efda._sockets import open_socket
from efda._target import Target

_HANDSHAKE_FAILURES = (
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
)
_EVENTS = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _HANDSHAKE_FAILURES
_READABLE = int(zmq.POLLIN)  # Arithmetic on the enumeration is slow.


def _close(socket: "zmq.Socket[bytes]", monitor: "zmq.Socket[bytes]", process: int) -> None:
    if os.getpid() == process and not socket.closed:  # A forked child must not touch them.
        socket.disable_monitor()  # An event for a closed monitor would block for ever.
    socket.close(linger=0)
    monitor.close(linger=0)


class Link:
    def __init__(self, target: Target, endpoint: str, kind: int, queue: int = 0) -> None:
        """`queue` bounds the messages that wait to be read. Callers bound those that they send."""
        self.endpoint = endpoint
        self.is_connected = False
        self.handshake_failed = False
        self.key_is_refused = False

        self.socket = open_socket(kind)
        self._monitor = self.socket.context.socket(zmq.PAIR)
        self.close = weakref.finalize(self, _close, self.socket, self._monitor, os.getpid())

        address = f"inproc://efda-{secrets.token_hex(8)}"
        self.socket.monitor(address, _EVENTS)
        self._monitor.rcvhwm = 0  # A monitor that is full stops every socket of the process.
        self._monitor.connect(address)

        self.socket.sndhwm = 0
        self.socket.sndtimeo = 0  # After a refused key there is no queue to wait for.
        self.socket.rcvhwm = queue
        target.connect(self.socket, endpoint)

    def stop_monitoring(self) -> None:
        """Frees two descriptors. `wait` cannot be used afterwards."""
        self.socket.disable_monitor()
        self._monitor.close(linger=0)

    def has_input(self) -> bool:
        return _has_input(self.socket)

    def wait(self, seconds: float) -> bool:
        """Waits for input, or for the connection to change. True if it has been made anew."""
        sockets = [(self.socket, zmq.POLLIN), (self._monitor, zmq.POLLIN)]
        zmq.zmq_poll(sockets, max(0, round(1000 * seconds)))

        is_new = False
        while _has_input(self._monitor):
            event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
            is_new = self.is_connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
            self.key_is_refused |= event == zmq.EVENT_HANDSHAKE_FAILED_AUTH
            if event != zmq.EVENT_DISCONNECTED:
                self.handshake_failed = not self.is_connected
        return is_new

    async def wait_async(self, seconds: float) -> None:
        """Call it only once `has_input` is false: the descriptor signals changes, not states."""
        loop = asyncio.get_running_loop()
        woken = asyncio.Event()
        descriptor = os.dup(self.socket.fileno())  # Another task may close the socket.
        loop.add_reader(descriptor, woken.set)
        timer = loop.call_later(seconds, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()
            loop.remove_reader(descriptor)
            os.close(descriptor)


def _has_input(socket: "zmq.Socket[bytes]") -> bool:
    return bool(int(socket.get(zmq.EVENTS)) & _READABLE)
