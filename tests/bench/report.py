"""What sections give, and how that is printed: each line as it comes, as text or as JSON."""

import json
from dataclasses import dataclass
from typing import Literal

Record = dict[str, object]

_WIDTHS = {
    "interface": 14,
    "shape": 8,
    "stream": 10,
    "load": 13,
    "system": 14,
    "busy": 40,
    "work": 40,
    "target": 58,
}


@dataclass
class Target:
    name: str
    measured: float
    relation: Literal[">=", "<="]
    bound: float

    def record(self) -> Record:
        is_met = (
            self.measured >= self.bound if self.relation == ">=" else self.measured <= self.bound
        )
        return {
            "target": self.name,
            "measured": self.measured,
            "must be": self.relation,
            "bound": self.bound,
            "verdict": "met" if is_met else "MISSED",
        }


def text_of(value: object) -> str:
    if not isinstance(value, float):
        return "-" if value is None else str(value)
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


class Printer:
    def __init__(self, as_json: bool) -> None:
        self.has_failures = False
        self._as_json = as_json
        self._section = ""
        self._keys: list[str] = []

    def print(self, section: str, record: Record) -> None:
        """A record with a "failure" stands in place of one with figures."""
        self.has_failures |= "failure" in record
        if self._as_json:
            print(json.dumps({"section": section} | record), flush=True)
            return

        if section != self._section:
            print(f"\n{section}")
            self._section, self._keys = section, []
        if list(record) != self._keys and "failure" not in record:
            self._keys = list(record)
            self._print_line({key: key for key in record})
        self._print_line(record)

    def _print_line(self, record: Record) -> None:
        texts = []
        for key, value in record.items():
            text = text_of(value)
            texts.append(
                text.ljust(_WIDTHS[key]) if key in _WIDTHS else text.rjust(max(len(key), 6))
            )
        print("  ".join(texts), flush=True)
