"""What users run: the default kind, with an id on every event, beside Vowpal Wabbit's daemon.

A model starts empty, and is timed after 1.5 seconds of warming up. A file of --streams repeats.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import geometric_mean

from cell import Cell, Shape
from lessons import check
from method import measure, median_rate
from report import Target
from ways.catalogue import INTERFACES
from workload import common_log_losses, read_stream

from sections.plan import Findings, Plan

SHAPES = (Shape(8, 2), Shape(23, 7), Shape(32, 10), Shape(141, 37), Shape(256, 100))
WARM_UP_SECONDS = 1.5


def _cells(plan: Plan) -> Iterator[Cell]:
    cell = Cell(kind=plan.axes.get("kind", ["auto"])[0], operation="ids", taught=0)
    yield from (replace(cell, shape=shape) for shape in plan.shapes(SHAPES))

    for path in sorted(plan.streams.glob("*.csv")) if plan.streams else ():
        try:
            numbers, classes = read_stream(path)
        except ValueError:
            continue  # It has categories or gaps, which the load generator cannot send.
        yield replace(cell, shape=Shape(numbers.shape[1], int(classes.max())), stream=path)


def headline(plan: Plan) -> Findings:
    """The default kind with ids, on the feed, beside Vowpal Wabbit's daemon."""
    ratios = []
    for cell in _cells(plan):
        peer = measure(
            replace(cell, kind="lda", operation="both", interface="vw-daemon"), plan.effort
        )
        with INTERFACES["feed"].open(cell) as way:
            seconds, events = 0.0, 0
            while seconds < WARM_UP_SECONDS:
                seconds += way.run(8 * cell.block)
                events += 8 * cell.block
            rate, timed = median_rate(way, cell.block, plan.effort)

            assert way.daemon
            check(way.daemon, events + timed)
            our_loss, their_loss, rows = common_log_losses(way.likelihoods(), peer.likelihoods)

        name = cell.stream.stem if cell.stream else str(cell.shape)
        ratios.append(rate / peer.rate)
        yield {
            "rows": name,
            "ours/s": rate,
            "VW/s": peer.rate,
            "ratio": ratios[-1],
            "log loss": our_loss,
            "VW log loss": their_loss,
            "over rows": rows,
        }
        yield Target(f"{cell.kind} with ids / VW's daemon, {name}", ratios[-1], ">=", 4)
    bound = 20 if plan.axes.get("kind") == ["lda"] else 10
    yield Target("the same, in geometric mean", geometric_mean(ratios), ">=", bound)
