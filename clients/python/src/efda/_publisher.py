"""Events on the feed."""

import secrets
import time
from collections.abc import Callable
from typing import Any

import zmq

from efda import _wire
from efda._daemon import DaemonConnection
from efda._errors import Forbidden, Refusal, Unavailable
from efda._events import Batch
from efda._link import Link
from efda._reader import Reader
from efda._sender import Receipt, Sender
from efda._socket_channel import SocketChannel
from efda.v1.control_pb2 import Producer, Request
from efda.v1.events_pb2 import Events, Origin

_QUEUE_ENTRY_BYTES = 64
_STALL_SECONDS = 0.25


class Publisher(Sender):
    """Loses nothing while the daemon is up. A flushed row is applied, and on disk within 200 ms."""

    def __init__(
        self, connection: DaemonConnection, model: str, reader: Reader, spell: Callable[[Any], str]
    ) -> None:
        super().__init__(model, reader, spell)
        self._connection = connection
        self._confirmed = Producer(name=secrets.token_hex(16))
        self._sent = 0
        self._mark = 0  # The rows sent when half of the credit was last used up.
        self._bytes_since_mark = 0
        self._credit_bytes = 0
        with self._channel as channel:
            self._ask_progress()  # For the credit.
            feed = channel.locate("feed")

        # Until the daemon's subscription has arrived, ZeroMQ drops whatever is published.
        self._link = Link(channel.target, feed, zmq.XPUB)
        deadline = time.monotonic() + channel.target.timeout
        while not self._link.has_input():
            self._link.wait(0.1)
            if self._link.key_is_refused:
                raise Forbidden("this key may not write")
            if time.monotonic() > deadline:
                raise Unavailable(f"cannot reach the feed at {self._link.endpoint}")
        self._link.stop_monitoring()

    def flush(self) -> Receipt:
        """Also raises Unavailable if rows were lost while the daemon was down."""
        receipt = super().flush()
        if receipt.missed:
            raise Unavailable(
                f"{receipt.missed} of {receipt.rows} rows were lost while the daemon was down"
            )
        return receipt

    def close(self) -> None:
        self._link.close()

    @property
    def _channel(self) -> SocketChannel:
        """The thread's own: with one for each publisher, descriptors would soon run out."""
        return self._connection.channel()

    def _origin(self) -> Origin:
        return Origin(producer=self._confirmed.name, sequence=self._sent)

    def _send(self, batch: Batch) -> None:
        for rows in batch.cuts():
            message = _wire.join(batch.encode(rows, self._origin()))
            self._link.socket.send(message)
            self._sent += rows.stop - rows.start
            self._receipt.rows += rows.stop - rows.start

            # One half of the credit keeps the daemon busy while it confirms the other.
            self._bytes_since_mark += len(message) + _QUEUE_ENTRY_BYTES
            if self._bytes_since_mark >= self._credit_bytes // 2:
                earlier, self._mark, self._bytes_since_mark = self._mark, self._sent, 0
                self._await(earlier)

    def _await_all(self) -> None:
        self._await(self._sent)

    def _await(self, sequence: int) -> None:
        last_progress = time.monotonic()
        pause = 0.0
        while self._confirmed.sequence < sequence:
            time.sleep(pause)
            if self._ask_progress():
                last_progress = time.monotonic()

            stalled = time.monotonic() - last_progress
            if stalled > self._connection.target.timeout:
                raise Unavailable("the daemon has taken nothing from the feed for a long time")
            if stalled > _STALL_SECONDS:
                # If the daemon has started again and missed the last rows, this shows it the gap.
                self._link.socket.send(Events(origin=self._origin(), rows=0).SerializeToString())
            pause = min(2 * pause + 0.00025, 0.1 if stalled > _STALL_SECONDS else 0.002)

    def _ask_progress(self) -> bool:
        """True if there has been some."""
        before = self._confirmed
        question = Request.Progress(
            producer=before.name, on_feed=True, refusals_from=before.sequence
        )
        outcome = self._channel.call(Request(progress=question)).reply.outcome
        self._confirmed = outcome.producer
        self._credit_bytes = outcome.credit_bytes

        receipt = self._receipt
        first = self._sent - receipt.rows
        receipt.refused += max(0, outcome.producer.refused - before.refused)
        receipt.missed += max(0, outcome.producer.missed - before.missed)
        receipt.refusals += [
            Refusal.of(one, one.origin.sequence - first) for one in outcome.refusals
        ]
        return outcome.producer.sequence != before.sequence
