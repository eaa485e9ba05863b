"""What harder work costs, as a share of the rate of the plain kind of it."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from cell import KINDS, ROWS, USUAL, Cell
from method import measure
from report import Target
from workload import Array, workload_of

import efda
from sections.plan import Findings, Plan

BLOCK = 1024
SHARE_OF_GAPS = 0.2


def _share(name: str, rate: float, plain: float, bound: float) -> Findings:
    yield {"work": name, "events/s": rate, "plain/s": plain, "ratio": rate / plain}
    yield Target(name, rate / plain, ">=", bound)


def _rate(call: Callable[[slice], object]) -> float:
    start = time.perf_counter()
    for first in range(0, ROWS, BLOCK):
        call(slice(first, first + BLOCK))
    return ROWS / (time.perf_counter() - start)


def _rates(kind: str, X: Array, y: Array) -> tuple[float, float]:
    """In process, of a model that has learned the rows once."""
    model = efda.embedded().create("m", kind)
    model.learn(X, y)
    return _rate(lambda rows: model.learn(X[rows], y[rows])), _rate(
        lambda rows: model.predict(X[rows])
    )


def _gaps(plan: Plan) -> Findings:
    for shape in plan.shapes([USUAL]):
        rows = workload_of(Cell(shape=shape))
        is_gap = np.random.default_rng(0).random(rows.X.shape) < SHARE_OF_GAPS
        for kind in ("auto", "lda"):
            both = (_rates(kind, X, rows.y) for X in (np.where(is_gap, np.nan, rows.X), rows.X))
            for work, rate, plain in zip(("learn", "predict"), *both, strict=True):
                yield from _share(f"{kind} {work}, 20% gaps / none, {shape}", rate, plain, 1 / 3)


def _explanations(plan: Plan) -> Findings:
    for kind in KINDS:
        cell = Cell(kind=kind, interface="acknowledged")
        explain, predict = (
            measure(replace(cell, operation=operation), plan.effort.times(0.3)).rate
            for operation in ("explain", "predict")
        )
        yield from _share(f"{kind} explain / predict", explain, predict, 0.1)


def _young_models(plan: Plan) -> Findings:
    many, one = (
        measure(Cell(models=models, block=64, taught=64_000), plan.effort).rate
        for models in (1000, 1)
    )
    yield from _share("1,000 young models / one", many, one, 0.25)


def slowdowns(plan: Plan) -> Findings:
    """Rows with gaps, explanations and 1,000 young models, each beside the plain case."""
    yield from _gaps(plan)
    yield from _explanations(plan)
    yield from _young_models(plan)
