"""The Python package and scikit-learn's GaussianNB, in this process, on NumPy arrays."""

import time
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cell import LABEL_DELAY, ROWS, Cell, Failure
from lessons import daemon_for, publish_explanations, shard_of
from servers import Daemon
from sklearn.naive_bayes import GaussianNB
from workload import Array, workload_of

import efda
from ways.way import Way

FIRST_ID = 10**9  # So that ids have ten characters.


class Block(NamedTuple):
    model: int
    X: Array
    y: Array
    ids: Array | None


class Blocks(Way):
    """Gives out the rows as load/source.h does, and notes the posteriors."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.sent = 0
        self.answered = 0
        self._rows = workload_of(cell)
        self._owed: deque[Block] = deque()
        self._likelihoods = np.full(ROWS // cell.block * cell.block, np.nan)

    def run(self, events: int) -> float:
        start = time.perf_counter()
        for _ in range(events // self.cell.block):
            block = self._next()
            self.send(block)
            if self.cell.operation == "late":
                self._owed.append(block)
                self._label(LABEL_DELAY // self.cell.block)
        self._label(0)
        self.flush()
        return time.perf_counter() - start

    def note(self, classes: Array, probabilities: Array) -> None:
        """The next posteriors. The classes are sorted."""
        rows = np.arange(self.answered, min(self.answered + len(probabilities), ROWS))
        self.answered += len(probabilities)
        if rows.size and classes.size and rows[-1] < len(self._likelihoods):
            labels = self._rows.y[rows]
            places = np.searchsorted(classes, labels) % len(classes)
            found = probabilities[rows - rows[0], places]
            self._likelihoods[rows] = np.where(classes[places] == labels, found, np.nan)

    def likelihoods(self) -> Array:
        return self._likelihoods

    @abstractmethod
    def send(self, block: Block) -> None: ...

    def send_labels(self, block: Block) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Waits for what is under way, if anything can be."""

    def _next(self) -> Block:
        size = self.cell.block
        first = self.sent % len(self._likelihoods)
        rows = slice(first, first + size)
        has_ids = self.cell.operation in ("pending", "late")
        ids = FIRST_ID + self.sent + np.arange(size) if has_ids else None

        model = self.sent // size % self.cell.models
        self.sent += size
        return Block(model, self._rows.X[rows], self._rows.y[rows], ids)

    def _label(self, blocks_owed: int) -> None:
        while len(self._owed) > blocks_owed:
            self.send_labels(self._owed.popleft())


class Calls(Blocks):
    """The methods of Model, each of which waits for its reply. `both` is two calls."""

    def __init__(self, cell: Cell, daemon: Daemon) -> None:
        super().__init__(cell)
        self.daemon = daemon
        self._models = [daemon.client.model(name, labels=int) for name in cell.names]

    def send(self, block: Block) -> None:
        model, operation = self._models[block.model], self.cell.operation
        if operation != "learn":
            posteriors = self._score(model, block)
            self.note(posteriors.classes, posteriors.probabilities)
        if operation in ("learn", "both"):
            model.partial_fit(block.X, block.y)

    def send_labels(self, block: Block) -> None:
        self._models[block.model].label(block.ids, block.y)

    def _score(self, model: efda.Model, block: Block) -> efda.Posteriors:
        if block.ids is not None:
            return model.serve(block.X, block.ids)
        if self.cell.operation != "explain":
            return model.posteriors(block.X)
        return _with_extras(model.explain(block.X))


class Stream(Blocks):
    """A publisher or a trainer, and a subscription."""

    def __init__(self, cell: Cell, daemon: Daemon) -> None:
        super().__init__(cell)
        self.daemon = daemon
        model = daemon.client.model(cell.names[0], labels=int)
        self._sender = model.publisher() if cell.interface == "python-feed" else model.trainer()
        self._subscription = None if cell.operation == "learn" else model.subscribe()

    def send(self, block: Block) -> None:
        is_labelled = self.cell.operation in ("learn", "both")
        self._sender.send(block.X, block.y if is_labelled else None, ids=block.ids)
        self._listen(0)

    def send_labels(self, block: Block) -> None:
        self._sender.send(None, block.y, ids=block.ids)

    def flush(self) -> None:
        self._sender.flush()
        self._listen(60)
        if self._subscription and self.answered < self.sent:
            raise Failure("not every posterior came")

    def _listen(self, seconds: float) -> None:
        while self._subscription and self.answered < self.sent:
            if (posteriors := self._subscription.receive(seconds)) is None:
                return
            self.note(posteriors.classes, _with_extras(posteriors).probabilities)


class Merges(Way):
    def __init__(self, cell: Cell, daemon: Daemon) -> None:
        self.daemon = daemon
        self._models = [daemon.client.model(name) for name in cell.names]
        self._shard = shard_of(cell).read_bytes()

    def run(self, events: int) -> float:
        start = time.perf_counter()
        for model in self._models[:events]:
            model.merge(self._shard)
        return time.perf_counter() - start


class Bayes(Blocks):
    """To learn, it only updates its sums, where the daemon also scores each row and stores it."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        lesson, rows = workload_of(replace(cell, taught=0)), max(cell.taught, 1)
        classes = np.arange(1, cell.shape.classes + 1)
        self._model = GaussianNB().partial_fit(lesson.X[:rows], lesson.y[:rows], classes)

    def send(self, block: Block) -> None:
        if self.cell.operation != "learn":
            self.note(self._model.classes_, self._model.predict_proba(block.X))
        if self.cell.operation != "predict":
            self._model.partial_fit(block.X, block.y)


def _with_extras(posteriors: efda.Posteriors) -> efda.Posteriors:
    """They are decoded on first use."""
    _ = posteriors.extras
    return posteriors


@contextmanager
def calls(cell: Cell) -> Iterator[Way]:
    with daemon_for(cell) as daemon:
        yield Merges(cell, daemon) if cell.operation == "merge" else Calls(cell, daemon)


@contextmanager
def stream(cell: Cell) -> Iterator[Way]:
    with daemon_for(cell) as daemon:
        if cell.operation == "explain":
            publish_explanations(daemon, cell)
        yield Stream(cell, daemon)


@contextmanager
def bayes(cell: Cell) -> Iterator[Way]:
    yield Bayes(cell)
