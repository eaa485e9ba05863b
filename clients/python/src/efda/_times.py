"""Python's times: as ISO 8601 for a feature, and as Unix seconds for an event."""

from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda._errors import Invalid
from efda._texts import Texts, encoded, is_missing, vector_of
from efda.v1.events_pb2 import TextColumn

_SECOND = np.timedelta64(1, "s")


def iso_of(moment: date | np.datetime64) -> str:
    if isinstance(moment, np.datetime64):
        return _written(np.array([moment]))[0]
    if isinstance(moment, datetime) and (offset := moment.utcoffset()) is not None:
        return moment.replace(tzinfo=None).isoformat() + _zone_of(offset.total_seconds())
    return moment.isoformat()


def times_of(column: Any) -> Texts:
    """Of NumPy's or pandas' datetime64. Each time is as the clock of its zone showed it."""
    if getattr(column.dtype, "tz", None) is None:
        texts = _written(np.asarray(column))
    else:
        zoned = getattr(column, "array", column)
        local = np.asarray(zoned.tz_localize(None))
        offsets = np.nan_to_num((local - np.asarray(zoned.tz_convert(None))) / _SECOND).tolist()
        zones = {offset: _zone_of(offset) for offset in set(offsets)}
        pairs = zip(_written(local), offsets, strict=True)
        texts = [text and text + zones[offset] for text, offset in pairs]
    return Texts(list(map(encoded, texts)), np.arange(len(texts)), TextColumn.TIME)


def unix_seconds(times: Any) -> NDArray[Any]:
    """A time without a zone is in UTC."""
    array = vector_of(times, "times")
    if array.dtype.kind == "M":
        return np.asarray((array - np.datetime64(0, "s")) / _SECOND)
    if array.dtype.kind in "iuf":
        return array.astype(float)
    return np.array([_seconds_of(moment) for moment in array.tolist()], float)


def _written(moments: NDArray[Any]) -> list[str]:
    """Empty for NaT."""
    is_given = ~np.isnat(moments)
    if np.datetime_data(moments.dtype)[0] in ("Y", "M", "W", "D"):
        moments = moments.astype("M8[D]")
    else:
        whole = moments.astype("M8[s]")
        moments = whole if (whole == moments)[is_given].all() else moments.astype("M8[us]")

    texts: list[str] = np.where(is_given, np.datetime_as_string(moments), "").tolist()
    return texts


def _zone_of(offset_seconds: float) -> str:
    """ISO 8601 has no seconds in a zone, though local mean times do."""
    hours, minutes = divmod(round(abs(offset_seconds) / 60), 60)
    return f"{'-' if offset_seconds < 0 else '+'}{hours:02}:{minutes:02}"


def _seconds_of(moment: Any) -> float:
    if is_missing(moment):
        return np.nan
    if isinstance(moment, np.datetime64):
        return float((moment - np.datetime64(0, "s")) / _SECOND)
    if isinstance(moment, datetime):
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if isinstance(moment, date):
        return datetime.combine(moment, time(), UTC).timestamp()
    try:
        return float(moment)
    except (TypeError, ValueError):
        raise Invalid(f"times needs datetimes or Unix seconds, and has {moment!r}") from None
