"""Every row received is accounted for, and what was refused can be read over control."""

import numpy as np

from support import raw
from support.data import blobs


def test_the_counters_add_up(daemon, sockets):
    control, feed = sockets.control(daemon), sockets.feed(daemon)
    rows = [[1, 1], [2, 2], [np.inf, 3], [4, 4], [5, 5]]
    mixed = raw.events(rows, ["a", "b", "a", "", "b"], weights=[1, 1, 1, 1, 0], origin=("p", 0))

    control.learn(mixed)
    control.learn(mixed)
    control.call(learn={"events": raw.events(*blobs(3), origin=("p", 99))})
    control.call(predict={"events": mixed})
    feed.send(mixed)
    feed.send(raw.events(*blobs(7), model="absent"))
    feed.send(raw.events(*blobs(6, features=3)))
    feed.send(raw.events(np.ones((4, 2)), ["a"]))

    counters = daemon.wait_for("received", 35)
    assert [counters[name] for name in ("learned", "scored", "duplicates", "shed")] == [4, 4, 5, 3]
    assert counters["refused"] == {"bad_value": 2, "not_found": 7, "schema": 6, "malformed": 4}


def test_gaps_are_counted_for_each_publisher(daemon, sockets):
    feed = sockets.feed(daemon)
    for origin in [("a", 0), ("whole", 0), ("b", 0), ("a", 15), ("whole", 10), ("a", 27)]:
        feed.send(raw.events(*blobs(10), origin=origin))
    feed.send(raw.events([], origin=("b", 13)))  # Its last rows never came.

    assert daemon.wait_for("missed", 10)["learned"] == 60
    assert {gap["name"]: gap["missed"] for gap in daemon.status()["gaps"]} == {"a": 7, "b": 3}
    assert "missed from a" in daemon.efda("status").out


def test_rows_published_while_the_daemon_was_down_show_as_a_gap(daemon, sockets):
    sockets.feed(daemon).send(raw.events(*blobs(10), origin=("p", 0)))
    daemon.wait_for("learned", 10)
    daemon.restart()

    sockets.feed(daemon).send(raw.events(*blobs(10), origin=("p", 30)))
    assert daemon.wait_for("learned", 10)["missed"] == 20


def test_refusals_on_the_feed_can_be_read_over_control(daemon, sockets):
    feed = sockets.feed(daemon)
    for sequence in range(0, 300, 3):
        rows = [[1, 1], [2, np.inf if sequence in (30, 150) else 2], [3, 3]]
        feed.send(raw.events(rows, "aba", names=[b"age", b"size"], origin=("p", sequence)))
    assert daemon.wait_for("received", 300)["learned"] == 298

    refusals = daemon.efda.json("refusals")["refusals"]
    assert [refusal["origin"]["sequence"] for refusal in refusals] == [31, 151]
    assert {(r["cause"], r["column"], r["row"]) for r in refusals} == {("bad_value", "size", 1)}
    assert "p #151" in daemon.efda("refusals", "--count", 1).out

    asked = {"producer": "p", "on_feed": True, "refusals_from": 100}
    outcome = sockets.control(daemon).call(progress=asked).outcome
    assert (outcome.producer.sequence, outcome.producer.refused) == (300, 2)
    assert [refusal.origin.sequence for refusal in outcome.refusals] == [151]


def test_a_reply_has_a_posterior_for_each_row_that_was_not_refused(daemon, sockets):
    control = sockets.control(daemon)
    control.learn(raw.events(*blobs(10)))
    rows = [[0, 0], [np.inf, 0], [1, 1], [2, 2]]
    message = raw.events(rows, ["c0"] * 4, ids="wxyz", weights=[1, 1, -1, 1])
    outcome = control.learn(message, with_posteriors=True)

    assert [refusal.row for refusal in outcome.refusals] == [1, 2]
    assert [name for part in outcome.posteriors for name in part.ids] == ["w", "z"]
    assert raw.probabilities(outcome.posteriors).shape == (2, 2)
