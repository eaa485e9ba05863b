"""Acknowledged events, many requests at a time."""

from collections import deque
from collections.abc import Callable
from typing import Any

from efda import _wire
from efda._channel import Channel
from efda._errors import Refusal
from efda._events import SCORED_ROWS, Batch
from efda._reader import Reader
from efda._sender import Sender
from efda.v1 import posteriors_pb2
from efda.v1.control_pb2 import Request


class Trainer(Sender):
    """A flushed row is on disk, and was applied exactly once, through restarts of the daemon."""

    def __init__(
        self,
        channel: Channel,
        model: str,
        reader: Reader,
        spell: Callable[[Any], str],
        posteriors: list[posteriors_pb2.Posteriors] | None = None,
    ) -> None:
        """If `posteriors` is given, it gets those of the rows that are new to the daemon."""
        super().__init__(model, reader, spell)
        self._given_channel = channel
        self._posteriors = posteriors
        self._options = Request.Learn(with_posteriors=posteriors is not None).SerializeToString()
        self._first_rows: deque[int] = deque()  # Of the latest requests.

    def close(self) -> None:
        self._channel.close()

    @property
    def _channel(self) -> Channel:
        return self._given_channel

    def _send(self, batch: Batch) -> None:
        for rows in batch.cuts(None if self._posteriors is None else SCORED_ROWS):
            while self._channel.is_full():
                self._collect()

            count = rows.stop - rows.start
            events = batch.encode(rows, self._channel.number(count))
            learn = [*_wire.field(Request.Learn.EVENTS_FIELD_NUMBER, events), self._options]
            self._channel.send(_wire.field(Request.LEARN_FIELD_NUMBER, learn))
            self._first_rows.append(self._receipt.rows)
            self._receipt.rows += count

    def _await_all(self) -> None:
        while self._channel.pending:
            self._collect()

    def _collect(self) -> None:
        while len(self._first_rows) > self._channel.pending:  # Given up, after an exception.
            self._first_rows.popleft()
        outcome = self._channel.receive().reply.outcome
        first = self._first_rows.popleft()

        receipt = self._receipt
        receipt.learned += outcome.learned
        receipt.corrected += outcome.corrected
        receipt.retracted += outcome.retracted
        receipt.duplicates += outcome.repeated_events
        receipt.waiting += len(outcome.waiting)
        receipt.resent += outcome.duplicates
        receipt.exact &= not outcome.approximate

        # The total is stored, so it also counts refusals whose details were lost in a restart.
        receipt.refused += self._channel.newly_refused(outcome.producer.refused)
        receipt.refusals += [Refusal.of(entry, first + entry.row) for entry in outcome.refusals]
        if self._posteriors is not None:
            self._posteriors += outcome.posteriors
