"""A sparse matrix as one feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _wire
from efda._errors import Invalid
from efda._texts import encoded, text_of
from efda.v1.events_pb2 import SparseColumn

# The daemon holds an entry as text: its index, its value and two separators.
_ENTRY_BYTES = 30


@dataclass
class Sparse:
    """In compressed rows: row i has the entries from starts[i] up to starts[i + 1]."""

    starts: NDArray[Any]
    indices: NDArray[Any]
    values: NDArray[Any]
    tokens: list[bytes] | None = None  # For each index. Without them, an index is its own token.

    @classmethod
    def of_scipy(cls, matrix: Any, names: Sequence[object] | None = None) -> "Sparse":
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise Invalid(
                "a sparse matrix needs rows and columns of real numbers, "
                f"and has {matrix.dtype} in the shape {matrix.shape}"
            )
        rows = matrix.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        return cls(rows.indptr, rows.indices, rows.data, _tokens_of(names))

    @classmethod
    def of_dense(cls, matrix: NDArray[Any], indices: Sequence[int]) -> "Sparse":
        """`indices` has one for each column."""
        rows, columns = np.nonzero(matrix)
        starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
        return cls(starts, np.asarray(indices, np.int64)[columns], matrix[rows, columns])

    @classmethod
    def of_pandas(cls, names: Sequence[object], columns: Sequence[Any]) -> "Sparse":
        arrays = [column.array for column in columns]
        rows = np.concatenate([array.sp_index.to_int_index().indices for array in arrays])
        indices = np.arange(len(arrays)).repeat([len(array.sp_values) for array in arrays])
        values = np.concatenate([array.sp_values for array in arrays])

        order = rows.argsort(kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(arrays[0]) + 1))
        return cls(starts, indices[order], values[order], _tokens_of(names))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def row_bytes(self) -> NDArray[Any]:
        if self.tokens is None:
            return np.diff(self.starts).astype(np.int64) * _ENTRY_BYTES
        sizes = np.fromiter(map(len, self.tokens), np.int64)[self.indices] + _ENTRY_BYTES
        return np.asarray(np.diff(np.append(0, sizes.cumsum())[self.starts]))

    def encode(self, rows: slice, name: bytes) -> _wire.Pieces:
        starts = self.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        indices, values = self.indices[entries], self.values[entries]

        tokens = []
        if self.tokens is not None:
            used, indices = np.unique(indices, return_inverse=True)
            tokens = [self.tokens[index] for index in used.tolist()]

        pieces: _wire.Pieces = [SparseColumn(name=name, tokens=tokens).SerializeToString()]
        pieces += _packed(SparseColumn.LENGTHS_FIELD_NUMBER, np.diff(starts))
        pieces += _packed(SparseColumn.INDICES_FIELD_NUMBER, indices)
        if (values != 1).any():
            pieces += _wire.field(SparseColumn.VALUES_FIELD_NUMBER, _wire.buffer(values, "<f8"))
        return pieces


def _tokens_of(names: Sequence[object] | None) -> list[bytes] | None:
    if names is None or isinstance(names, range):
        return None
    return [encoded(text_of(name)) for name in names]


def _packed(number: int, counts: NDArray[Any]) -> _wire.Pieces:
    return _wire.field(number, _wire.varints(counts, int(counts.max(initial=0)) + 1))
