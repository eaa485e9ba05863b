"""Measures the Python client beside the C++ one and scikit-learn's GaussianNB, for run.py.

Arguments: features, classes, seconds a run, and runs.
"""

import itertools
import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from servers import Shape, efdad, load
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

import efda

ROWS = 65_536
BLOCK = 1024

Measure = Callable[[], tuple[float, float | None]]  # A rate, and a log loss.


class Bench:
    def __init__(self, shape: Shape, seconds: float) -> None:
        """The rows are drawn as in workload.cc, from another generator."""
        self.shape = shape
        self.seconds = seconds

        random = np.random.default_rng(1)
        spread = 1.3 * math.sqrt(2 * math.log(shape.classes) / shape.features)
        effects = random.normal(0, spread, (shape.classes, shape.features)).astype("f4")
        self.y = random.integers(0, shape.classes, ROWS)
        self.X = random.standard_normal((ROWS, shape.features), "f4") + effects[self.y]

    def rate(self, size: int, take: Callable[..., object], finish: Callable[[], object]) -> float:
        """After one pass, which warms the model up."""
        blocks = list(
            zip(np.split(self.X, ROWS // size), np.split(self.y, ROWS // size), strict=True)
        )
        for block in blocks:
            take(*block)
        finish()

        rows, start = 0, time.perf_counter()
        for block in itertools.cycle(blocks):
            take(*block)
            rows += size
            if time.perf_counter() - start >= self.seconds:
                break
        finish()
        return rows / (time.perf_counter() - start)

    @contextmanager
    def model(self) -> Iterator[efda.Model]:
        with efdad() as daemon, efda.Client(control=daemon.status["control"]) as client:
            yield client.create("default", "lda")

    def stream(self, way: str) -> tuple[float, float | None]:
        """As the C++ client's: every event is labelled, and its posterior is received and read."""
        with (
            self.model() as model,
            model.subscribe() as posteriors,
            getattr(model, way)() as sender,
        ):
            sent = received = 0

            def listen(wait: float) -> None:
                nonlocal received
                while received < sent and (block := posteriors.receive(wait)):
                    received += len(block.probabilities)

            def send(X: NDArray[Any], y: NDArray[Any]) -> None:
                nonlocal sent
                sender.send(X, y)
                sent += len(y)
                listen(0)

            def finish() -> None:
                sender.flush()
                listen(60)
                if not sent == received == model.summary()["learned"]:
                    sys.exit("not every event was learned and scored")

            return self.rate(BLOCK, send, finish), self.loss(model)

    def cpp(self, task: str) -> tuple[float, float | None]:
        with efdad() as daemon:
            result = load(
                task,
                self.shape,
                endpoint=daemon.status["control"],
                seconds=self.seconds,
                block=BLOCK,
            )
        return result["events_per_second"], None

    def partial_fit(self, size: int) -> tuple[float, float | None]:
        with self.model() as model:
            return self.rate(size, model.partial_fit, lambda: None), self.loss(model)

    def bayes(self, size: int) -> tuple[float, float | None]:
        """It only learns, where the daemon also scores and stores."""
        model = GaussianNB().partial_fit(self.X, self.y, classes=np.arange(self.shape.classes))
        return self.rate(size, model.partial_fit, lambda: None), self.loss(model)

    def loss(self, model: Any) -> float:
        """On rows that it has learned: this shows only that the work was done."""
        probabilities = model.predict_proba(self.X[:BLOCK]).astype(float)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return float(log_loss(self.y[:BLOCK], probabilities, labels=model.classes_))


def compare(ours: Measure, theirs: Measure, repeats: int) -> dict[str, float | None]:
    """In turns, so that both meet the same machine."""
    runs = [(*ours(), *theirs()) for _ in range(repeats)]
    our_rate, their_rate = (
        statistics.median(run[0] for run in runs),
        statistics.median(run[2] for run in runs),
    )
    return {
        "Python/s": our_rate,
        "peer/s": their_rate,
        "ratio": our_rate / their_rate,
        "loss": runs[0][1],
        "peer loss": runs[0][3],
    }


def main() -> None:
    features, classes, seconds, repeats = sys.argv[1:]
    bench = Bench(Shape(int(features), int(classes)), float(seconds))
    contests: list[tuple[str, int, Measure, str, Measure, float]] = [
        (
            "publisher",
            BLOCK,
            partial(bench.stream, "publisher"),
            "C++",
            partial(bench.cpp, "feed"),
            0.5,
        ),
        (
            "trainer",
            BLOCK,
            partial(bench.stream, "trainer"),
            "C++",
            partial(bench.cpp, "acknowledged"),
            0.5,
        ),
    ]
    for size in (BLOCK, ROWS):
        contests.append(
            (
                "partial_fit",
                size,
                partial(bench.partial_fit, size),
                "GaussianNB",
                partial(bench.bayes, size),
                1,
            )
        )

    records = [
        {"shape": str(bench.shape), "way": way, "block": size, "peer": peer, "target": target}
        | compare(ours, theirs, int(repeats))
        for way, size, ours, peer, theirs, target in contests
    ]
    print(json.dumps(records))


if __name__ == "__main__":
    main()
