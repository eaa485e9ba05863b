"""efda.embedded(), beside River and scikit-learn in the same process.

For one event at a time, each system starts empty, and scores and then learns every row of a stream.
"""

import time
from collections.abc import Callable, Iterator
from statistics import geometric_mean
from typing import Any

from cell import ROWS, TARGET_SHAPES, USUAL, Cell, Shape
from peers import FOREST, PEERS, OfNumbers, Peer, Stream, evaluate
from report import Target
from river import linear_model, preprocessing
from sklearn.naive_bayes import GaussianNB
from workload import Array, workload_of

import efda
from sections.plan import Findings, Plan


def _regression(stream: Stream) -> Peer:
    """River's logistic regression takes two classes, as booleans."""
    if len(set(stream.labels)) > 2:
        return PEERS["softmax regression"](stream)

    pipeline = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    return OfNumbers(pipeline, stream) if stream.categories() else pipeline


RIVALS: dict[str, tuple[Callable[[Stream], Peer], float]] = {
    "auto": (PEERS[FOREST], 3),
    "lda": (_regression, 1),
}


def _streams(plan: Plan) -> Iterator[Stream]:
    count = plan.prefix or (3000 if plan.quick else 10_000)
    for shape in plan.shapes([Shape(8, 2), USUAL]):
        rows = workload_of(Cell(shape=shape))
        features = [{f"x{j}": x for j, x in enumerate(row)} for row in rows.X[:count].tolist()]
        yield Stream(str(shape), features, list(map(str, rows.y[:count])))
    for path in sorted(plan.streams.glob("*.csv")) if plan.streams else ():
        stream = Stream.read(path)
        yield Stream(stream.name, stream.rows[:count], stream.labels[:count])


def _one_at_a_time(plan: Plan) -> Findings:
    ratios: dict[str, list[float]] = {kind: [] for kind in RIVALS}
    for stream in _streams(plan):
        if len(set(stream.labels)) == 2:
            labels: list[Any] = [label == stream.labels[0] for label in stream.labels]
            stream.labels = labels
        for kind, (rival, _) in RIVALS.items():
            ours = evaluate(efda.embedded().create("m", kind), stream, 0)
            theirs = evaluate(rival(stream), stream, 0)
            ratios[kind].append(ours["events_per_second"] / theirs["events_per_second"])
            yield {
                "stream": stream.name,
                "kind": kind,
                "ours/s": ours["events_per_second"],
                "River/s": theirs["events_per_second"],
                "ratio": ratios[kind][-1],
                "log loss": ours["log_loss"],
                "River's": theirs["log_loss"],
            }
    for kind, (_, bound) in RIVALS.items():
        name = f"embedded {kind} / River, one event, geometric mean"
        yield Target(name, geometric_mean(ratios[kind]), ">=", bound)


def _fit_rate(model: Any, X: Array, y: Array, block: int) -> float:
    model.partial_fit(X, y, classes=sorted(set(y.tolist())))
    start = time.perf_counter()
    for first in range(0, ROWS, block):
        model.partial_fit(X[first : first + block], y[first : first + block])
    return ROWS / (time.perf_counter() - start)


def _blocks(plan: Plan) -> Findings:
    for shape in plan.shapes(TARGET_SHAPES[:3]):
        rows = workload_of(Cell(shape=shape))
        for block in (1024, ROWS):
            ours, theirs = (
                sorted(_fit_rate(make(), rows.X, rows.y, block) for _ in range(3))[1]
                for make in (lambda: efda.embedded().create("m", "lda"), GaussianNB)
            )
            rates = {"ours/s": ours, "GaussianNB/s": theirs, "ratio": ours / theirs}
            yield {"shape": str(shape), "block": block, **rates}
            name = f"embedded partial_fit / GaussianNB, {shape}, blocks of {block}"
            yield Target(name, ours / theirs, ">=", 2)


def embedded(plan: Plan) -> Findings:
    """The engine in Python's process: one event beside River, and partial_fit beside GaussianNB."""
    yield from _one_at_a_time(plan)
    yield from _blocks(plan)
