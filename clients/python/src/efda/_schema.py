"""A model's features as a handle last saw them, and the columns that it has sent."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from efda._connection import Connection
from efda._errors import NotFound
from efda._features import MOST_FEATURES

MATRIX = "x"  # The sparse feature of a matrix without a name.
OTHER_KEYS = "*"  # The sparse feature of a row's rare keys, if it has thousands of those.

_NUMBERED = re.compile(r"x(0|[1-9]\d*)")
_STEP = re.compile(r"[.\[]")
_NOT_NUMERIC = ("categorical", "text", "time", "sparse")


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
        self.kind = ""
        self.types: dict[str, str] = {}
        self.refresh()

        self._sent: set[str] = set()  # Columns that have had a value.
        self._flattened: set[str] = set()
        self._paths: tuple[object, set[str]] = (None, set())  # With the types that they are of.
        self.width_in_place: int | None = None  # An array of this width needs no names.
        self.is_new_to_feed = False  # It was empty when a publisher began.

        # The columns that came as numbers or gaps. The model has them in another order, or not as
        # numbers, if one began with gaps or holds codes.
        self.order = dict.fromkeys(self.numeric())
        self.was_displaced = False

    def has(self, name: str) -> bool:
        """False also for a feature that another program has added lately."""
        return name in self.types or name in self._sent

    def has_within(self, path: str) -> bool:
        """Whether it has the feature `path`, or one that is nested in it."""
        if self._paths[0] is not self.types:
            parents = (one[: end.start()] for one in self.types for end in _STEP.finditer(one))
            self._paths = (self.types, {*self.types, *parents})
        return path in self._paths[1]

    def note(self, sent: Iterable[str], order: Sequence[str], is_displaced: bool) -> None:
        """Takes note of columns that go to be learned."""
        if len(self._sent) + len(self.order) < 4 * MOST_FEATURES:
            self._sent.update(sent)
            self.order = self.order | dict.fromkeys(order)
        self.was_displaced |= is_displaced
        if is_displaced:
            self.width_in_place = None

    def is_empty(self) -> bool:
        """As last seen, and nothing has been sent by name."""
        return not (self.types or self._sent)

    def is_sparse(self, name: str, is_learned: bool) -> bool:
        if name not in self.types and name not in self._flattened:
            self.refresh()
            if is_learned or self.has_within(name):
                self._flattened.add(name)
        return self.may_be_sparse(name)

    def may_be_sparse(self, name: str) -> bool:
        """Quick, and perhaps out of date."""
        return self.types.get(name) == "sparse"

    def may_pool(self) -> bool:
        """Whether a row's own keys may be the entries of a sparse feature."""
        return self.types.get(MATRIX) == "sparse" or self.types.get(OTHER_KEYS) == "sparse"

    def expect_sparse(self, name: str) -> None:
        """Rows that make it so are on their way."""
        if name not in self.types:
            self.types = self.types | {name: "sparse"}

    def numeric(self) -> list[str]:
        return [name for name, kind in self.types.items() if kind not in _NOT_NUMERIC]

    def refresh(self) -> None:
        try:
            reply = self._connection.ask(show={"model": self._model, "summary_only": True})
        except NotFound:  # The default model, before its first use.
            self.types = {}
        else:
            spec = reply.report.summary.spec
            self.kind, self.types = spec.kind, {one.name: one.type for one in spec.features}
