"""One point of the benchmark: kind, operation, interface, shape and number of models."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

KINDS = ("auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm")

OPERATIONS = {
    "learn": "labelled events; nobody takes their posteriors",
    "predict": "rows without labels, and their posteriors",
    "both": "labelled events, each scored and then learned, and their posteriors",
    "ids": "the same, with an id on every event",
    "pending": "events with ids and without labels, and their posteriors",
    "late": "the same, and each one's label 100,000 events later, or at the end of the run",
    "explain": "as predict, with an explanation and a novelty score for each row",
    "merge": "adds a model of 4,096 other events to each model",
    "restart": "from stored state, after SIGKILL, to a first posterior of each model",
}
ON_MODELS = ("merge", "restart")  # Their rates count models, where the others' count events.
ON_EVENTS = tuple(name for name in OPERATIONS if name not in (*ON_MODELS, "ids"))
LEARNING = ("learn", "both", "ids", "late")

ROWS = 65_536
LABEL_DELAY = 100_000
EXPLANATION_OUTPUTS = "explanation,novelty"


class Shape(NamedTuple):
    features: int
    classes: int

    @classmethod
    def parse(cls, text: str) -> "Shape":
        features, classes = map(int, text.split("x"))
        if features < 1 or classes < 2:
            raise ValueError(text)
        return cls(features, classes)

    def __str__(self) -> str:
        return f"{self.features}x{self.classes}"


USUAL = Shape(32, 10)
LARGEST = Shape(768, 1000)
TARGET_SHAPES = (Shape(8, 2), USUAL, Shape(256, 100), LARGEST)
ODD_SHAPES = (Shape(3, 40), Shape(100, 7), Shape(1000, 2))


@dataclass(frozen=True)
class Cell:
    kind: str = "lda"
    operation: str = "both"
    interface: str = "feed"
    shape: Shape = USUAL
    models: int = 1  # They get a block each in turn.
    block: int = 1024  # Events a message, or a call.
    taught: int = ROWS  # Events that the models have learned beforehand, all together.
    prefix: str = "m"  # Of the models' names.
    stream: Path | None = None  # A CSV file of numbers with this shape, in place of generated rows.

    @property
    def names(self) -> list[str]:
        return [f"{self.prefix}{number}" for number in range(self.models)]


class Failure(Exception):
    """A cell could not be measured, as when a model would pass a limit."""
