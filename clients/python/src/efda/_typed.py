"""What Python's own types say of a column. All that a text may mean is for the daemon to read."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from efda._bags import Entries
from efda._errors import Invalid
from efda._texts import Texts, encoded, factorise, factorise_cells, is_missing, text_of
from efda._times import iso_of, times_of
from efda.v1.events_pb2 import TextColumn

EXACT = 2**53  # A double holds every integer below it.

_PLAIN_NUMBERS = {float, int, bool, type(None)}
_PLAIN_TEXTS = {str, Entries, type(None)}


class Digits(Texts):
    """Integers that a double would round, and so are written out."""


# None is a column with neither a value nor a type.
Typed = NDArray[Any] | Texts | None


def has_wide_integers(array: NDArray[Any]) -> bool:
    if array.dtype.kind not in "iu" or array.itemsize < 8 or array.size == 0:
        return False
    return int(array.max()) >= EXACT or int(array.min()) <= -EXACT


def is_gap(numbers: NDArray[Any]) -> bool:
    """Whether there are rows, and none has a value."""
    return len(numbers) > 0 and numbers[0] != numbers[0] and bool(np.isnan(numbers).all())


def of_array(column: Any, what: str) -> Typed:
    """For NumPy's and pandas' numbers and times."""
    kind = column.dtype.kind
    if kind in "mM" and isinstance(column, np.ma.MaskedArray):
        column = column.filled(column.dtype.type("NaT"))
    if kind == "M":
        return times_of(column)
    if kind == "m":
        return np.asarray(np.asarray(column) / np.timedelta64(1, "s"))

    values, gaps = _values_and_gaps(column)
    if has_wide_integers(values):
        return _digits_of(column, what)
    return values if gaps is None else np.where(gaps, np.nan, values)


def of_cells(cells: list[Any], kinds: set[type], what: str) -> Typed:
    """For Python's objects, whose types are `kinds`. None of them is nested."""
    if not kinds <= _PLAIN_NUMBERS and not kinds <= _PLAIN_TEXTS:
        is_time = any(issubclass(kind, date | np.datetime64) for kind in kinds)
        is_time = is_time and all(_is_time(cell) or is_missing(cell) for cell in cells)
        cells = [cell if type(cell) is str else _plain(cell, what) for cell in cells]
        kinds = set(map(type, cells))
        if is_time:
            return _texts_of(cells, TextColumn.TIME)

    if kinds <= _PLAIN_NUMBERS:
        return _numbers_of(cells, kinds, what)
    if not kinds <= _PLAIN_TEXTS:
        cells = list(map(text_of, cells))
    return _texts_of(cells, TextColumn.SPARSE if Entries in kinds else TextColumn.ANY)


def of_categories(column: Any, what: str) -> Texts:
    values, codes = factorise(column, what)
    return Texts([encoded(text_of(value)) for value in values], codes, TextColumn.CATEGORICAL)


def _values_and_gaps(column: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    if type(column) is np.ndarray:
        return column, None
    if isinstance(column, np.ma.MaskedArray):
        return column.filled(0), np.ma.getmaskarray(column)
    if hasattr(column.dtype, "numpy_dtype"):
        dtype = column.dtype.numpy_dtype
        return column.to_numpy(dtype, na_value=dtype.type(0)), np.asarray(column.isna())
    return np.asarray(column), None


def _is_time(cell: Any) -> bool:
    return isinstance(cell, date | np.datetime64)


def _plain(cell: Any, what: str) -> str | float | None:
    if isinstance(cell, Enum):
        cell = cell.value
    if is_missing(cell):
        return None
    if isinstance(cell, Entries):
        return cell
    if isinstance(cell, str | bytes | UUID | time):
        return text_of(cell)
    if _is_time(cell):
        return iso_of(cell)

    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, complex | np.complexfloating) or not isinstance(cell, Number | np.bool_):
        raise Invalid(f"{what} has {cell!r}; turn it into a real number or text, or leave it out")
    return _number_of(cell)


def _number_of(cell: Any) -> float:
    """An integer stays one, even if it is a Decimal."""
    is_whole = (
        not isinstance(cell, float | np.floating) and abs(cell) < np.inf and cell == int(cell)
    )
    return int(cell) if is_whole else float(cell)


def _numbers_of(cells: list[Any], kinds: set[type], what: str) -> Typed:
    if int in kinds and any(type(cell) is int and abs(cell) >= EXACT for cell in cells):
        return _digits_of(cells, what)
    numbers = np.array(cells, float)
    return None if len(numbers) == 0 or is_gap(numbers) else numbers


def _digits_of(column: Any, what: str) -> Digits:
    values, codes = factorise(column, what)
    return Digits([encoded(text_of(value)) for value in values], codes, TextColumn.ANY)


def _texts_of(cells: Sequence[str | None], kind: "TextColumn.Type") -> Texts | None:
    values, codes = factorise_cells(cells)
    return Texts([encoded(text or "") for text in values], codes, kind) if any(values) else None
