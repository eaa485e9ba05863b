"""Rows with all that goes with them, cut into messages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _wire
from efda._errors import Invalid
from efda._features import Features
from efda._texts import Texts, encoded, vector_of
from efda._times import unix_seconds
from efda.v1.events_pb2 import Events, Origin

_MESSAGE_BYTES = 512 << 10
_MESSAGE_ROWS = 16_384
_VARYING_BYTES = 2 << 20  # Of a message's long texts and sparse vectors, unless it has one row.

# The posteriors of this many rows fit a reply, however many classes there are.
SCORED_ROWS = 1024


@dataclass
class Batch:
    model: str
    features: Features
    texts: dict[int, Texts] = field(default_factory=dict)  # Both by field number.
    doubles: dict[int, NDArray[Any]] = field(default_factory=dict)
    soft_classes: list[bytes] = field(default_factory=list)
    retract: bool = False

    @classmethod
    def of(
        cls,
        model: str,
        spell: Callable[[Any], str],
        features: Features | None,
        y: Any = None,
        *,
        ids: Any = None,
        sample_weight: Any = None,
        times: Any = None,
        soft_labels: Any = None,
    ) -> "Batch":
        """Without features, the rows are about earlier events."""
        named = None if ids is None else Texts.of(ids, "ids")
        if features is None:
            if named is None:
                raise Invalid("rows need features or ids")
            features = Features(np.empty((len(named), 0)))
        batch = cls(model, features)

        if named is not None:
            batch.texts[Events.IDS_FIELD_NUMBER] = batch._fitted(named, "ids")
        if y is not None:
            batch.texts[Events.LABELS_FIELD_NUMBER] = batch._fitted(Texts.of(y, "y", spell), "y")
        if sample_weight is not None:
            weights = vector_of(sample_weight, "sample_weight").astype(float)
            batch.doubles[Events.WEIGHTS_FIELD_NUMBER] = batch._fitted(weights, "sample_weight")
        if times is not None:
            batch.doubles[Events.TIMES_FIELD_NUMBER] = batch._fitted(unix_seconds(times), "times")
        if soft_labels is not None:
            batch.soft_classes = [encoded(spell(label)) for label in soft_labels]
            shares = np.array([soft_labels[label] for label in soft_labels], float).T
            batch.doubles[Events.SOFT_LABELS_FIELD_NUMBER] = batch._fitted(shares, "soft_labels")
        return batch

    def __len__(self) -> int:
        return len(self.features)

    def cuts(self, most_rows: int | None = None) -> Iterator[slice]:
        """The rows of each message."""
        row_bytes = self.features.fixed_row_bytes() + 8 * len(self.soft_classes) + 1
        step = min(most_rows or _MESSAGE_ROWS, max(_MESSAGE_BYTES // row_bytes, 256))
        if (sizes := self.features.varying_row_bytes()) is not None:
            return _cuts_by_size(sizes, step)
        rows = len(self)
        return (slice(first, min(first + step, rows)) for first in range(0, rows, step))

    def encode(self, rows: slice, origin: Origin | None = None) -> _wire.Pieces:
        pieces = self.features.encode(rows)
        for number, texts in self.texts.items():
            pieces += _wire.field(number, texts.encode(rows))
        for number, doubles in self.doubles.items():
            pieces += _wire.field(number, _wire.buffer(doubles[rows], "<f8"))

        rest = Events(
            model=self.model,
            origin=origin,
            names=self.features.names,
            soft_classes=self.soft_classes,
            retract=self.retract,
            rows=rows.stop - rows.start,
        )
        return [*pieces, rest.SerializeToString()]

    def _fitted(self, column: Any, what: str) -> Any:
        if len(column) != len(self):
            raise Invalid(f"{what} has {len(column)} values, for {len(self)} rows")
        return column


def _cuts_by_size(sizes: NDArray[Any], most_rows: int) -> Iterator[slice]:
    """A row that no message can hold is found before any is sent."""
    if sizes.max(initial=0) >= _wire.MESSAGE_BYTES:
        raise Invalid(
            f"row {sizes.argmax()} takes {sizes.max()} bytes; "
            f"the limit of a message is {_wire.MESSAGE_BYTES}"
        )

    ends = sizes.cumsum()
    first = 0
    while first < len(sizes):
        fitting = int(ends.searchsorted(ends[first] - sizes[first] + _VARYING_BYTES, "right"))
        last = min(max(fitting, first + 1), first + most_rows)
        yield slice(first, last)
        first = last
