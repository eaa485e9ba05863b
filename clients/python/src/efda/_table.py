"""Gathers named columns of any kind into Features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _arrow, _typed
from efda._bags import NESTED
from efda._errors import Invalid
from efda._features import MOST_FEATURES, Features
from efda._nested import Flattener
from efda._schema import OTHER_KEYS, Schema, name_of
from efda._sparse import Sparse
from efda._texts import Texts, encoded, vector_of


class TableBuilder:
    def __init__(self, schema: Schema, is_learned: bool, rows: int | None = None) -> None:
        self._schema = schema
        self._is_learned = is_learned
        self._rows = rows
        self._columns: list[tuple[str, _typed.Typed | Sparse]] = []

    def add(self, name: str, column: Any) -> None:
        """A column whose values are nested becomes several."""
        if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind == "f":
            self.add_typed(name, column)
            return

        what = f"the column {name!r}"
        dtype = getattr(column, "dtype", None)
        if isinstance(dtype, np.dtype) and not hasattr(column, "tocsr"):
            self._add_values(name, column.to_numpy() if hasattr(column, "iloc") else column, what)
        elif isinstance(column, Mapping):
            for key, part in column.items():
                self.add(f"{name}.{key}", part)
        elif hasattr(column, "tocsr"):
            self.add_typed(name, Sparse.of_scipy(column))
        elif _arrow.is_categorical(column):
            self.add_typed(name, _typed.of_categories(column, what))
        else:
            self._add_values(name, _arrow.unwrapped(column), what)

    def add_all(self, names: Iterable[object], columns: Iterable[Any]) -> "TableBuilder":
        for name, column in zip(names, columns, strict=True):
            self.add(name_of(name), column)
        return self

    def add_records(self, records: Sequence[Mapping[Any, Any]]) -> "TableBuilder":
        for record in records:
            if type(record) is not dict and not isinstance(record, Mapping):
                raise Invalid(f"X needs a dictionary for each row, and has {record!r:.40}")

        keys = _keys_of(records)
        if len(keys) > MOST_FEATURES and not self._schema.may_be_sparse(OTHER_KEYS):
            self._schema.refresh()
        if len(keys) > MOST_FEATURES or self._schema.may_be_sparse(OTHER_KEYS):
            return self._add_rows(records, are_whole=True)
        columns = _columns_of(records, keys)
        kinds = [set(map(type, cells)) for cells in columns.values()]
        if any(map(_has_nested, kinds)):
            return self._add_rows(records, are_whole=True)

        for (key, cells), own in zip(columns.items(), kinds, strict=True):
            self._add_cells(name_of(key), cells, own)
        return self

    def add_typed(self, name: str, column: _typed.Typed | Sparse) -> None:
        if column is not None:
            self._check_rows(name, len(column))
        self._columns.append((name, column))

    def is_numeric(self) -> bool:
        """Whether a matrix of doubles could hold it."""
        return not any(isinstance(column, Texts | Sparse) for _, column in self._columns)

    def has_gaps(self) -> bool:
        return any(column is None for _, column in self._columns)

    def matrix(self) -> NDArray[Any]:
        """Of a numeric table, with every column in its place."""
        matrix = np.full((self._rows or 0, len(self._columns)), np.nan)
        for place, (_, column) in enumerate(self._columns):
            if column is not None:
                matrix[:, place] = column
        return matrix

    def features(self) -> Features:
        """A column without a value is left out of learning until the model has a type for it."""
        features = Features(None)
        numbers = []
        sent = []
        for name, column in self._columns:
            if column is None:
                continue
            key, is_known = encoded(name), self._schema.has(name)
            if isinstance(column, Sparse):
                features.sparse.append((key, column))
            elif isinstance(column, Texts):
                features.texts.append((key, column))
                if self._is_learned and not is_known:
                    features.untyped.add(key)
            else:
                if _typed.is_gap(column):
                    if self._is_learned and not is_known:
                        continue
                    features.gaps.add(key)
                features.names.append(key)
                numbers.append(column)
            sent.append(name)

        features.numbers = np.array(numbers).T if numbers else np.empty((self._rows or 0, 0))
        if self._is_learned:
            order = [name for name, column in self._columns if _may_be_number(column)]
            self._schema.note(sent, order, is_displaced=len(order) > len(numbers))
        return features

    def _add_values(self, name: str, column: Any, what: str) -> None:
        kind = getattr(getattr(column, "dtype", None), "kind", "O")
        if kind == "c":
            raise Invalid(f"{what} has {column.dtype}; turn it into real numbers, or leave it out")
        if kind in "biuf" and column.ndim == 2 and column.shape[1] != 1:
            self._add_vectors(name, np.asanyarray(column))
        elif kind in "biufmM" and column.ndim == 1:
            self.add_typed(name, _typed.of_array(column, what))
        else:
            cells = _cells_of(column, what)
            self._check_rows(name, len(cells))
            self._add_cells(name, cells, set(map(type, cells)))

    def _add_cells(self, name: str, cells: list[Any], kinds: set[type]) -> None:
        if not _has_nested(kinds):
            self.add_typed(name, _typed.of_cells(cells, kinds, f"the column {name!r}"))
        elif (vectors := _stacked(cells, kinds)) is not None:
            self._add_vectors(name, vectors)
        else:
            self._add_rows([{name: cell} for cell in cells])

    def _add_vectors(self, name: str, vectors: NDArray[Any]) -> None:
        self._check_rows(name, len(vectors))
        if self._schema.is_sparse(name, self._is_learned):
            self._add_rows([{name: vector} for vector in vectors])
            return
        for place, column in enumerate(vectors.T):
            self.add(f"{name}[{place}]", column)

    def _add_rows(
        self, records: Sequence[Mapping[Any, Any]], are_whole: bool = False
    ) -> "TableBuilder":
        rows = Flattener(self._schema, self._is_learned, are_whole).flatten(records)
        for name, cells in _columns_of(rows, _keys_of(rows)).items():
            self._add_cells(name, cells, set(map(type, cells)))
        return self

    def _check_rows(self, name: str, rows: int) -> None:
        if self._rows not in (None, rows):
            raise Invalid(
                f"the column {name!r} has {rows} rows, and those before it have {self._rows}"
            )
        self._rows = rows


def _keys_of(records: Sequence[Mapping[Any, Any]]) -> list[Any]:
    return list({key: None for record in records for key in record})


def _columns_of(records: Sequence[Mapping[Any, Any]], keys: list[Any]) -> dict[Any, list[Any]]:
    if len(keys) > MOST_FEATURES:
        raise Invalid(
            f"X has {len(keys)} columns, such as {keys[-1]!r}, and a model can have "
            f"{MOST_FEATURES} features"
        )
    return {key: [record.get(key) for record in records] for key in keys}


def _cells_of(column: Any, what: str) -> list[Any]:
    if isinstance(column, list | tuple):
        return list(column)
    cells: list[Any] = (
        column.tolist()
        if isinstance(column, np.ndarray) and column.shape[1:] not in ((), (1,))
        else vector_of(column, what).tolist()
    )
    return cells


def _has_nested(kinds: set[type]) -> bool:
    return any(kind not in (float, int, str) and issubclass(kind, NESTED) for kind in kinds)


def _stacked(cells: list[Any], kinds: set[type]) -> NDArray[Any] | None:
    """Vectors of one length and type, such as embeddings, as a matrix: a shortcut."""
    if kinds == {np.ndarray}:
        layouts = {(cell.shape, cell.dtype) for cell in cells}
        is_regular = len(layouts) == 1 and cells[0].ndim == 1 and cells[0].dtype.kind in "biuf"
    else:
        is_regular = kinds <= {list, tuple} and len(set(map(len, cells))) == 1
        is_regular = is_regular and all(set(map(type, cell)) == {float} for cell in cells)
    return np.array(cells) if is_regular else None


def _may_be_number(column: _typed.Typed | Sparse) -> bool:
    return column is None or isinstance(column, np.ndarray | _typed.Digits)
