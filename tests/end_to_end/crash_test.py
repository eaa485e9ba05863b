"""SIGKILL at random moments under load: no acknowledged event is lost, and none is doubled.

EFDA_KILLS sets the number of kills, and EFDA_SEED the moments. Each producer has a class of its
own, and its row i has x0 = i, so a model's counts and sums show exactly which rows it holds.
"""

import contextlib
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import raw
from support.data import csv
from support.waiting import wait_until

KILLS = int(os.environ.get("EFDA_KILLS", 8))
SEED = int(os.environ.get("EFDA_SEED", 0))

# Nearly every commit of the first is a checkpoint. The second logs batches between checkpoints.
# The third has the default kind, and its raw producer's labels come after their events.
KINDS = {"small": "lda", "large": "lda", "late": "auto"}
FEATURES = {"small": 2, "large": 300, "late": 4}
MOST_ROWS = {"small": 200, "large": 6, "late": 40}
WINDOW = 8


def rows_of(model, first, count):
    numbers = np.random.default_rng(first).integers(0, 10, (count, FEATURES[model]))
    numbers[:, 0] = range(first, first + count)
    return numbers


def rows_held(control, model, label):
    """How many of a producer's rows the model holds. They must be its first ones, once each."""
    report = control.call(show={"model": model}).report
    events = {entry.name: entry.events for entry in report.classes}.get(label, 0)
    if events > 0:
        (sums,) = (table for table in report.tables if table.name == "sums" and not table.feature)
        total = sums.values[list(sums.rows).index(label) * len(sums.columns)]
        assert total == pytest.approx(events * (events - 1) / 2, rel=1e-11, abs=1e-3)
    return events


class RawProducer:
    """Pipelines requests, and after a crash starts again from the last row acknowledged."""

    def __init__(self, model, seed):
        self.model = model
        self.random = random.Random(seed)
        self.acknowledged = self.sent = self.next_row = self.pending = self.duplicates = 0
        self.control = None

    def connect_and_check(self, daemon, sockets):
        self.control = sockets.control(daemon, reconnect_ivl=-1)
        held = rows_held(self.control, self.model, "raw")
        assert self.acknowledged <= held <= self.sent
        self.check_progress(held)
        self.next_row, self.pending = self.acknowledged, 0

    def check_progress(self, held):
        progress = self.control.call(progress={"producer": self.model})
        assert progress.outcome.producer.sequence == held

    def send(self, first, count):
        numbers = rows_of(self.model, first, count)
        events = raw.events(numbers, ["raw"] * count, model=self.model, origin=(self.model, first))
        self.control.send(id=first + count, learn={"events": events})
        self.pending += 1

    def fill_window(self):
        while self.pending < WINDOW:
            count = self.random.randint(1, MOST_ROWS[self.model])
            self.send(self.next_row, count)
            self.next_row += count
            self.sent = max(self.sent, self.next_row)

    def collect(self, wait_ms):
        while self.control.socket.poll(wait_ms):
            reply = self.control.receive()
            assert reply.HasField("outcome") and not reply.outcome.refusals, reply
            self.acknowledged = max(self.acknowledged, reply.id)
            self.duplicates += reply.outcome.duplicates
            self.pending -= 1
            wait_ms = 0


class LateProducer(RawProducer):
    """Sends events, wrong labels and corrections. Only their ids keep them from counting twice."""

    def check_progress(self, held):
        pass

    def send(self, first, count):
        ids = range(first, first + count)
        numbers = [rows_of(self.model, row, 1)[0] for row in ids]  # The same in any batch.
        self.control.send(learn={"events": raw.events(numbers, ids=ids, model=self.model)})
        labels = raw.late_labels([*ids, *ids], ["cli"] * count + ["raw"] * count, model=self.model)
        self.control.send(id=first + count, learn={"events": labels})
        self.pending += 2


def pipe_rows(learner, model, is_over):
    """Keeps `efda learn` supplied. Returns the number of rows."""
    rows, count = 0, MOST_ROWS[model]
    while not is_over.wait(0.005):
        text = csv(rows_of(model, rows, count), ["cli"] * count)
        learner.write(text if rows == 0 else text.partition("\n")[2])
        rows += count
    return rows


def load_and_kill(daemon, producers, moments):
    end = time.monotonic() + moments.uniform(0.02, 0.5)
    while time.monotonic() < end:
        for producer in producers:
            producer.fill_window()
            producer.collect(1)
    daemon.stop(signal.SIGKILL)

    for producer in producers:
        producer.collect(10)
        producer.control.socket.close()

    if moments.random() < 0.25:  # Once more, while it recovers.
        daemon.launch()
        time.sleep(moments.uniform(0, 0.05))
        daemon.stop(signal.SIGKILL)


def test_no_acknowledged_event_is_lost_or_doubled(daemon, sockets):
    moments = random.Random(SEED)
    producers = [RawProducer(model, moments.random()) for model in ("small", "large")]
    producers.append(LateProducer("late", moments.random()))
    for producer in producers:
        daemon.efda("create", producer.model, "--kind", KINDS[producer.model])
        producer.connect_and_check(daemon, sockets)

    is_over = threading.Event()
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        stack.callback(is_over.set)
        learners, piped = {}, {}
        for model in FEATURES:
            process = daemon.efda.start("learn", "-", "--model", model, "--json")
            learners[model] = stack.enter_context(process)
            piped[model] = pool.submit(pipe_rows, process, model, is_over)
        wait_until(lambda: all(model["learned"] for model in daemon.status()["models"]))

        for _ in range(KILLS):
            load_and_kill(daemon, producers, moments)
            daemon.start()
            for producer in producers:
                producer.connect_and_check(daemon, sockets)

        is_over.set()
        rows = {model: future.result() for model, future in piped.items()}
        assert {name: p.finish().json["acknowledged"] for name, p in learners.items()} == rows

    daemon.restart(signal.SIGKILL)
    control = sockets.control(daemon)
    assert {model: rows_held(control, model, "cli") for model in FEATURES} == rows

    acknowledged = sum(rows.values()) + sum(producer.acknowledged for producer in producers)
    resent = sum(producer.duplicates for producer in producers)
    print(f"\n{KILLS} kills; {acknowledged} rows acknowledged; {resent} raw rows known when resent")
