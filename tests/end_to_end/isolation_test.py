"""A model at work holds up no other. Each test shows an order of events, and times nothing."""

import random
import signal
import time

import numpy as np
import pytest

from support import raw
from support.waiting import wait_until

LONG_ROWS = 3000


def rows(count, features, model, **fields):
    numbers = np.random.default_rng(count).normal(size=(count, features))
    return raw.events(numbers, np.arange(count) % 2, model=model, **fields)


def long_work(**fields):
    """Thousands of factorisations."""
    return rows(LONG_ROWS, 300, "heavy", **fields)


def learned(control):
    return {model.name: model.learned for model in control.call(status={}).status.models}


@pytest.fixture(autouse=True)
def _models(efda):
    efda("create", "heavy", "--kind", "lda", "--set", "refresh=always")
    efda("create", "light", "--kind", "lda")


def test_a_light_model_is_scored_stored_and_shown_while_another_works(daemon, sockets):
    busy, other = sockets.control(daemon), sockets.control(daemon)
    of_heavy, of_light = sockets.subscriber(daemon, "heavy"), sockets.subscriber(daemon, "light")
    feed = sockets.feed(daemon)

    feed.send(rows(10, 300, "heavy"))  # So that it has something to store.
    of_heavy.take(10)
    busy.send(learn={"events": long_work(origin=("busy", 0))})
    feed.send(rows(1, 300, "heavy"))
    feed.send(rows(5, 3, "light"))
    of_light.take(5)
    assert other.learn(rows(7, 3, "light", origin=("other", 0))).learned == 7
    assert other.call(show={"model": "light"}).report.summary.learned == 12
    assert learned(other)["heavy"] < LONG_ROWS

    daemon.restart(signal.SIGKILL)
    assert daemon.show("light")["learned"] == 12


def test_a_connections_requests_keep_their_order(daemon, sockets):
    control = sockets.control(daemon)
    control.send(id=1, learn={"events": rows(200, 300, "heavy")})
    control.send(id=2, status={})
    replies = {reply.id: reply for reply in (control.receive(), control.receive())}
    assert [model.learned for model in replies[2].status.models] == [200, 0]


def test_a_publishers_count_passes_no_row_that_is_not_applied(daemon, sockets):
    control, feed = sockets.control(daemon), sockets.feed(daemon)
    of_light = sockets.subscriber(daemon, "light")

    def progress():
        return control.call(progress={"producer": "p", "on_feed": True}).outcome.producer

    feed.send(long_work(origin=("p", 0)))
    feed.send(rows(5, 3, "light", origin=("p", LONG_ROWS)))
    of_light.take(5)
    assert progress().sequence == 0

    assert wait_until(lambda: progress().sequence) == LONG_ROWS + 5
    assert progress().missed == 0
    assert learned(control) == {"heavy": LONG_ROWS, "light": 5}


def test_a_crash_leaves_a_count_in_step_with_all_its_models(daemon, efda, sockets):
    efda("create", "shadow", "--kind", "qda", "--set", "shadow_of=light")
    chance = random.Random(0)
    held = 0
    for _ in range(5):
        control = sockets.control(daemon, reconnect_ivl=-1)
        for first in range(held, held + 4000, 20):
            model, features = chance.choice([("heavy", 100), ("light", 60)])
            control.send(learn={"events": rows(20, features, model, origin=("p", first))})
        acknowledged = control.receive().outcome.producer.sequence
        time.sleep(chance.uniform(0, 0.2))
        daemon.restart(signal.SIGKILL)

        control = sockets.control(daemon)
        held = control.call(progress={"producer": "p"}).outcome.producer.sequence
        counts = learned(control)
        assert counts["heavy"] + counts["light"] == held >= acknowledged
        assert counts["shadow"] == counts["light"]
