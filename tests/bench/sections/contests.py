"""Rates beside a peer's. A log loss is over the rows that both have scored."""

from collections.abc import Iterator
from dataclasses import replace

from cell import LARGEST, ODD_SHAPES, ROWS, TARGET_SHAPES, USUAL, Cell, Shape
from lessons import lesson_of
from method import Result, measure
from report import Record, Target
from workload import common_log_losses

from sections.plan import Findings, Plan

# By block, as multiples of the rate of Vowpal Wabbit's daemon.
FEED_TARGETS = {
    1024: dict(zip(TARGET_SHAPES, (150, 120, 50, 300), strict=True)) | {Shape(1000, 2): 3},
    1: dict(zip(TARGET_SHAPES, (4, 12, 25, 200), strict=True)),
}


def wabbit_result(plan: Plan, shape: Shape) -> Result:
    return measure(Cell(interface="vw-daemon", shape=shape), plan.effort)


def _throughput_at(plan: Plan, shape: Shape) -> Findings:
    peer = wabbit_result(plan, shape)
    lesson = lesson_of(Cell(shape=shape))
    our_loss, their_loss, rows = common_log_losses(lesson.likelihoods, peer.likelihoods)

    for block, targets in FEED_TARGETS.items():
        cell = Cell(shape=shape, block=block)
        feed = measure(cell, plan.effort)
        stored = measure(replace(cell, interface="acknowledged"), plan.effort)
        yield {
            "shape": str(shape),
            "block": block,
            "feed/s": feed.rate,
            "VW/s": peer.rate,
            "ratio": feed.rate / peer.rate,
            "acknowledged/s": stored.rate,
            "from empty/s": lesson.events / lesson.seconds if block > 1 else None,
            "MB": feed.megabytes,
            "log loss": our_loss,
            "VW log loss": their_loss,
            "over rows": rows,
        }
        if shape in targets:
            where = f"{shape}, blocks of {block}"
            yield Target(
                f"feed / VW's daemon, {where}", feed.rate / peer.rate, ">=", targets[shape]
            )
            yield Target(f"acknowledged / feed, {where}", stored.rate / feed.rate, ">=", 0.7)
        if shape == USUAL and feed.megabytes:
            yield Target(f"peak MB, {shape}, blocks of {block}", feed.megabytes, "<=", 40)


def throughput(plan: Plan) -> Findings:
    """lda beside Vowpal Wabbit's daemon. Log losses are from empty models, on the same rows."""
    for shape in plan.shapes(TARGET_SHAPES + (() if plan.quick else ODD_SHAPES)):
        yield from _throughput_at(plan, shape)


def _contest(
    plan: Plan, ours: Cell, theirs: Cell, events: int | None = None
) -> tuple[Record, float]:
    own, peer = (measure(cell, plan.effort, events) for cell in (ours, theirs))
    our_loss, their_loss, _ = common_log_losses(own.likelihoods, peer.likelihoods)
    return {
        "interface": ours.interface,
        "operation": ours.operation,
        "shape": str(ours.shape),
        "block": ours.block,
        "system": theirs.interface,
        "ours/s": own.rate,
        "theirs/s": peer.rate,
        "ratio": own.rate / peer.rate,
        "log loss": our_loss,
        "their log loss": their_loss,
    }, own.rate / peer.rate


def families(plan: Plan) -> Findings:
    """The kind efda, with six declared families and data to match, beside lda."""
    ours, lda = (measure(Cell(kind=kind), plan.effort).rate for kind in ("efda", "lda"))
    yield {"shape": str(USUAL), "efda/s": ours, "lda/s": lda, "ratio": ours / lda}
    yield Target(f"efda / lda, {USUAL}", ours / lda, ">=", 0.5)


def labels(plan: Plan) -> Findings:
    """Late labels, in runs so long that the memory overflows. VW gets each label with its event."""
    events = (1500 if plan.quick else 2000) * 1024
    peer = wabbit_result(plan, USUAL).rate
    for interface in ("feed", "acknowledged"):
        result = measure(Cell(operation="late", interface=interface), plan.effort, events)
        yield {
            "interface": interface,
            "events/s": result.rate,
            "VW/s": peer,
            "ratio": result.rate / peer,
            "MB": result.megabytes,
        }
        yield Target(f"late labels, {interface} / VW's daemon", result.rate / peer, ">=", 7)


def files(plan: Plan) -> Findings:
    """Whole processes on the same rows as text. To learn, both start from an empty model."""
    for shape in plan.shapes([USUAL]):
        events = (3_200_000 if plan.quick else 12_800_000) // max(*shape, 32)
        for operation, command in (
            ("both", "evaluate"),
            ("learn", "learn"),
            ("predict", "predict"),
        ):
            taught = ROWS if operation == "predict" else 0
            ours = Cell(operation=operation, interface="files", shape=shape, taught=taught)
            record, ratio = _contest(plan, ours, replace(ours, interface="vw-files"), events)
            yield record
            yield Target(f"efda {command} / VW on files, {shape}", ratio, ">=", 3)


def _python_contests(plan: Plan, shape: Shape) -> Iterator[tuple[str, Cell, str, float]]:
    yield "publisher / C++", Cell(interface="python-feed", shape=shape), "feed", 0.5
    yield "trainer / C++", Cell(interface="python-trainer", shape=shape), "acknowledged", 0.5
    for block in (1024, 16_384 if plan.quick and shape == LARGEST else ROWS):
        cell = Cell(operation="learn", interface="python", shape=shape, block=block)
        yield "partial_fit / GaussianNB", cell, "sklearn", 1


def python(plan: Plan) -> Findings:
    """The Python package beside the C++ client, and partial_fit beside GaussianNB's."""
    for shape in plan.shapes(TARGET_SHAPES):
        for name, ours, peer, bound in _python_contests(plan, shape):
            record, ratio = _contest(plan, ours, replace(ours, interface=peer))
            yield record
            yield Target(f"Python {name}, {shape}, blocks of {ours.block}", ratio, ">=", bound)
