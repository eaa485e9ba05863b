"""Other online classifiers at their defaults, tested then trained as `efda evaluate` does it."""

import csv
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import vowpalwabbit
from river import forest, linear_model, naive_bayes, preprocessing, tree

Features = dict[str, float | str]
FOREST = "adaptive random forest"


@dataclass
class Stream:
    name: str
    rows: list[Features]
    labels: list[str]

    @classmethod
    def read(cls, path: Path) -> "Stream":
        """The class is in `label`. A column with any text is categorical."""
        with path.open(newline="") as file:
            records = [record for record in csv.DictReader(file) if record["label"]]
        names = [name for name in records[0] if name not in ("label", "id")]
        numeric = {name for name in names if all(is_number(row[name] or "0") for row in records)}
        rows: list[Features] = [
            {
                name: float(row[name]) if name in numeric else row[name]
                for name in names
                if row[name]
            }
            for row in records
        ]
        return cls(path.stem, rows, [record["label"] for record in records])

    def categories(self) -> list[str]:
        return sorted({name for row in self.rows for name in row if isinstance(row[name], str)})

    def is_in_time_order(self) -> bool:
        """Whether labels repeat clearly more often than in a shuffled file."""
        count = len(self.labels)
        chance = sum((rows / count) ** 2 for rows in Counter(self.labels).values())
        repeats = sum(first == second for first, second in pairwise(self.labels)) / count
        return repeats > chance + 3 / math.sqrt(count)

    def with_last_label(self) -> "Stream":
        lasts = ["none", *self.labels[:-1]]
        rows = [row | {"last_label": last} for row, last in zip(self.rows, lasts, strict=True)]
        return Stream(self.name, rows, self.labels)


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


class Peer(Protocol):
    def predict_proba_one(self, row: Features, /) -> dict[str, float]: ...
    def learn_one(self, row: Features, label: str, /) -> None: ...


def indicators(row: Features) -> Features:
    return dict(
        (f"{name}={value}", 1.0) if isinstance(value, str) else (name, value)
        for name, value in row.items()
    )


class OfNumbers:
    """For a peer that takes no text: each category becomes an indicator."""

    def __init__(self, peer: Peer, stream: Stream) -> None:
        self.peer = peer
        levels = {item for row in stream.rows for item in row.items() if isinstance(item[1], str)}
        self.zeros: Features = {f"{name}={level}": 0.0 for name, level in sorted(levels)}

    def predict_proba_one(self, row: Features) -> dict[str, float]:
        return self.peer.predict_proba_one(self.zeros | indicators(row))

    def learn_one(self, row: Features, label: str) -> None:
        self.peer.learn_one(self.zeros | indicators(row), label)


class Wabbit:
    """It is told the classes in advance, as it must be."""

    def __init__(self, stream: Stream) -> None:
        self.classes = sorted(set(stream.labels))
        self.numbers: dict[str, int] = {}
        self.workspace = vowpalwabbit.Workspace(
            f"--quiet --oaa {len(self.classes)} --probabilities --loss_function logistic"
        )

    def text(self, row: Features) -> str:
        return " ".join(
            f"f{self.numbers.setdefault(name, len(self.numbers))}:{value}"
            for name, value in indicators(row).items()
        )

    def predict_proba_one(self, row: Features) -> dict[str, float]:
        return dict(zip(self.classes, self.workspace.predict(f"| {self.text(row)}"), strict=True))

    def learn_one(self, row: Features, label: str) -> None:
        self.workspace.learn(f"{self.classes.index(label) + 1} | {self.text(row)}")


class LastLabel:
    """Repeats the last label, as surely as that has been right."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.last = ""
        self.repeats = 0

    def predict_proba_one(self, _: Features) -> dict[str, float]:
        sure = (self.repeats + 1) / (self.counts.total() + 2)
        rest = (1 - sure) / max(len(self.counts) - 1, 1)
        return {label: sure if label == self.last else rest for label in self.counts}

    def learn_one(self, _: Features, label: str) -> None:
        self.counts[label] += 1
        self.repeats += label == self.last
        self.last = label


PEERS: dict[str, Callable[[Stream], Peer]] = {
    "naive Bayes": lambda stream: OfNumbers(naive_bayes.GaussianNB(), stream),
    "softmax regression": lambda stream: OfNumbers(
        preprocessing.StandardScaler() | linear_model.SoftmaxRegression(), stream
    ),
    "Hoeffding tree": lambda stream: tree.HoeffdingTreeClassifier(
        nominal_attributes=stream.categories()
    ),
    "adaptive Hoeffding tree": lambda stream: tree.HoeffdingAdaptiveTreeClassifier(
        nominal_attributes=stream.categories(), seed=1
    ),
    FOREST: lambda stream: forest.ARFClassifier(nominal_attributes=stream.categories(), seed=1),
    "Vowpal Wabbit": Wabbit,
    "last label": lambda _: LastLabel(),
}


def evaluate(peer: Peer, stream: Stream, delay: int) -> dict[str, float]:
    """A label is learned once `delay` further events have been scored."""
    waiting: deque[tuple[Features, str]] = deque()
    known: set[str] = set()
    losses = []
    right = 0

    start = time.process_time()
    for row, label in zip(stream.rows, stream.labels, strict=True):
        posterior = peer.predict_proba_one(row)
        if label in known:
            total = sum(posterior.get(name, 0) for name in known)
            share = posterior.get(label, 0) / total if total > 0 else 1 / len(known)
            losses.append(-math.log(max(share, 1e-15)))
            right += label == max(posterior, key=posterior.__getitem__, default=None)

        waiting.append((row, label))
        if len(waiting) > delay:
            peer.learn_one(*waiting[0])
            known.add(waiting.popleft()[1])

    return {
        "accuracy": right / len(stream.rows),
        "log_loss": sum(losses) / len(losses) if losses else math.nan,
        "events_per_second": len(stream.rows) / (time.process_time() - start),
    }
