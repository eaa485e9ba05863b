"""Every form that X can have: arrays, frames, dictionaries, texts and sparse matrices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _arrow, _typed, _unnamed
from efda._errors import Invalid
from efda._features import MOST_FEATURES, Features
from efda._schema import MATRIX, Schema, name_of, number_of
from efda._sparse import Sparse
from efda._table import TableBuilder
from efda._texts import Texts, encoded, is_missing, vector_of
from efda.v1.events_pb2 import TextColumn

# In place of a frame's own, or for an array's columns. A range stands for x0, x1, ...
Names = Sequence[object] | None


def is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and (not X or isinstance(X[0], Mapping))


def is_texts(X: Any) -> bool:
    """Whether X is one column of strings, and perhaps gaps."""
    is_column = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if not (is_column or hasattr(X, "null_count")) or hasattr(X, "columns") or hasattr(X, "tocsr"):
        return False
    cells = _arrow.unwrapped(X)
    cells = getattr(cells, "array", cells)
    return all(isinstance(cell, str | bytes) or is_missing(cell) for cell in cells) and any(
        isinstance(cell, str | bytes) for cell in cells
    )


@dataclass(frozen=True)
class Reader:
    """Makes the Features of rows for one model."""

    schema: Schema
    is_learned: bool  # The rows can give the model features, now or when their labels come.

    def read(self, X: Any, names: Names = None) -> Features:
        if isinstance(X, Features):
            return X
        if names is None and _is_floats(X) and X.shape[1] == self.schema.width_in_place:
            return Features(X)
        features = self._read(X, names)
        return self._folded(features) if self.schema.may_be_sparse(MATRIX) else features

    def read_one(self, record: Mapping[Any, Any]) -> Features:
        """As read([record]), but quick for plain numbers."""
        if not hasattr(record, "items"):
            raise Invalid(f"x needs to be a dictionary of features, got {type(record).__name__}")
        present = {name: value for name, value in record.items() if not is_missing(value)}
        if self.schema.may_pool() or not all(map(_is_double, present.values())):
            return self.read([present])
        names = [encoded(name_of(name)) for name in present]
        return Features(np.array([list(present.values())], float), names)

    def _read(self, X: Any, names: Names) -> Features:
        if isinstance(X, np.ndarray) and X.dtype.names:
            return self._of_columns(X.dtype.names, [X[name] for name in X.dtype.names])
        if isinstance(X, np.ndarray) and X.ndim == 2:
            return self._of_matrix(X, names)
        if hasattr(X, "tocsr"):
            return self._of_scipy(X, names)
        if isinstance(X, Mapping):
            return self._of_columns(list(X), list(X.values()))
        if is_records(X):
            return self._table(len(X)).add_records(X).features()

        if hasattr(X, "iloc") and X.ndim == 2:
            return self._of_pandas(X, list(names or X.columns))
        if hasattr(X, "column_names"):
            return self._of_columns(names or X.column_names, X.columns)
        if hasattr(X, "collect"):
            raise Invalid(f"X is a {type(X).__name__}; use X.collect()")
        if hasattr(X, "columns"):
            return self._of_columns(names or X.columns, [X[name] for name in X.columns])

        if is_texts(X) and (features := self._of_texts(X)) is not None:
            return features
        if hasattr(X, "to_frame"):
            raise Invalid(
                "X needs rows and columns, and is a Series; use X.to_frame() for one feature, "
                "or frame.iloc[[0]] in place of frame.iloc[0] for one row"
            )
        matrix = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
        return self._of_matrix(matrix, names)

    def _table(self, rows: int | None = None) -> TableBuilder:
        return TableBuilder(self.schema, self.is_learned, rows)

    def _of_columns(
        self, names: Sequence[object], columns: Any, rows: int | None = None
    ) -> Features:
        return self._table(rows).add_all(names, columns).features()

    def _of_pandas(self, frame: Any, names: list[object]) -> Features:
        """Its sparse columns together are a sparse matrix."""
        columns = [column for _, column in frame.items()]
        table = self._table(len(frame))

        sparse = _sparse_places(columns)
        tokens = [names[place] for place in sparse]
        feature = self._sparse_feature(len(sparse), tokens) if sparse else None
        if feature and feature not in names:
            table.add_typed(feature, Sparse.of_pandas(tokens, [columns[place] for place in sparse]))
            rest = sorted(set(range(len(columns))).difference(sparse))
            names, columns = [names[place] for place in rest], [columns[place] for place in rest]

        features = table.add_all(names, columns).features()
        features.index = frame.index
        return features

    def _of_texts(self, column: Any) -> Features | None:
        """None if it might be one row of several features."""
        name = getattr(column, "name", None)
        name = name if isinstance(name, str) and name else None
        index = column.index if hasattr(column, "iloc") else None
        feature = _unnamed.text_feature(self.schema, name)
        if feature is None or (index is not None and self._names_features(index, name)):
            return None

        texts = Texts.of(vector_of(column, "X"), "X")
        texts.type = TextColumn.CATEGORICAL if _arrow.is_categorical(column) else TextColumn.TEXT
        return Features(np.empty((len(texts), 0)), texts=[(encoded(feature), texts)], index=index)

    def _names_features(self, index: Any, series_name: str | None) -> bool:
        """Whether a Series looks like a row of a frame."""
        if not isinstance(index[0], str):
            return False
        return series_name is None or all(map(self.schema.has, index))

    def _of_scipy(self, matrix: Any, names: Names) -> Features:
        vectors = Sparse.of_scipy(matrix, names)
        rows, width = matrix.shape
        if feature := self._sparse_feature(width, names):
            return Features(np.empty((rows, 0)), sparse=[(encoded(feature), vectors)])

        if width > MOST_FEATURES:
            raise Invalid(
                f"X has {width} columns, and the model's numeric features cannot be more than "
                f"{MOST_FEATURES}; give the matrix a name of its own, as in {{'words': X}}"
            )
        return Features(matrix.tocsr(), list(map(encoded, self._names_of(width, names))))

    def _of_matrix(self, matrix: NDArray[Any], names: Names) -> Features:
        if matrix.ndim != 2:
            raise Invalid(
                f"X needs rows of equal length, and has the shape {matrix.shape}; "
                "use X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row"
            )
        rows, width = matrix.shape
        if width > MOST_FEATURES and not _unnamed.has_matrix(self.schema):
            raise Invalid(f"X has {width} columns, and a model can have {MOST_FEATURES} features")

        matrix = matrix if isinstance(matrix, np.ma.MaskedArray) else np.asarray(matrix)
        given = self._names_of(width, names)
        if matrix.dtype.kind not in "biuf" or _typed.has_wide_integers(np.asarray(matrix)):
            columns = given or names or _unnamed.numeric_features(self.schema, width)
            table = self._table(rows).add_all(columns, matrix.T)
            if given or not table.is_numeric() or (table.has_gaps() and self.schema.is_empty()):
                return table.features()
            matrix = table.matrix()
        elif given and not self.schema.may_be_sparse(MATRIX):
            return self._of_columns(given, matrix.T, rows)

        if isinstance(matrix, np.ma.MaskedArray):
            matrix = np.ma.filled(matrix.astype(float), np.nan)
        return Features(matrix, list(map(encoded, given)))

    def _sparse_feature(self, width: int, names: Names) -> str | None:
        named = [] if names is None or isinstance(names, range) else list(map(name_of, names))
        return _unnamed.sparse_feature(self.schema, width, named, self.is_learned)

    def _names_of(self, width: int, names: Names) -> list[str]:
        """Empty if the columns go by position."""
        if names is not None and not isinstance(names, range):
            return list(map(name_of, names))
        return _unnamed.array_features(self.schema, width, self.is_learned, names is not None)

    def _folded(self, features: Features) -> Features:
        """A model that learned a sparse matrix takes x0, x1, ... as the columns of that."""
        numbers = [number_of(name.decode(errors="replace")) for name in features.names]
        indices = [number for number in numbers if number is not None]
        is_numbered = indices and len(indices) == len(numbers)
        is_numbered = is_numbered and encoded(MATRIX) not in features.given_names()
        if not (is_numbered and _unnamed.has_matrix(self.schema)):
            return features

        vectors = Sparse.of_dense(features.numbers, indices)
        no_numbers = np.empty((len(features), 0))
        sparse = [*features.sparse, (encoded(MATRIX), vectors)]
        return replace(features, numbers=no_numbers, names=[], sparse=sparse)


def _is_floats(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f"


def _is_double(value: object) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < _typed.EXACT)


def _sparse_places(columns: list[Any]) -> list[int]:
    """Of the columns that leave out their zeros or, in a frame of only sparse ones, their gaps."""
    dtypes = [column.dtype for column in columns]
    fills = {
        place: dtype.fill_value
        for place, dtype in enumerate(dtypes)
        if hasattr(dtype, "fill_value") and dtype.kind in "biuf"
    }
    is_whole = len(fills) == len(columns)
    return [place for place, fill in fills.items() if (is_whole if is_missing(fill) else fill == 0)]
