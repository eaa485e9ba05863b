"""The connection to an engine in this process."""

import asyncio
import threading
import weakref
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any

from efda import _wire
from efda._channel import QUEUED_MESSAGES, Channel, Inbox, Response
from efda._connection import Connection
from efda._errors import Unavailable, error_of
from efda.v1.control_pb2 import Reply, Request
from efda.v1.posteriors_pb2 import Posteriors

_POLL_SECONDS = 0.005

_of_thread = threading.local()


class EngineConnection(Connection):
    def __init__(self) -> None:
        super().__init__()
        try:
            from efda_native.engine import Engine
        except ModuleNotFoundError as error:
            raise Unavailable(
                "this is the pure client, which has no engine: install efda's full wheel, "
                "as docs/install.md describes"
            ) from error

        self.engine = self._engine = Engine()
        self.inboxes: weakref.WeakSet[_QueueInbox] = weakref.WeakSet()
        self._published: Counter[str] = Counter()  # Rows, by topic.
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """A handle brings its model along."""
        return shared_engine, ()

    def __str__(self) -> str:
        return "in this process"

    def new_channel(self) -> Channel:
        return _EngineChannel(self)

    def subscribe(self, model: str, topic: str) -> Inbox:
        with self._lock:
            inbox = _QueueInbox(topic, self._published[topic])
            self.inboxes.add(inbox)
            self.is_heard = True
            self._engine.listen(True)
        return inbox

    def delete_with(self, owner: object, model: str) -> None:
        weakref.finalize(owner, self._delete, model).atexit = False

    def call(self, frames: list[bytes]) -> list[bytes]:
        reply = self._engine.call(frames)
        if self.is_heard:
            self.publish()
        return reply

    def publish(self) -> None:
        with self._lock:
            inboxes = [inbox for inbox in self.inboxes if not inbox.is_closed]
            for topic, message, rows in self._engine.take_published():
                number = Posteriors(sequence=self._published[topic]) if rows else Posteriors()
                self._published[topic] += rows
                for inbox in inboxes:
                    inbox.put(topic, message + number.SerializeToString())
            self.is_heard = bool(inboxes)
            self._engine.listen(self.is_heard)

    def _delete(self, model: str) -> None:
        """Without a channel, since the collector can run in the midst of a request."""
        self._engine.call([Request(delete={"model": model}).SerializeToString()])

    def _own_channel(self) -> Channel:
        return _EngineChannel(weakref.proxy(self))


def shared_engine() -> EngineConnection:
    """For models that have no client. Each thread has its own, so that they work side by side."""
    if not hasattr(_of_thread, "engine"):
        _of_thread.engine = EngineConnection()
    engine: EngineConnection = _of_thread.engine
    return engine


class _EngineChannel(Channel):
    """A request has been carried out once it is sent."""

    def __init__(self, connection: EngineConnection) -> None:
        self._connection = connection
        self._replies: deque[list[bytes]] = deque()
        self.abandon()

    def abandon(self) -> None:
        super().abandon()
        self._replies.clear()

    @property
    def pending(self) -> int:
        return len(self._replies)

    def is_full(self) -> bool:
        return bool(self._replies)

    def send(self, request: _wire.Pieces, attachments: Sequence[bytes] = ()) -> None:
        self._replies.append(self._connection.call([_wire.join(request), *attachments]))

    def receive(self) -> Response:
        message, *attachments = self._replies.popleft()
        reply = Reply.FromString(message)
        if reply.HasField("error"):
            raise error_of(reply.error)
        return Response(reply, attachments)


class _QueueInbox(Inbox):
    """If it is full, the oldest message gives way, and the next one's number shows the gap."""

    def __init__(self, topic: str, sequence: int) -> None:
        self._topic = topic
        self._messages: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)
        self._arrived = threading.Event()
        self._is_closed = False
        is_alarms = topic.startswith("@")
        self._greeting = None if is_alarms else Posteriors(sequence=sequence).SerializeToString()

    def put(self, topic: str, message: bytes) -> None:
        if topic == self._topic:
            self._messages.append(message)
            self._arrived.set()

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    def take(self) -> bytes | None:
        self._arrived.clear()
        greeting, self._greeting = self._greeting, None
        return self._messages.popleft() if greeting is None and self._messages else greeting

    def wait(self, seconds: float) -> None:
        self._arrived.wait(seconds)

    async def wait_async(self, seconds: float) -> None:
        await asyncio.sleep(min(seconds, _POLL_SECONDS))

    def close(self) -> None:
        self._is_closed = True
        self._messages.clear()
        self._arrived.set()
