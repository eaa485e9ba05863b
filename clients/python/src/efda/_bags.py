"""Lists and dictionaries as the entries of a sparse feature, as those of a JSON file become."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date
from numbers import Real
from typing import Any

import numpy as np

from efda._errors import Invalid
from efda._texts import is_missing, text_of

NESTED = (Mapping, list, tuple, Set, np.ndarray)

_MOST_DEPTH = 32  # Which also ends a dictionary that contains itself.
_SPECIAL = re.compile(r"[\s:\\]", re.ASCII)
_WORD = re.compile(r"[^ \t\r\n]+")

# The number under a key such as shop_id is a code, and no amount.
_ID = re.compile(r"(?:(?<![A-Za-z])(?i:(?:uu|gu|u|p|user|item)?id)|(?<=[a-z])I[dD])$")


class Entries(str):
    """A bag of tokens or a sparse vector, as the protocol writes one: `word 17:0.5`."""

    __slots__ = ()


def check_depth(name: str, depth: int) -> None:
    if depth > _MOST_DEPTH:
        raise Invalid(f"{name[:40]!r}... is nested more than {_MOST_DEPTH} deep")


def bag_of(values: Any) -> Entries:
    """Of a list or a set."""
    is_plain = type(values) in (list, tuple) and set(map(type, values)) == {str}
    if is_plain and not _SPECIAL.search("".join(values)):
        return Entries(" ".join(filter(None, values)))
    return entries_of([("", values)])


def entries_of(items: Iterable[tuple[Any, Any]]) -> Entries:
    """Of a dictionary's items."""
    return Entries(" ".join(entry for key, value in items for entry in _pool(str(key), value, 0)))


def _pool(key: str, value: Any, depth: int) -> Iterator[str]:
    """Under a key, a number is that key's value, and anything else gives `key=word`."""
    check_depth(key, depth)
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if is_missing(value):
        return
    if key and _is_number(value) and not _ID.search(key):
        yield f"{_escaped(key)}:{float(value)}"
    elif isinstance(value, Mapping):
        for inner, part in value.items():
            yield from _pool(f"{key}.{inner}" if key else str(inner), part, depth + 1)
    elif isinstance(value, NESTED):
        for part in sorted(value, key=str) if isinstance(value, Set) else value:
            yield from _pool(key, part, depth + 1)
    elif key:
        yield from (_escaped(f"{key}={word}") for word in _WORD.findall(_as_in_json(value)))
    else:
        yield _escaped(_as_in_json(value).strip())


def _is_number(value: object) -> bool:
    return not isinstance(value, bool) and isinstance(value, float | int | Real)


def _as_in_json(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat()
    return text_of(value) if isinstance(value, bytes) else str(value)


def _escaped(token: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", token) if _SPECIAL.search(token) else token
