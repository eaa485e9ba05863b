"""Dictionaries and lists within rows, flattened as those of a JSON file are.

lib/input/json_format.cc and json_keys.cc have the same rules.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from numbers import Number
from typing import Any

import numpy as np

from efda._bags import NESTED, bag_of, check_depth, entries_of
from efda._errors import Invalid
from efda._features import MOST_FEATURES
from efda._schema import OTHER_KEYS, Schema, name_of
from efda._texts import is_missing

Row = dict[str, Any]

# Dictionaries with more keys than this, each with under a quarter of them, are a sparse feature.
_MANY_KEYS = 100


class Flattener:
    """For one block: of whole rows, or of the values of one column."""

    def __init__(self, schema: Schema, is_learned: bool, has_whole_rows: bool) -> None:
        self._schema = schema
        self._is_learned = is_learned
        self._is_sparse: dict[str, bool] = {
            OTHER_KEYS: has_whole_rows and schema.may_be_sparse(OTHER_KEYS)
        }
        self._common: set[str] = set()  # Outermost keys that stay columns, though others do not.
        self._objects: Counter[str] = Counter()
        self._keys: defaultdict[str, Counter[Any]] = defaultdict(Counter)

    def flatten(self, records: Sequence[Mapping[Any, Any]]) -> list[Row]:
        """Plain values and Entries, under names such as `card.country` and `pixels[3]`."""
        rows = list(map(self._row_of, records))
        if self._is_learned and self._find_sparse():
            rows = list(map(self._row_of, records))
        return rows

    def _row_of(self, record: Mapping[Any, Any]) -> Row:
        row: Row = {}
        self._add_dictionary(row, OTHER_KEYS, record, 0)
        return row

    def _add(self, row: Row, name: str, value: Any, depth: int) -> None:
        if type(value) in (str, float, int) or not isinstance(value, NESTED):
            if name in row:
                raise Invalid(f"a row has two values for {name!r}; keep one")
            row[name] = value
            return

        check_depth(name, depth)
        if isinstance(value, np.ndarray):
            self._add(row, name, value.tolist(), depth)
        elif len(value) == 0:
            return
        elif isinstance(value, Mapping):
            self._add_dictionary(row, name, value, depth)
        elif isinstance(value, Set) or not _has_only_numbers(value, depth) or self._pools(name):
            self._is_sparse[name] = True
            self._add(row, name, bag_of(value), depth)
        else:
            for place, part in enumerate(value):
                self._add(row, f"{name}[{place}]", part, depth + 1)

    def _add_dictionary(self, row: Row, name: str, value: Mapping[Any, Any], depth: int) -> None:
        pools = self._pools(name)
        if not pools:
            self._objects[name] += 1
            self._keys[name].update(iter(value))

        pooled = []
        for key, part in value.items():
            path = f"{name}.{key}" if depth else name_of(key)
            if pools and path not in self._common and not self._schema.has_within(path):
                pooled.append((key, part))
            else:
                self._add(row, path, part, depth + 1)
        if pooled:
            self._add(row, name, entries_of(pooled), depth)

    def _pools(self, name: str) -> bool:
        if name not in self._is_sparse:
            self._is_sparse[name] = self._schema.is_sparse(name, self._is_learned)
        return self._is_sparse[name]

    def _find_sparse(self) -> bool:
        """True if some keys have turned out to be values, as the words of {"cat": 2} are."""
        found = [name for name, keys in self._keys.items() if self._are_values(name, keys)]
        for name in found:
            self._is_sparse[name] = True
            self._schema.expect_sparse(name)
        if OTHER_KEYS in found:
            uses, rows = self._keys[OTHER_KEYS], self._objects[OTHER_KEYS]
            self._common = {name_of(key) for key in uses if 2 * uses[key] >= rows}
        return bool(found)

    def _are_values(self, name: str, keys: Counter[Any]) -> bool:
        are_rare = 4 * keys.total() < len(keys) * self._objects[name]
        if name == OTHER_KEYS:
            return len(keys) > MOST_FEATURES and are_rare
        return len(keys) > MOST_FEATURES or (len(keys) > _MANY_KEYS and are_rare)


def _has_only_numbers(values: Sequence[Any], depth: int) -> bool:
    """At any depth."""
    check_depth("a list", depth)
    for value in values:
        if isinstance(value, str):
            return False
        if type(value) is float or isinstance(value, Number | np.bool_) or is_missing(value):
            continue
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(value, list | tuple) or not _has_only_numbers(value, depth + 1):
            return False
    return True
