"""Each labelled event counts once, and gets its posterior, whatever becomes of the daemons."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from support.data import clouds, csv
from support.group import (
    assert_same_model,
    await_balance,
    await_learned,
    counts,
    eventually,
    kafka_status,
    learned,
    running,
)
from support.waiting import PATIENCE_SECONDS
from support.web import ANY_PORT, Site

ROWS = 120


def ids_of(first, count):
    return [f"e{number}" for number in range(first, first + count)]


class Load:
    """Publishes rounds until it is stopped. A third of the events get their label a round later."""

    def __init__(self, group):
        self.rounds = []
        self.events = 0
        self._late = ([], [])
        self._stop = threading.Event()
        self._publisher = group.efda.start(
            "publish", "-", "--topic", group.events, "--timeout", 2 * PATIENCE_SECONDS, "--json"
        )

    def _round(self):
        numbers, labels = clouds(ROWS, seed=len(self.rounds))
        ids, labels = ids_of(self.events, ROWS), [f"c{label}" for label in labels]
        (late_ids, late_labels), self._late = self._late, (ids[::3], labels[::3])
        labels[::3] = [""] * len(ids[::3])
        self.events += ROWS

        blanks = np.full((len(late_ids), numbers.shape[1]), "")
        text = csv(
            np.vstack([numbers.astype(str), blanks]), labels + late_labels, id=ids + late_ids
        )
        return text.split("\n", 1)[1] if self.rounds else text

    def run(self):
        with self._publisher as publisher:
            while len(self.rounds) < 5000 and not self._stop.wait(0.1):
                self.rounds.append(self._round())
                publisher.write(self.rounds[-1])
            return publisher.finish().json

    def stop(self):
        self._stop.set()


def await_progress(daemon):
    before = learned(daemon)
    eventually(lambda: learned(daemon) > before + ROWS)


def upset(group):
    """Kills, pauses and adds daemons, and restarts the broker. Returns the three that are left."""
    first, second, third = (group.daemon(*ANY_PORT) for _ in range(3))
    await_balance([first, second, third], 6)
    await_progress(first)

    first.stop(signal.SIGKILL)
    second.process.pause()
    await_balance([third], 6)
    await_progress(third)

    second.process.send_signal(signal.SIGCONT)
    daemons = [second, third, group.daemon()]
    await_balance(daemons, 6)
    await_progress(second)

    group.broker.kill()
    eventually(lambda: not kafka_status(third)["connected"])
    assert not third.status()["healthy"]
    assert Site(third).metrics()["efda_kafka_connected"] == 0
    assert Site(third).get("/healthz").status == 503
    assert "NOT CONNECTED" in third.efda("status").out
    assert third.efda.json("predict", "-", stdin="x0,x1,x2,x3\n0,0,0,0\n")["predicted"]

    group.broker.start()
    await_balance(daemons, 6)
    await_progress(third)
    return daemons


def test_three_daemons_learn_what_one_does_through_every_upset(group, make_daemon):
    group.broker.create(group.events, 6)
    load = Load(group)
    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(load.run)
        try:
            daemons = upset(group)
        finally:
            load.stop()
    assert publishing.result()["refused"] == 0

    # The first events were learned by daemons that are long gone. These correct them.
    corrections = csv(labels=["corrected"] * 50, id=ids_of(0, 50))
    group.publish(corrections)

    single = make_daemon()
    single.efda("create", "m", "--kind", "lda")
    for text in ("".join(load.rounds), corrections):
        single.efda("learn", "-", "--model", "m", stdin=text)
    expected = single.show("m")
    assert expected["learned"] == load.events - ROWS // 3

    for daemon in daemons:
        eventually(lambda daemon=daemon: counts(daemon.show()) == counts(expected))
        assert_same_model(daemon.show(), expected)
        eventually(lambda daemon=daemon: daemon.status()["healthy"])
        eventually(lambda daemon=daemon: kafka_status(daemon)["lag"] == 0)
    assert daemons[0].efda.json("quality")["overall"]["events"] == expected["learned"]

    once_each = dict.fromkeys(ids_of(0, load.events), 1)
    eventually(lambda: group.scored_ids().keys() == once_each.keys())
    assert group.scored_ids() == once_each


def test_a_paused_owner_cannot_overwrite_its_successor(group):
    group.broker.create(group.events, 1)
    numbers, labels = clouds(200)
    group.publish(csv(numbers[:100], labels[:100], id=ids_of(0, 100)))

    # It is paused with rows that it has learned, in a transaction that is still open.
    former = group.daemon(commit_interval_ms=30_000)
    eventually(lambda: len(group.scored_ids(committed=False)) == 100 and running(former))
    former.process.pause()
    assert not group.scored_ids()

    successor = group.daemon()
    group.publish(csv(numbers[100:], labels[100:], id=ids_of(100, 100)))
    await_learned(successor, 200)
    shares = len(group.broker.read(f"{group.name}.shares"))

    # Once awake, it makes its last commit.
    former.process.send_signal(signal.SIGTERM)
    former.stop()
    assert "fenced" in former.log.lower()
    assert len(group.broker.read(f"{group.name}.shares")) == shares
    assert group.scored_ids() == dict.fromkeys(ids_of(0, 200), 1)
    assert group.broker.offsets(group.name, group.events) == [len(group.broker.read(group.events))]


def test_a_large_state_and_its_remembered_events_survive_compaction(group, make_daemon):
    state = f"{group.name}.state"
    eager = {"cleanup.policy": "compact", "segment.bytes": 1 << 20, "min.cleanable.dirty.ratio": 0}
    group.broker.create(state, 1, eager)
    group.broker.create(group.events, 1)
    group.model["memory_events"] = 1500

    numbers, labels = clouds(3000, features=4)
    numbers = np.hstack([numbers, np.random.default_rng(1).normal(size=(3000, 396)).round(2)])
    ids = ids_of(0, 3000)
    rounds = [
        csv(numbers[:1200], labels[:1200], id=ids[:1200]),
        csv(numbers[1200:2400], labels[1200:2400], id=ids[1200:2400]),
        csv(numbers[2400:], id=ids[2400:]),
    ]

    first = group.daemon()
    for text, count in zip(rounds, (1200, 2400, 2400), strict=True):
        group.publish(text)
        await_learned(first, count)
    eventually(lambda: len(group.scored_ids()) == 3000)
    first.stop(signal.SIGKILL)

    def checkpoint_keys():
        return [r.key() for r in group.broker.read(state) if r.key().startswith(b"checkpoint")]

    eventually(lambda: checkpoint_keys().count(b"checkpoint#0") == 1)
    assert b"checkpoint#2" in checkpoint_keys()

    # Late labels, and corrections of the events before them.
    rounds.append(csv(labels=[*(labels[2300:2400] + 1) % 3, *labels[2400:]], id=ids[2300:]))
    group.publish(rounds[-1])
    second = group.daemon()

    single = make_daemon()
    single.efda("create", "m", "--kind", "lda", "--set", "memory_events=1500")
    for text in rounds:
        single.efda("learn", "-", "--model", "m", stdin=text)

    await_learned(second, 3000)
    eventually(lambda: second.status()["counters"]["corrected"] == 100)
    assert_same_model(second.show(), single.show("m"))
    eventually(lambda: kafka_status(second)["partitions"][0]["remembered"] == 1500)
