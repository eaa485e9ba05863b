"""The features of some rows, in the protocol's blocks: numbers, texts and sparse vectors."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _wire
from efda._sparse import Sparse
from efda._texts import Texts
from efda.v1.events_pb2 import Events, Matrix

MOST_FEATURES = 4096


@dataclass
class Features:
    numbers: Any  # A matrix. If it is SciPy's, each message's rows are made dense.
    names: list[bytes] = field(default_factory=list)  # Without them, columns go by position.
    texts: list[tuple[bytes, Texts]] = field(default_factory=list)
    sparse: list[tuple[bytes, Sparse]] = field(default_factory=list)
    index: Any = None  # A frame's.

    # The numbers that are all missing, which say nothing of their columns' types.
    gaps: set[bytes] = field(default_factory=set)

    # The texts that the model may not have. A message has them only if it has a value for them.
    untyped: set[bytes] = field(default_factory=set)

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def given_names(self) -> list[bytes]:
        """Of the columns that have a value."""
        numbers = [name for name in self.names if name not in self.gaps]
        texts = [name for name, texts in self.texts if any(texts.values)]
        return [*numbers, *texts, *(name for name, _ in self.sparse)]

    def fixed_row_bytes(self) -> int:
        return int(self.numbers.shape[1] * self._width() + 16 * len(self.texts))

    def varying_row_bytes(self) -> NDArray[Any] | None:
        """What each row takes besides, if there are long texts or sparse vectors."""
        if not (self.texts or self.sparse):
            return None
        sizes = [texts.row_bytes() for _, texts in self.texts if texts.is_long()]
        sizes += [vectors.row_bytes() for _, vectors in self.sparse]
        return sum(sizes[1:], sizes[0]) if sizes else None

    def encode(self, rows: slice) -> _wire.Pieces:
        block = self.numbers[rows]
        dense = block if isinstance(block, np.ndarray) else block.toarray()
        width = self._width()
        number = Matrix.FLOAT32_FIELD_NUMBER if width == 4 else Matrix.FLOAT64_FIELD_NUMBER
        matrix = _wire.field(number, _wire.buffer(dense, f"<f{width}"))

        pieces = _wire.field(Events.NUMBERS_FIELD_NUMBER, matrix)
        for name, texts in self.texts:
            if name not in self.untyped or texts.has_value(rows):
                pieces += _wire.field(Events.CATEGORIES_FIELD_NUMBER, texts.encode(rows, name))
        for name, vectors in self.sparse:
            pieces += _wire.field(Events.SPARSE_FIELD_NUMBER, vectors.encode(rows, name))
        return pieces

    def _width(self) -> int:
        """Bytes a number: nothing is narrowed."""
        return 4 if np.can_cast(self.numbers.dtype, np.float32) else 8
