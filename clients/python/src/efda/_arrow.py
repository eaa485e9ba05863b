"""The columns of Polars and Arrow, as arrays or lists.

Their own conversions make floats of integers that have a null, and drop a time's zone.
"""

from typing import Any

import numpy as np


def unwrapped(column: Any) -> Any:
    """An array, masked where integers have nulls, or a list. Any other column stays as it is."""
    column = _without_pandas(column)
    if _package_of(column) == "polars" and hasattr(column, "dtype"):
        return _of_polars(column)
    if _package_of(column) == "pyarrow" and hasattr(column, "null_count"):
        return _of_arrow(column)
    return column


def is_categorical(column: Any) -> bool:
    """By its type, in pandas, Polars or Arrow."""
    column = _without_pandas(column)
    if _package_of(column) == "pyarrow":
        return type(getattr(column, "type", None)).__name__ == "DictionaryType"
    return type(getattr(column, "dtype", None)).__name__ in (
        "CategoricalDtype",
        "Categorical",
        "Enum",
    )


def _package_of(column: Any) -> str:
    return type(column).__module__.partition(".")[0]


def _without_pandas(column: Any) -> Any:
    if not hasattr(getattr(column, "dtype", None), "pyarrow_dtype"):
        return column
    return getattr(column, "array", column).__arrow_array__()


def _of_polars(column: Any) -> Any:
    dtype = column.dtype
    name = type(dtype).__name__
    if dtype.is_integer() and not name.endswith("128"):
        values = column.fill_null(0).to_numpy()
        has_nulls = column.null_count() > 0
        return np.ma.array(values, mask=column.is_null().to_numpy()) if has_nulls else values

    is_plain_time = name in ("Date", "Datetime") and not getattr(dtype, "time_zone", None)
    is_plain = dtype.is_float() or is_plain_time or name == "Boolean"
    return column.to_numpy() if is_plain else column.to_list()


def _of_arrow(column: Any) -> Any:
    import pyarrow as pa  # type: ignore[import-untyped]

    kind = column.type
    if pa.types.is_integer(kind) and column.null_count > 0:
        return np.ma.array(np.asarray(column.fill_null(0)), mask=np.asarray(column.is_null()))
    if pa.types.is_timestamp(kind) and kind.tz:
        return column.cast(pa.timestamp("us", kind.tz), safe=False).to_pylist()
    if pa.types.is_map(kind):
        return [None if pairs is None else dict(pairs) for pairs in column.to_pylist()]
    if pa.types.is_primitive(kind):
        return np.asarray(column)
    return column.to_pylist()
