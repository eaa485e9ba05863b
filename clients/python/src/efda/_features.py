"""Arrays, frames, dictionaries and sparse matrices, as numeric and categorical columns."""

import numbers as number_types
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _wire
from efda._errors import Invalid
from efda._texts import Texts, encoded, factorise, is_missing, text_of
from efda.v1.events_pb2 import Events, Matrix

_MOST_FEATURES = 4096


@dataclass
class Features:
    numbers: Any  # A matrix, dense or sparse.
    names: list[bytes] = field(default_factory=list)  # Without them, columns go by position.
    categories: list[tuple[bytes, Texts]] = field(default_factory=list)
    index: Any = None  # A frame's.

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def row_bytes(self) -> int:
        return int(self.numbers.shape[1] * self._width() + 16 * len(self.categories))

    def encode(self, rows: slice) -> _wire.Pieces:
        block = self.numbers[rows]
        dense = block if isinstance(block, np.ndarray) else block.toarray()
        width = self._width()
        number = Matrix.FLOAT32_FIELD_NUMBER if width == 4 else Matrix.FLOAT64_FIELD_NUMBER
        matrix = _wire.field(number, _wire.buffer(dense, f"<f{width}"))

        pieces = _wire.field(Events.NUMBERS_FIELD_NUMBER, matrix)
        for name, texts in self.categories:
            pieces += _wire.field(Events.CATEGORIES_FIELD_NUMBER, texts.encode(rows, name))
        return pieces

    def _width(self) -> int:
        """Bytes a number: nothing is narrowed."""
        return 4 if np.can_cast(self.numbers.dtype, np.float32) else 8


def features_of(table: Any, names: Sequence[object] | None = None) -> Features:
    """`names` replace a frame's own, and name an array's columns."""
    if isinstance(table, Features):
        return table
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _of_columns(table.dtype.names, [table[name] for name in table.dtype.names])
    if isinstance(table, np.ndarray):
        return _of_matrix(table, names)
    if hasattr(table, "tocsr"):
        return _of_matrix(table.tocsr(), names)
    if isinstance(table, Mapping):
        return _of_columns(table.keys(), table.values())

    if hasattr(table, "iloc") and table.ndim == 2:
        columns = [column for _, column in table.items()]
        features = _of_columns(names or table.columns, columns, len(table))
        features.index = table.index
        return features
    if hasattr(table, "columns"):
        return _of_columns(names or table.columns, [table[name] for name in table.columns])
    if hasattr(table, "to_frame"):
        raise Invalid(
            "X needs rows and columns, and is a Series; use X.to_frame() for one feature, "
            "or frame.iloc[[0]] in place of frame.iloc[0] for one row"
        )

    if isinstance(table, list | tuple) and (not table or isinstance(table[0], Mapping)):
        keys = {key: None for record in table for key in record}
        return _of_columns(
            keys, [[record.get(key) for record in table] for key in keys], len(table)
        )
    matrix = np.array(table, dtype=object) if isinstance(table, list | tuple) else np.asarray(table)
    return _of_matrix(matrix, names)


def features_of_one(record: Mapping[Any, Any]) -> Features:
    """As features_of([record]), but quick for plain numbers."""
    if not hasattr(record, "items"):
        raise Invalid(f"x needs to be a dictionary of features, got {type(record).__name__}")
    present = {name: value for name, value in record.items() if not is_missing(value)}
    if all(isinstance(value, int | float) for value in present.values()):
        return Features(np.array([list(present.values())], float), list(map(_name_of, present)))
    return features_of([present])


def _name_of(name: object) -> bytes:
    """The daemon calls columns without names x0, x1, ..."""
    return encoded(f"x{name}" if isinstance(name, int | np.integer) else str(name))


def _of_matrix(matrix: Any, names: Sequence[object] | None) -> Features:
    if matrix.ndim != 2:
        raise Invalid(
            f"X needs rows of equal length, and has the shape {matrix.shape}; "
            "use X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row"
        )
    rows, width = matrix.shape
    if width > _MOST_FEATURES:
        raise Invalid(f"X has {width} columns, and a model can have {_MOST_FEATURES} features")

    if matrix.dtype.kind not in "biuf":
        if not isinstance(matrix, np.ndarray):
            raise Invalid(f"X needs real numbers, and has {matrix.dtype}")
        features = _of_columns(names or range(width), np.asarray(matrix).T, rows)
        if names or features.categories:
            return features

        # Numbers go by position, so a column of only gaps keeps its place.
        matrix = np.full((rows, width), np.nan)
        matrix[:, [int(name[1:]) for name in features.names]] = features.numbers

    if isinstance(matrix, np.ma.MaskedArray):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    return Features(matrix, [_name_of(name) for name in names or ()])


def _of_columns(
    names: Iterable[object], columns: Iterable[Any], rows: int | None = None
) -> Features:
    numeric: list[NDArray[Any]] = []
    features = Features(None)
    for name, column in zip(names, columns, strict=True):
        what = f"the column {name!r}"
        values = _typed(column, what)
        rows = len(column) if rows is None else rows
        if len(column) != rows:
            raise Invalid(f"{what} has {len(column)} rows, and those before it have {rows}")

        if isinstance(values, Texts):
            features.categories.append((_name_of(name), values))
        elif values is not None:
            features.names.append(_name_of(name))
            numeric.append(values)

    features.numbers = np.array(numeric).T if numeric else np.empty((rows or 0, 0))
    return features


def _typed(column: Any, what: str) -> NDArray[Any] | Texts | None:
    """None for a column of only gaps and no type, which must not become a numeric feature."""
    dtype = getattr(column, "dtype", None)
    kind = getattr(dtype, "kind", "O")
    if kind in "cmM":
        raise Invalid(f"{what} has {dtype}; turn it into real numbers or text, or leave it out")
    if kind in "biuf" and not isinstance(column, np.ma.MaskedArray) and np.ndim(column) == 1:
        is_plain = isinstance(dtype, np.dtype)
        return np.asarray(column) if is_plain else column.to_numpy(float, na_value=np.nan)
    if str(dtype) == "category":
        return Texts.of(column, what)

    values, codes = factorise(column, what)
    present = [value for value in values if not is_missing(value)]
    if not present:
        return None
    if all(isinstance(value, str | bytes) for value in present):
        return Texts([encoded(text_of(value)) for value in values], codes)

    for value in present:
        if isinstance(value, complex) or not isinstance(value, number_types.Number | np.bool_):
            raise Invalid(f"{what} needs all numbers or all text, and has {value!r} among others")
    floats = np.array([np.nan if is_missing(value) else float(value) for value in values])
    return floats.take(codes)
