"""Requests to the control socket, any number under way at once.

A channel reconnects, and sends again what has not been answered.
"""

import contextlib
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import zmq
from google.protobuf.message import DecodeError

from efda import _wire
from efda._channel import Channel, Response
from efda._errors import Error, Forbidden, Invalid, Unavailable, error_of
from efda._link import Link
from efda._target import Target, seen_from
from efda.v1.control_pb2 import CAUSE_OUT_OF_ORDER, CAUSE_UNAVAILABLE, Reply, Request

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.25  # After the daemon asked for it.
_SILENCE_SECONDS = 10  # A reply that takes longer may have been dropped.
_MOST_PENDING = 512


@dataclass
class _Pending:
    id: int
    frames: list[bytes]
    response: Response | None = None


class SocketChannel(Channel):
    def __init__(self, target: Target, owner: object = None) -> None:
        self.target = target
        self._owner = owner  # Only kept alive.
        self.credit_bytes = 1 << 20  # Until the daemon has said.
        self._link: Link | None = None
        self._pending: deque[_Pending] = deque()
        self._last_id = 0
        self._resend_at = 0.0
        self._excuse = ""  # Why the daemon last asked for a request to be sent again.
        self.abandon()

        deadline = time.monotonic() + target.connect_timeout
        self._wait(0.01)
        while not self._is_connected():
            if time.monotonic() > deadline:
                raise self._no_daemon()
            self._wait(0.01)

    def abandon(self) -> None:
        super().abandon()
        self._pending.clear()
        self._pending_bytes = 0

    def close(self) -> None:
        super().close()
        if self._link:
            self._link.close()
        self._link = None

    @property
    def pending(self) -> int:
        return len(self._pending)

    def is_full(self) -> bool:
        return self.pending >= _MOST_PENDING or self._pending_bytes >= self.credit_bytes

    def send(self, request: _wire.Pieces, attachments: Sequence[bytes] = ()) -> None:
        message = _wire.join([*request, Request(id=self._last_id + 1).SerializeToString()])
        if not self._pending:
            self._resend_at = time.monotonic() + _SILENCE_SECONDS

        self._last_id += 1
        self._pending.append(_Pending(self._last_id, [message, *attachments]))
        self._pending_bytes += len(message)
        self._transmit(self._pending[-1])

    def receive(self) -> Response:
        oldest = self._pending[0]
        deadline = time.monotonic() + self.target.timeout
        self._read()
        while oldest.response is None:
            if time.monotonic() > deadline:
                raise self._timed_out()
            self._wait(_POLL_SECONDS)
            self._read()
            if oldest.response is None and time.monotonic() >= self._resend_at:
                self._resend()

        self._pending.popleft()
        self._pending_bytes -= len(oldest.frames[0])
        self._excuse = ""
        now = time.monotonic()
        if self._resend_at > now + _RETRY_SECONDS:
            self._resend_at = now + _SILENCE_SECONDS

        reply = oldest.response.reply
        if reply.HasField("error"):
            raise error_of(reply.error)
        self.credit_bytes = reply.outcome.credit_bytes or self.credit_bytes
        return oldest.response

    def locate(self, socket: str) -> str:
        """The endpoint of the daemon's "feed" or "posteriors"."""
        status = self.call(Request(status={"limit": 0})).reply.status
        assert self._link
        return seen_from(self._link.endpoint, getattr(status, socket))

    def _is_connected(self) -> bool:
        return self._link is not None and self._link.is_connected

    def _transmit(self, pending: _Pending) -> None:
        if not (self._link and self._link.is_connected):
            return
        with contextlib.suppress(zmq.Again):  # The link will say why.
            for frame in pending.frames[:-1]:
                self._link.socket.send(frame, zmq.SNDMORE)
            self._link.socket.send(pending.frames[-1])

    def _resend(self) -> None:
        self._resend_at = time.monotonic() + _SILENCE_SECONDS
        for pending in self._pending:
            if pending.response is None:
                self._transmit(pending)

    def _wait(self, seconds: float) -> None:
        # A daemon that starts again may note another endpoint.
        found = None if self._is_connected() else self.target.find_control()
        if found and not (self._link and self._link.endpoint == found):
            self._link = Link(self.target, found, zmq.DEALER)

        if not self._link:
            time.sleep(seconds)
        elif self._link.wait(seconds):
            self._resend_at = 0
        elif self._link.key_is_refused:
            self._link = None
            raise Forbidden(f"the daemon {self.target} does not accept this key")

    def _read(self) -> None:
        while self._link and self._link.has_input():
            message, *attachments = self._link.socket.recv_multipart()
            try:
                self._accept(Response(Reply.FromString(message), attachments))
            except DecodeError:
                raise Invalid(f"{self._link.endpoint} is not an efda control socket") from None

    def _accept(self, response: Response) -> None:
        reply = response.reply
        if reply.id == 0:
            raise Invalid(f"the daemon could not read a request: {reply.error.message}")
        place = reply.id - self._pending[0].id
        if not 0 <= place < self.pending or self._pending[place].response:
            return

        # A later request is out of order when one before it was turned away.
        cause = reply.error.cause
        if cause == CAUSE_UNAVAILABLE or (cause == CAUSE_OUT_OF_ORDER and place > 0):
            self._resend_at = min(self._resend_at, time.monotonic() + _RETRY_SECONDS)
            if cause == CAUSE_UNAVAILABLE:
                self._excuse = reply.error.message
        else:
            self._pending[place].response = response

    def _timed_out(self) -> Error:
        if not self._is_connected():
            return self._no_daemon()
        why = f"{self._excuse}; no change" if self._excuse else "no answer"
        return Unavailable(f"{why} from the daemon {self.target} within {self.target.timeout:g} s")

    def _no_daemon(self) -> Error:
        if not (self._link and self._link.handshake_failed):
            return self.target.no_daemon()
        why = (
            "the server's key is wrong, or the daemon has no keys"
            if self.target.keys
            else "the daemon may need key and server_key"
        )
        return Forbidden(f"the handshake with {self._link.endpoint} failed: {why}")
