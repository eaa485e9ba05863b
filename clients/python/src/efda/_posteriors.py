"""Posteriors, by the block and by the event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from efda._labels import Labels
from efda._reports import Table
from efda.v1 import posteriors_pb2

if TYPE_CHECKING:
    import pandas as pd

_Message = posteriors_pb2.Posteriors


class Term(NamedTuple):
    """What a word, category, time of day or sparse entry adds to an explanation's log-odds."""

    feature: str
    text: str
    contribution: float  # Part of its feature's.


@dataclass(frozen=True)
class Posterior:
    """What the model said of one event."""

    id: str | None
    predicted: Any  # None until two classes are known, and where the model abstains.
    posterior: dict[Any, float]
    learned: int  # The labelled events that the parameters covered.
    extras: dict[str, dict[Any, Any]] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)  # With an explanation; the largest first.


class Posteriors:
    """What the model said of some rows, as arrays. Iterating gives a Posterior for each row."""

    def __init__(self, messages: Sequence[_Message], labels: Labels, index: Any = None) -> None:
        self._messages = messages
        self._index = index
        self._classes = labels.classes(text for message in messages for text in message.classes)
        self._parts: list[tuple[slice, _Message]] = []
        self._rows = 0
        for message in messages:
            self._parts.append((slice(self._rows, self._rows + message.rows), message))
            self._rows += message.rows

    def __len__(self) -> int:
        return self._rows

    @property
    def classes(self) -> NDArray[Any]:
        """Sorted. They name the columns of `probabilities`."""
        return self._classes.array.copy()

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """0 for a class that was not known yet, or that the setting `top` left out."""
        matrix = np.zeros((len(self), len(self._classes.labels)), np.float32)
        for rows, message in self._parts:
            self._scatter(message, _probabilities(message), matrix[rows])
        return matrix

    @cached_property
    def predicted(self) -> NDArray[Any]:
        """Each row's class, or None. For a regression, the mean."""
        if any(table.name == "prediction" for one in self._messages for table in one.extras):
            return self.extras["prediction"]["mean"]
        if (self.decisions >= 0).all():
            return self._classes.array[self.decisions]
        return np.fromiter([*self._classes.labels, None], object)[self.decisions]

    @cached_property
    def decisions(self) -> NDArray[np.intp]:
        """The place of each row's predicted class in `classes`, or -1."""
        decisions = np.full(len(self), -1, np.intp)
        for rows, message in self._parts:
            if len(message.classes) < 2:
                continue
            if message.decisions:
                chosen = np.array(message.decisions)
            elif message.top:
                chosen = _top_classes(message)[:, 0]
            else:
                chosen = _probabilities(message).argmax(axis=1)
            decisions[rows] = np.array([*self._places(message), -1])[chosen]
        return decisions

    @cached_property
    def ids(self) -> list[str | None]:
        return [id or None for one in self._messages for id in one.ids or [""] * one.rows]

    @cached_property
    def learned(self) -> NDArray[np.int64]:
        """For each row, the labelled events that the parameters covered."""
        runs = [run for message in self._messages for run in message.coverage]
        return np.array([run.learned for run in runs], np.int64).repeat([run.rows for run in runs])

    @cached_property
    def extras(self) -> dict[str, Table]:
        """The tables of the setting `outputs`. "explanation" has places in `classes`."""
        names = dict.fromkeys(table.name for one in self._messages for table in one.extras)
        return {name: self._gather(name) for name in names}

    @cached_property
    def terms(self) -> list[list[Term]]:
        """For each row, the largest terms of its explanation, if it has one."""
        terms: list[list[Term]] = [[] for _ in range(len(self))]
        for rows, message in self._parts:
            for term in message.terms:
                terms[rows.start + term.row].append(
                    Term(term.feature, term.text, term.contribution)
                )
        return terms

    def __iter__(self) -> Iterator[Posterior]:
        labels = self._classes.labels
        predicted = [labels[k] if k >= 0 else None for k in self.decisions.tolist()]
        if "prediction" in self.extras:
            predicted = self.predicted.tolist()

        columns = self.ids, predicted, self.probabilities.tolist(), self.learned.tolist()
        for row, (id, label, shares, learned) in enumerate(zip(*columns, strict=True)):
            posterior = dict(zip(labels, shares, strict=True))
            extras = {name: self._extra(name, row) for name in self.extras}
            yield Posterior(
                id, label, posterior, learned, extras, self.terms[row] if extras else []
            )

    def to_frame(self) -> "pd.DataFrame":
        """A column for each class, and "predicted". The index is that of X, or else the ids."""
        import pandas as pd

        index = self.ids if self._index is None and any(self.ids) else self._index
        frame = pd.DataFrame(self.probabilities, index=index, columns=self._classes.labels)
        frame.insert(0, "predicted", self.predicted, allow_duplicates=True)
        return frame

    def __repr__(self) -> str:
        return f"<efda.Posteriors of {len(self)} rows and {len(self._classes.labels)} classes>"

    def _places(self, message: _Message) -> list[int]:
        """The message lists its classes in order of arrival."""
        return list(map(self._classes.places.__getitem__, message.classes))

    def _scatter(self, message: _Message, values: NDArray[Any], target: NDArray[Any]) -> None:
        places = np.array(self._places(message), np.intp)
        if message.top:
            np.put_along_axis(target, places[_top_classes(message)], values, axis=1)
        elif len(places) == target.shape[1]:  # The same as below, and quicker.
            values.take(places.argsort(), axis=1, out=target, mode="clip")
        else:
            target[:, places] = values

    def _gather(self, name: str) -> Table:
        """Its columns can change from message to message, as the model gains features."""
        parts = [
            (*part, table) for part in self._parts for table in part[1].extras if table.name == name
        ]
        names = list(dict.fromkeys(column for *_, table in parts for column in table.columns))
        is_by_class = name in ("scores", "log_posteriors")
        columns = list(self._classes.labels) if is_by_class else names

        matrix = np.full((len(self), len(columns)), np.nan)
        for rows, message, table in parts:
            values = np.array(table.values, float).reshape(message.rows, -1)
            if is_by_class:
                self._scatter(message, values, matrix[rows])
                continue
            if name == "explanation":
                places = np.array([*self._places(message), np.nan])
                values[:, :2] = places[np.nan_to_num(values[:, :2], nan=-1).astype(int)]
            matrix[rows, [names.index(column) for column in table.columns]] = values
        return Table(matrix, columns, self._index)

    def _extra(self, name: str, row: int) -> dict[Any, Any]:
        table = self.extras[name]
        entries = dict(zip(table.columns, table.values[row].tolist(), strict=True))
        if name == "explanation":
            for key in ("class", "against"):
                is_known = not np.isnan(entries[key])
                entries[key] = self._classes.labels[int(entries[key])] if is_known else None
        return entries


def _probabilities(message: _Message) -> NDArray[np.float32]:
    values = np.frombuffer(message.probabilities.float32, "<f4")
    return values.reshape(message.rows, message.top or len(message.classes))


def _top_classes(message: _Message) -> NDArray[Any]:
    return np.array(message.top_classes).reshape(message.rows, message.top)
