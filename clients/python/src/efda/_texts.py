"""Labels, ids and texts as the protocol has them: distinct values, and a code for each row."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda import _arrow, _wire
from efda._errors import Invalid
from efda.v1.events_pb2 import TextColumn

_FLOATS = (float, np.floating)
_SHORT_BYTES = 32


def is_missing(value: object) -> bool:
    if isinstance(value, _FLOATS):
        return math.isnan(value)
    if type(value) is int:
        return False
    if isinstance(value, str):
        return not value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return bool(np.isnat(value))
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def text_of(value: object) -> str:
    """Empty for a missing value. 1.0 is "1", since a gap turns a column of integers into floats."""
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def encoded(text: str) -> bytes:
    """A text that is not valid stays so, and the daemon refuses its row alone."""
    return text.encode(errors="surrogatepass")


def vector_of(column: Any, what: str) -> NDArray[Any]:
    """A one-dimensional array, whose elements are as they were given."""
    if type(column) is not np.ndarray:
        column = _arrow.unwrapped(column)
    if isinstance(column, list | tuple) and column and isinstance(column[0], tuple):
        array = np.fromiter(column, object)  # Tuples can be labels.
    elif isinstance(column, list | tuple):
        array = np.array(column, dtype=object)
    elif isinstance(column, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(column), np.array(None), column.data)
    elif hasattr(column, "isna") and not isinstance(getattr(column, "dtype", None), np.dtype):
        array = column.to_numpy(dtype=object)  # Otherwise pandas makes floats of integers.
    else:
        array = np.asarray(column)

    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        got = f"the shape {array.shape}" if array.ndim else type(column).__name__
        raise Invalid(f"{what} needs one value a row, as a list or an array; got {got}")
    return array


def factorise(column: Any, what: str) -> tuple[Sequence[Any], NDArray[Any]]:
    """Values, and each row's index among them."""
    if hasattr(column, "cat") and hasattr(column, "factorize"):
        return [None, *column.cat.categories], column.cat.codes.to_numpy().astype(np.intp) + 1

    array = vector_of(column, what)
    if array.dtype.kind == "b":
        return [np.False_, np.True_], array
    if array.dtype.kind in "iu" and array.size:
        low, high = array.min(), array.max()
        if (span := int(high) - int(low)) < min(128, array.size):  # Much quicker than sorting.
            return list(low + np.arange(span + 1, dtype=array.dtype)), array - low
    if array.dtype.kind in "iufmM":
        values, codes = np.unique(array, return_inverse=True)
        return list(values), codes

    try:
        return factorise_cells(array.tolist())
    except TypeError as error:
        raise Invalid(f"{what} needs one value a row: {error}") from None


def factorise_cells(cells: Sequence[Any]) -> tuple[list[Any], NDArray[Any]]:
    places: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    return list(places), codes


@dataclass
class Texts:
    values: list[bytes]
    codes: NDArray[Any]
    type: "TextColumn.Type" = TextColumn.UNTYPED  # Of a new feature.

    @classmethod
    def of(cls, column: Any, what: str, spell: Callable[[Any], str] = text_of) -> "Texts":
        values, codes = factorise(column, what)
        return cls([encoded(spell(value)) for value in values], codes)

    def __len__(self) -> int:
        return len(self.codes)

    def is_long(self) -> bool:
        return max(map(len, self.values), default=0) > _SHORT_BYTES

    def row_bytes(self) -> NDArray[Any]:
        return self._sizes.take(self.codes)

    def has_value(self, rows: slice) -> bool:
        return bool(self._sizes.take(self.codes[rows]).any())

    def encode(self, rows: slice, name: bytes = b"") -> _wire.Pieces:
        values, codes = self.values, self.codes[rows]
        is_part = len(codes) < len(self.codes) or len(codes) < len(values)
        if is_part and (len(values) > max(128, len(codes) // 4) or self.is_long()):
            used, codes = np.unique(codes, return_inverse=True)
            values = [values[place] for place in used.tolist()]

        head = TextColumn(name=name, values=values, type=self.type).SerializeToString()
        return [
            head,
            *_wire.field(TextColumn.CODES_FIELD_NUMBER, _wire.varints(codes, len(values))),
        ]

    @cached_property
    def _sizes(self) -> NDArray[Any]:
        return np.fromiter(map(len, self.values), np.int64, len(self.values))
