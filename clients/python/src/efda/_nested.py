"""Dictionaries and lists within a row, flattened as those of a JSON file are."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from efda._errors import Invalid
from efda._texts import is_missing, text_of

NESTED = (Mapping, list, tuple, Set, np.ndarray)

_MOST_DEPTH = 64  # Which also ends a dictionary that contains itself.
_SPECIAL = re.compile(r"[\s:\\]", re.ASCII)

IsSparse = Callable[[str], bool]  # Whether the model's feature of that name is.


class Entries(str):
    """A bag of tokens or a sparse vector, as the protocol writes one: `word 17:0.5`."""

    __slots__ = ()


def flattened(items: Iterable[tuple[str, Any]], is_sparse: IsSparse) -> dict[str, Any]:
    """One row's plain values and Entries, under names such as `card.country` and `pixels[3]`."""
    row: dict[str, Any] = {}

    def add(name: str, value: Any, depth: int) -> None:
        if type(value) not in (str, float, int) and isinstance(value, NESTED):
            value = value.tolist() if isinstance(value, np.ndarray) else value
            if depth == _MOST_DEPTH:
                raise Invalid(f"{name[:40]!r}... is nested more than {_MOST_DEPTH} deep")
            if (entries := _entries_of(name, value, is_sparse)) is None:
                for part_name, part in _parts_of(name, value):
                    add(part_name, part, depth + 1)
                return
            value = entries

        if name in row:
            raise Invalid(f"a row has two values for {name!r}; keep one")
        row[name] = value

    for name, value in items:
        add(name, value, 0)
    return row


def _parts_of(name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(f"{name}.{key}", part) for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [(f"{name}[{place}]", part) for place, part in enumerate(value)]
    return [(name, value)]  # It was an array without dimensions.


def _entries_of(name: str, value: Any, is_sparse: IsSparse) -> Entries | None:
    """None for a value whose parts are features of their own."""
    if isinstance(value, Mapping):
        return _vector_of(name, value) if value and is_sparse(name) else None
    if isinstance(value, Set):
        return _bag_of(sorted(map(text_of, value)))
    if not isinstance(value, list | tuple) or not value:
        return None

    kinds = set(map(type, value))
    if kinds == {str}:
        return _bag_of(value)
    if any(issubclass(kind, NESTED) for kind in kinds):
        return None
    if any(issubclass(kind, str | bytes) for kind in kinds) or is_sparse(name):
        return _bag_of(list(map(text_of, value)))
    return None


def _bag_of(tokens: list[str] | tuple[str, ...]) -> Entries:
    is_plain = not _SPECIAL.search("".join(tokens))
    return Entries(" ".join(filter(None, tokens if is_plain else map(_escaped, tokens))))


def _vector_of(name: str, values: Mapping[Any, Any]) -> Entries:
    entries = []
    for token, value in values.items():
        if is_missing(value):
            continue
        if not isinstance(value, float | int | np.bool_ | Real):
            raise Invalid(f"the sparse feature {name!r} needs numbers, and has {value!r}")
        entries.append(f"{_escaped(str(token))}:{float(value)}")
    return Entries(" ".join(entries))


def _escaped(token: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", token)
