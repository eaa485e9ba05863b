"""The connection to a daemon, over its sockets."""

import contextlib
import os
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import zmq

from efda._channel import QUEUED_MESSAGES, Inbox
from efda._connection import Connection
from efda._errors import Error, Unavailable
from efda._link import Link
from efda._socket_channel import SocketChannel
from efda._target import Target


class DaemonConnection(Connection):
    def __init__(self, target: Target, owner: object = None) -> None:
        """It keeps `owner` alive, so that a private daemon lasts as long as any handle on it."""
        super().__init__()
        self.target = target
        self._owner = owner

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return DaemonConnection, (self.target,)

    def __str__(self) -> str:
        return str(self.target)

    def channel(self) -> SocketChannel:
        return cast(SocketChannel, super().channel())

    def new_channel(self) -> SocketChannel:
        return SocketChannel(self.target, self._owner)

    def subscribe(self, model: str, topic: str) -> Inbox:
        return _SocketInbox(self.new_channel(), model, topic)

    def delete_with(self, owner: object, model: str) -> None:
        weakref.finalize(owner, _delete, self.target, model, os.getpid())

    def _own_channel(self) -> SocketChannel:
        return SocketChannel(self.target)


def _delete(target: Target, name: str, creator: int) -> None:
    """On a connection of its own, since the collector can run in the midst of a request."""
    if os.getpid() == creator and target.find_control():
        with contextlib.suppress(Error, OSError):
            brief = replace(target, connect_timeout=0.5, timeout=5)
            DaemonConnection(brief).command("delete", {"model": name})


class _SocketInbox(Inbox):
    """It follows the daemon through restarts."""

    def __init__(self, channel: SocketChannel, model: str, topic: str) -> None:
        self._channel = channel  # It keeps a private daemon alive.
        self._topic = topic.encode()
        self._link = Link(channel.target, channel.locate("posteriors"), zmq.SUB, QUEUED_MESSAGES)

        # The daemon greets a subscription to posteriors, so by then it has both of these.
        greeted = f"{model}/"
        for prefix in dict.fromkeys([topic, greeted]):
            self._link.socket.subscribe(prefix)
        if not self._link.socket.poll(round(1000 * channel.target.timeout)):
            raise Unavailable(f"cannot subscribe at {self._link.endpoint}")
        if topic != greeted:
            self._link.socket.unsubscribe(greeted)

    @property
    def is_closed(self) -> bool:
        return bool(self._link.socket.closed)

    def take(self) -> bytes | None:
        while not self.is_closed and self._link.has_input():
            topic, message = self._link.socket.recv(), self._link.socket.recv()
            if topic == self._topic:
                return message
        return None

    def wait(self, seconds: float) -> None:
        self._link.wait(seconds)

    async def wait_async(self, seconds: float) -> None:
        await self._link.wait_async(seconds)

    def close(self) -> None:
        self._link.close()
        self._channel.close()
