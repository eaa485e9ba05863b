"""What the two ways of sending events share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from efda._channel import Channel
from efda._errors import Refusal, RefusedRows
from efda._events import Batch
from efda._reader import Reader


@dataclass
class Receipt:
    """What became of rows, which are numbered from 0 in the order in which they were given.

    The feed reports only `rows`, `refused`, `missed` and `refusals`. A row whose acknowledgement
    was lost with a connection is in `resent`, whatever became of it.
    """

    rows: int = 0
    learned: int = 0
    corrected: int = 0
    retracted: int = 0
    duplicates: int = 0  # Events and labels that the model had already.
    waiting: int = 0  # Labels whose events have not come.
    resent: int = 0
    refused: int = 0
    missed: int = 0  # Lost on the feed, because the daemon was down.
    exact: bool = True  # The corrections and retractions were.
    refusals: list[Refusal] = field(default_factory=list, repr=False)


class Sender(ABC):
    """For one thread. Leaving a `with` block flushes, unless an exception is under way."""

    def __init__(self, model: str, reader: Reader, spell: Callable[[Any], str]) -> None:
        self._model = model
        self._reader = reader
        self._spell = spell
        self._receipt = Receipt()

    def send(
        self,
        X: Any,
        y: Any = None,
        *,
        ids: Any = None,
        sample_weight: Any = None,
        times: Any = None,
        soft_labels: Any = None,
    ) -> None:
        """Takes what Model.learn does, and waits only while the daemon is far behind."""
        batch = Batch.of(
            self._model,
            self._spell,
            None if X is None else self._reader.read(X),
            y,
            ids=ids,
            sample_weight=sample_weight,
            times=times,
            soft_labels=soft_labels,
        )
        self.send_batch(batch)

    def send_batch(self, batch: Batch) -> None:
        with self._channel:
            self._send(batch)

    def flush(self) -> Receipt:
        """Waits for the rows since the last flush. Raises RefusedRows if any was refused."""
        with self._channel:
            self._await_all()

        receipt, self._receipt = self._receipt, Receipt()
        if receipt.refused:
            raise RefusedRows(receipt.refusals, receipt.refused, receipt.rows)
        return receipt

    @abstractmethod
    def close(self) -> None:
        """Rows that were not flushed may or may not be applied."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                self.flush()
        finally:
            self.close()

    @property
    @abstractmethod
    def _channel(self) -> Channel: ...

    @abstractmethod
    def _send(self, batch: Batch) -> None: ...

    @abstractmethod
    def _await_all(self) -> None: ...
