"""A model's features, as far as they decide how rows are sent: above all, rows without names."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from efda._connection import Connection
from efda._errors import NotFound
from efda._features import MOST_FEATURES

MATRIX = "x"  # The feature that a sparse matrix becomes.
OTHER_KEYS = "*"  # The sparse feature of a row's rare keys, if it has thousands of those.

_NUMBERED = re.compile(r"x(0|[1-9]\d*)")
_STEP = re.compile(r"[.\[]")
_NOT_NUMERIC = ("categorical", "text", "time", "sparse")

# These model the covariance of numbers, and would only count the entries of a sparse feature.
_GAUSSIAN_KINDS = ("lda", "qda", "rda", "pda", "fda", "mda")


def name_of(column: object) -> str:
    """The daemon calls columns without names x0, x1, ..."""
    if type(column) is str:
        return column
    return f"x{column}" if isinstance(column, int | np.integer) else str(column)


def number_of(name: str) -> int | None:
    """3 for x3."""
    return int(name[1:]) if _NUMBERED.fullmatch(name) else None


class Schema:
    """One for each handle. In the usual cases, a stream of rows costs no question to the daemon."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._connection = connection
        self._model = model
        self._kind = ""
        self._types: dict[str, str] = {}
        self.refresh()

        self._sent: set[str] = set()  # Columns that have had a value.
        self._flattened: set[str] = set()
        self._paths: tuple[object, set[str]] = (None, set())  # With the types that they are of.
        self._width_in_place: int | None = None  # An array of this width needs no names.
        self._is_new = False  # It had no features when a publisher began, and has been sent none.

        # The columns that came as numbers or gaps. The model has them in another order, or not as
        # numbers, if one began with gaps or holds codes.
        self._order = dict.fromkeys(self._numeric())
        self._was_displaced = False

    def has(self, name: str) -> bool:
        """False also for a feature that another program has added lately."""
        return name in self._types or name in self._sent

    def has_within(self, path: str) -> bool:
        """Whether it has the feature `path`, or one that is nested in it."""
        if self._paths[0] is not self._types:
            parents = (one[: end.start()] for one in self._types for end in _STEP.finditer(one))
            self._paths = (self._types, {*self._types, *parents})
        return path in self._paths[1]

    def note(self, sent: Iterable[str], order: Sequence[str], is_displaced: bool) -> None:
        """Takes note of columns that go to be learned."""
        if len(self._sent) + len(self._order) < 4 * MOST_FEATURES:
            self._sent.update(sent)
            self._order = self._order | dict.fromkeys(order)
        self._is_new = False
        self._was_displaced |= is_displaced
        if is_displaced:
            self._width_in_place = None

    def is_empty(self) -> bool:
        return not (self._types or self._sent or self.refresh())

    def is_sparse(self, name: str, is_learned: bool) -> bool:
        if name not in self._types and name not in self._flattened:
            self.refresh()
            if is_learned or self.has_within(name):
                self._flattened.add(name)
        return self.may_be_sparse(name)

    def may_be_sparse(self, name: str) -> bool:
        """Quick, and perhaps out of date."""
        return self._types.get(name) == "sparse"

    def expect_sparse(self, name: str) -> None:
        """Rows that make it so are on their way."""
        if name not in self._types:
            self._types = self._types | {name: "sparse"}

    def text_feature(self, name: str | None) -> str | None:
        """The feature that a lone column of texts is, if that is clear."""
        if name not in self._types and (name or len(self._types) != 1):
            self.refresh()
        if not self._types or name in self._types:
            return name or "text"

        texts = [one for one, kind in self._types.items() if kind == "text"]
        if len(self._types) == 1 and not self._numeric():
            texts = list(self._types)
        return texts[0] if len(texts) == 1 else None

    def sparse_feature(self, width: int, names: Sequence[str], is_learned: bool) -> str | None:
        """The feature that a sparse matrix is. None if each of its columns is a feature."""
        if self.may_be_sparse(MATRIX):
            return MATRIX
        if (declared := self._lone_sparse()) and len(self._types) == 1:
            return declared

        self.refresh()
        self._width_in_place = None
        if self.may_be_sparse(MATRIX):
            return MATRIX
        if any(name in self._types for name in names) or self._has_numbered():
            return None
        if not names and (numeric := self._numeric()):
            return None if len(numeric) == width else self._lone_sparse()
        if declared := self._lone_sparse():
            return declared
        if self._kind in _GAUSSIAN_KINDS and width <= MOST_FEATURES:
            return None

        if is_learned:
            self.expect_sparse(MATRIX)
        return MATRIX

    def is_matrix(self) -> bool:
        """Whether the model has a sparse matrix in place of the features x0, x1, ..."""
        self.refresh()
        return self.may_be_sparse(MATRIX) and not self._has_numbered()

    def names_by_position(self, width: int, is_learned: bool, is_numbered: bool) -> list[str]:
        """The features that an array's columns are. Empty if the daemon needs no names for them.

        With `is_numbered`, they are x0, x1, ..., whatever else the model has.
        """
        if width == self._width_in_place:
            return []

        if not (self._is_new and is_learned):
            self.refresh()
        self._is_new = False
        names = self._names_by_position(width, is_numbered)
        if names == self._numeric() or not names:
            self._width_in_place = width if self._types or is_learned else None
            return []
        return names

    def prepare_for_feed(self) -> None:
        """Asks now, so that a publisher of arrays need not wait for a daemon that is down."""
        self.refresh()
        width = len(self._types)
        self._is_new = not self._types and not self._sent
        if width and self._names_by_position(width, is_numbered=False) in ([], self._numeric()):
            self._width_in_place = width

    def numeric_names(self, width: int) -> list[str]:
        """The model's numeric features if there are so many, or else x0, x1, ..."""
        if len(self._numeric()) != width:
            self.refresh()
        numeric = self._numeric()
        return numeric if len(numeric) == width else [f"x{place}" for place in range(width)]

    def _names_by_position(self, width: int, is_numbered: bool) -> list[str]:
        numeric = self._numeric()
        numbered = [f"x{place}" for place in range(width)]
        if not self._types:
            return []
        if is_numbered or set(numeric) == set(numbered):
            return numbered
        if not numeric and self.may_be_sparse(MATRIX):
            return numbered

        if len(numeric) == width:
            ordered = [name for name in self._order if self._is_numeric(name)]
            return ordered if self._was_displaced and len(ordered) == width else []
        if len(self._order) == width and not self._types.keys().isdisjoint(self._order):
            return list(self._order)

        # Features that are simply fewer than the columns mean a wrong array, which is refused.
        has_holes = list(self._types) != numbered[: len(numeric)]
        return numbered if has_holes and self._types.keys() <= set(numbered) else []

    def _is_numeric(self, name: str) -> bool:
        return self._types.get(name, "text") not in _NOT_NUMERIC

    def _numeric(self) -> list[str]:
        return list(filter(self._is_numeric, self._types))

    def _has_numbered(self) -> bool:
        return any(number_of(name) is not None for name in self._types)

    def _lone_sparse(self) -> str | None:
        sparse = [name for name, kind in self._types.items() if kind == "sparse"]
        return sparse[0] if len(sparse) == 1 else None

    def refresh(self) -> dict[str, str]:
        try:
            reply = self._connection.ask(show={"model": self._model, "summary_only": True})
        except NotFound:  # The default model, before its first use.
            self._types = {}
        else:
            spec = reply.report.summary.spec
            self._kind, self._types = spec.kind, {one.name: one.type for one in spec.features}
        return self._types
