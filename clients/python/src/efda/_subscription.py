"""A model's posteriors or drift alarms, as they come: for `for`, and for `async for`."""

import asyncio
import time
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Generic, Self, TypeVar

from efda._connection import Connection
from efda._labels import Labels
from efda._posteriors import Posterior, Posteriors
from efda._reports import Report, plain
from efda.v1 import posteriors_pb2, quality_pb2

_Item = TypeVar("_Item")
_Block = TypeVar("_Block")


class _Stream(ABC, Generic[_Block, _Item]):
    """For one thread or task."""

    def __init__(
        self, connection: Connection, model: str, topic: str, timeout: float | None
    ) -> None:
        self._timeout = timeout
        self._items: deque[_Item] = deque()
        self._inbox = connection.subscribe(model, topic)

    def receive(self, timeout: float | None = None) -> _Block | None:
        """The next message's worth, or None if nothing comes in time."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while (block := self._take()) is None and not self._inbox.is_closed:
            if (left := _seconds_left(deadline)) <= 0:
                break
            self._inbox.wait(left)
        return block

    async def receive_async(self, timeout: float | None = None) -> _Block | None:
        """As `receive`, without holding up the event loop."""
        deadline = None if timeout is None else time.monotonic() + timeout
        await asyncio.sleep(0)  # Other tasks get a turn even in a flood.
        while (block := self._take()) is None and not self._inbox.is_closed:
            if (left := _seconds_left(deadline)) <= 0:
                break
            await self._inbox.wait_async(left)
        return block

    def __iter__(self) -> Iterator[_Item]:
        return self

    def __next__(self) -> _Item:
        if not self._items and not self._keep(self.receive(self._timeout)):
            raise StopIteration
        return self._items.popleft()

    def __aiter__(self) -> AsyncIterator[_Item]:
        return self

    async def __anext__(self) -> _Item:
        if not self._items and not self._keep(await self.receive_async(self._timeout)):
            raise StopAsyncIteration
        return self._items.popleft()

    def close(self) -> None:
        self._inbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep(self, block: _Block | None) -> bool:
        if block is not None:
            self._items.extend(self._split(block))
        return block is not None

    def _take(self) -> _Block | None:
        while (message := self._inbox.take()) is not None:
            if (block := self._decode(message)) is not None:
                return block
        return None

    @abstractmethod
    def _decode(self, message: bytes) -> _Block | None: ...

    @abstractmethod
    def _split(self, block: _Block) -> Iterable[_Item]: ...


class Subscription(_Stream[Posteriors, Posterior]):
    """Every posterior from its making on is received, or counted in `missed` with a warning."""

    def __init__(
        self, connection: Connection, model: str, labels: Labels, timeout: float | None
    ) -> None:
        super().__init__(connection, model, f"{model}/", timeout)
        self.missed = 0
        self.restarts = 0  # Of the daemon or the model. What was missed just before is not known.
        self._labels = labels
        self._epoch: int | None = None
        self._expected = 0

    def _decode(self, message: bytes) -> Posteriors | None:
        posteriors = posteriors_pb2.Posteriors.FromString(message)
        if posteriors.epoch != self._epoch:
            self.restarts += bool(self._epoch)
            self._expected = posteriors.sequence if self._epoch is None else 0
            self._epoch = posteriors.epoch

        missed = posteriors.sequence - self._expected
        self._expected = posteriors.sequence + posteriors.rows
        if missed > 0:
            self.missed += missed
            warnings.warn(f"the subscription missed {missed} posteriors", stacklevel=4)
        return Posteriors([posteriors], self._labels) if posteriors.rows else None

    def _split(self, block: Posteriors) -> Iterable[Posterior]:
        return block


class AlarmSubscription(_Stream[Report, Report]):
    """Drift alarms, as dictionaries."""

    def __init__(self, connection: Connection, model: str, timeout: float | None) -> None:
        super().__init__(connection, model, f"@drift/{model}/", timeout)

    def _decode(self, message: bytes) -> Report:
        return plain(quality_pb2.Alarm.FromString(message))

    def _split(self, block: Report) -> Iterable[Report]:
        return [block]


def _seconds_left(deadline: float | None) -> float:
    """At most 1, so that a wait notices when the subscription has been closed."""
    return 1.0 if deadline is None else min(1.0, deadline - time.monotonic())
