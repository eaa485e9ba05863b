"""The daemon's answers as plain dictionaries, lists and tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from efda._errors import cause_name
from efda.v1 import model_pb2

if TYPE_CHECKING:
    import pandas as pd

Report = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Table:
    """A matrix with names. NaN is no value."""

    values: NDArray[np.float64]
    columns: list[Any]
    rows: Any = None  # None where the rows are events without names.

    def __getitem__(self, column: Any) -> NDArray[np.float64]:
        if column not in self.columns:
            raise KeyError(f"{column!r} is not among {self.columns}")
        return self.values[:, self.columns.index(column)]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.values, index=self.rows, columns=self.columns)


def plain(message: Message) -> Report:
    """Every field by its name in the .proto files. One that is absent is None."""
    report: Report = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            report[field.name] = None
        else:
            report[field.name] = cause_name(value) if field.name == "cause" else _plain(value)
    return report


def _plain(value: Any) -> Any:
    if isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, model_pb2.Table):
        values = np.array(value.values, float)
        shaped = values.reshape(-1, len(value.columns)) if value.columns else values.reshape(0, 0)
        return value.text or Table(shaped, list(value.columns), list(value.rows) or None)
    if isinstance(value, Message):
        return plain(value)
    if isinstance(value, Mapping):
        return dict(sorted(value.items()))
    return [_plain(item) for item in value]


def summary_of(summary: model_pb2.ModelSummary) -> Report:
    report = plain(summary)
    spec = report.pop("spec")
    features = {feature["name"]: feature["type"] for feature in spec["features"]}
    return report | {"kind": spec["kind"], "settings": spec["settings"], "features": features}


def report_of(report: model_pb2.ModelReport) -> Report:
    tables = {
        f"{table.feature}/{table.name}" if table.feature else table.name: _plain(table)
        for table in report.tables
    }
    return summary_of(report.summary) | {"classes": _plain(report.classes), "tables": tables}
