"""Control requests, any number under way at once, to a daemon or to the engine in this process."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

from efda import _wire
from efda._errors import Error, Unavailable
from efda.v1.control_pb2 import Reply, Request
from efda.v1.events_pb2 import Origin

QUEUED_MESSAGES = 4096  # Of a subscription.


class Response(NamedTuple):
    reply: Reply
    attachments: list[bytes]


class Inbox(ABC):
    """The published messages of one topic."""

    @property
    @abstractmethod
    def is_closed(self) -> bool: ...

    @abstractmethod
    def take(self) -> bytes | None: ...

    @abstractmethod
    def wait(self, seconds: float) -> None: ...

    @abstractmethod
    async def wait_async(self, seconds: float) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Channel(ABC):
    """For one thread. Use it in a `with` block, which keeps it fit for use after an exception.

    A request that changes anything must carry an origin from `number`, by which it is applied once.
    """

    def abandon(self) -> None:
        """Gives up what is under way. It may have used its numbers, so a new count starts."""
        self._producer = secrets.token_hex(16)
        self._sequence = 0
        self._refused = 0

    def close(self) -> None:
        self.abandon()

    def number(self, rows: int) -> Origin:
        self._sequence += rows
        return Origin(producer=self._producer, sequence=self._sequence - rows)

    def newly_refused(self, total: int) -> int:
        """How far the daemon's count of this producer's refused rows has grown."""
        earlier, self._refused = self._refused, max(self._refused, total)
        return self._refused - earlier

    def call(self, request: Request, attachments: Sequence[bytes] = ()) -> Response:
        self.send([request.SerializeToString()], attachments)
        return self.receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure and issubclass(failure, Error) and failure is not Unavailable:
            self.abandon()
        elif failure:  # Perhaps in the midst of a message. The next request connects anew.
            self.close()

    @property
    @abstractmethod
    def pending(self) -> int: ...

    @abstractmethod
    def is_full(self) -> bool: ...

    @abstractmethod
    def send(self, request: _wire.Pieces, attachments: Sequence[bytes] = ()) -> None: ...

    @abstractmethod
    def receive(self) -> Response:
        """The response to the oldest request. Raises the daemon's error."""
