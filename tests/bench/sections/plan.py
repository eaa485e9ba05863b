"""What the command line asks of the sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cell import Shape
from method import Effort
from report import Record, Target

Findings = Iterator[Record | Target]


@dataclass
class Plan:
    effort: Effort
    quick: bool
    axes: dict[str, list[Any]]  # The values that were given for fields of Cell.
    events: int | None
    streams: Path | None
    prefix: int | None
    label_delays: list[int]

    def shapes(self, default: Sequence[Shape]) -> Sequence[Shape]:
        return self.axes.get("shape", default)
