"""The seeded rows that every system is measured on.

Classes overlap, so that log loss means something. Features are normal, or for the kind efda of six
declared families in turn. Normal classes are what LDA assumes, so log loss shows only that speed is
not bought with accuracy.
"""

import csv
import math
import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from cell import ROWS, Cell, Shape
from numpy.typing import NDArray
from servers import new_path

Array = NDArray[Any]

# An effect is how far a class lies from the others, in about standard deviations.
FAMILIES: dict[str, Callable[[np.random.Generator, Array], Array]] = {
    "normal": lambda random, effect: random.standard_normal(effect.shape, "f4") + effect,
    "exponential": lambda random, effect: random.exponential(np.exp(effect)),
    "gamma": lambda random, effect: random.gamma(4, np.exp(effect / 2)),
    "weibull(shape=3)": lambda random, effect: random.weibull(3, effect.shape) * np.exp(effect / 3),
    "poisson": lambda random, effect: random.poisson(4 * np.exp(effect / 2)),
    "bernoulli": lambda random, effect: np.asarray(random.logistic(2 * effect) > 0),
}

TEXT_VALUES = 1 << 22  # As text, the rows repeat after this many values.


@cache
def read_stream(path: Path) -> tuple[Array, Array]:
    """The numbers of a CSV file, and the classes in its column `label`, numbered from 1."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    classes = np.unique([row.pop("label") for row in rows], return_inverse=True)[1]
    return np.array([list(row.values()) for row in rows], "f4"), classes + 1


class Workload:
    """Classes are numbered from 1, as Vowpal Wabbit wants them."""

    def __init__(
        self, shape: Shape, families: tuple[str, ...], seed: int, stream: Path | None
    ) -> None:
        self.shape = shape
        if stream:
            self.X, self.y = (rows[np.arange(ROWS) % len(rows)] for rows in read_stream(stream))
            return

        # The more classes, the further apart they must be for the same accuracy.
        spread = 1.3 * math.sqrt(2 * math.log(shape.classes) / shape.features)
        effects = np.random.default_rng(0).normal(0, spread, (shape.classes, shape.features))

        random = np.random.default_rng(seed)
        self.y = random.integers(1, shape.classes + 1, ROWS)
        self.X = effects.astype("f4")[self.y - 1]
        for first, family in enumerate(families):
            columns = self.X[:, first :: len(families)]
            columns[:] = FAMILIES[family](random, columns)

    @cached_property
    def values_file(self) -> Path:
        return write(self.X.data)

    @cached_property
    def labels_file(self) -> Path:
        return write(self.y.astype("u4").data)

    @cached_property
    def csv_values(self) -> list[str]:
        return self._lines(",".join(["%.5g"] * self.shape.features))

    @cached_property
    def wabbit_lines(self) -> list[str]:
        values = self._lines(" ".join(f"{j}:%.5g" for j in range(self.shape.features)))
        labels = 2 * self.y - 3 if self.shape.classes == 2 else self.y
        return [f"{label} | {text}\n" for label, text in zip(labels, values, strict=False)]

    def _lines(self, pattern: str) -> list[str]:
        rows = self.X[: TEXT_VALUES // self.shape.features]
        return [pattern % tuple(row) for row in rows.tolist()]


def write(content: bytes | memoryview, suffix: str = "") -> Path:
    """It is synced now, so that it does not compete with a daemon's syncs later."""
    path = new_path(suffix)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path


def declarations_of(cell: Cell) -> dict[str, str]:
    families = list(FAMILIES)
    features = range(cell.shape.features if cell.kind == "efda" else 0)
    return {f"x{j}": families[j % len(families)] for j in features}


_workload = cache(Workload)


def workload_of(cell: Cell) -> Workload:
    """Models are taught on one draw of rows. Those that have been taught then get another."""
    families = tuple(FAMILIES) if cell.kind == "efda" else ("normal",)
    return _workload(cell.shape, families, 2 if cell.taught else 1, cell.stream)


def log_loss(likelihoods: Array) -> float | None:
    """From the probability of each row's own class. A NaN is left out."""
    known = likelihoods[~np.isnan(likelihoods)]
    return float(-np.log(np.maximum(known, 1e-15)).mean()) if known.size else None


def common_log_losses(ours: Array, theirs: Array) -> tuple[float | None, float | None, int]:
    """Both over the rows that both have scored, and how many those are."""
    rows = min(len(ours), len(theirs))
    common = ~np.isnan(ours[:rows] + theirs[:rows])
    return log_loss(ours[:rows][common]), log_loss(theirs[:rows][common]), int(common.sum())
