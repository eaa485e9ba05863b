"""Sections that are plain cuts through the cells. The command line can replace their axes."""

import itertools
import json
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cell import KINDS, LARGEST, ODD_SHAPES, ON_MODELS, OPERATIONS, Cell, Failure, Shape
from lessons import lesson_of
from method import Effort, measure
from report import Record
from servers import BUILD
from ways.catalogue import OURS, PEERS, as_run, exists
from workload import log_loss

import efda
from sections.plan import Findings, Plan

SHORTER = 0.3  # There are many cells, so their runs are shorter.


def _figures(cell: Cell, effort: Effort, events: int | None) -> Record:
    try:
        result = measure(cell, effort, events)
    except (Failure, efda.Error) as failure:
        return {"failure": str(failure)}

    is_on_models = cell.operation in ON_MODELS
    return {
        "taught": cell.taught if cell.interface in PEERS else lesson_of(cell).events,
        "events/s": None if is_on_models else result.rate,
        "ms a model": 1e3 / result.rate if is_on_models else None,
        "log loss": log_loss(result.likelihoods),
        "MB": result.megabytes,
    }


def _cut(plan: Plan, effort: Effort, **default_axes: Sequence[Any]) -> Findings:
    axes = default_axes | plan.axes
    for values in itertools.product(*axes.values()):
        cell = as_run(Cell(**dict(zip(axes, values, strict=True))))
        if exists(cell):
            yield {
                "kind": "-" if cell.interface in PEERS else cell.kind,
                "operation": cell.operation,
                "interface": cell.interface,
                "shape": str(cell.shape),
                "models": cell.models,
                "block": cell.block,
            } | _figures(cell, effort, plan.events)


def _survey(plan: Plan, **default_axes: Sequence[Any]) -> Findings:
    return _cut(plan, plan.effort.times(SHORTER), **default_axes)


def _odd_shapes(plan: Plan) -> Sequence[Shape]:
    return ODD_SHAPES[:2] if plan.quick else ODD_SHAPES


def cells(plan: Plan) -> Findings:
    """The cells that the options name. By default, lda, both, feed, 32x10 and one model."""
    return _cut(plan, plan.effort)


def interfaces(plan: Plan) -> Findings:
    """Every operation through every interface."""
    return _survey(plan, operation=list(OPERATIONS), interface=list(OURS))


def kinds(plan: Plan) -> Findings:
    """The operations of every kind, acknowledged; and every kind at the odd shapes."""
    left_out = ("learn", "pending", "late") if plan.quick else ("pending",)
    operations = [name for name in OPERATIONS if name not in left_out]
    yield from _survey(plan, kind=KINDS, operation=operations, interface=["acknowledged"])
    if "shape" not in plan.axes:
        yield from _survey(plan, shape=_odd_shapes(plan), kind=KINDS, taught=[2048], block=[256])


def shapes(plan: Plan) -> Findings:
    """The operations that `throughput` leaves out, at the other shapes, acknowledged."""
    others = [Shape(8, 2), Shape(256, 100), LARGEST, *_odd_shapes(plan)]
    operations = ["predict", "late", "explain", "merge", "restart"]
    return _survey(plan, shape=others, operation=operations, interface=["acknowledged"])


def models(plan: Plan) -> Findings:
    """One model and 1,000, in one run each. The 1,000 share the events, so they are far younger."""
    return _cut(
        plan,
        replace(plan.effort, runs=1),
        operation=["both"] if plan.quick else ["predict", "both", "late", "merge", "restart"],
        interface=["feed", "acknowledged", "engine", "python"],
        models=[1, 1000],
        block=[64],
        taught=[64_000],
    )


def products(_: Plan) -> Findings:
    """Our matrix products beside OpenBLAS's, on one core, at the sizes that learning has."""
    lines = subprocess.check_output([BUILD / "tests" / "efda_products"], text=True).splitlines()
    yield from map(json.loads, lines)
