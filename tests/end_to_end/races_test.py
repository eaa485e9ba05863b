"""Every command races against batches. The seed fixes what each thread sends, not how they mesh."""

import itertools
import random
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from efda.v1.control_pb2 import Reply
from efda.v1.events_pb2 import Events
from support import raw
from support.daemon import Daemon, MakeDaemon
from support.data import blobs
from support.waiting import wait_until
from support.web import ANY_PORT, Site

SEED = 1
SECONDS = 4

KEPT = {"kept-auto": "auto", "kept-lda": "lda"}  # No command takes rows from these, or adds any.
VOLATILE = ["volatile-0", "volatile-1", "volatile-2"]
MODELS = [*KEPT, *VOLATILE]

# What a command may be told after another has come first.
LOST_RACE = {"not_found", "already_exists", "invalid", "schema"}


class Racer:
    """One thread's connection, and what it has sent."""

    def __init__(self, name: str, control: raw.Control) -> None:
        self.name = name
        self.control = control
        self.chance = random.Random(f"{SEED}/{name}")
        self.sent = 0
        self.labelled: Counter[str] = Counter()

    def step(self) -> None:
        """Returns once all that it has sent is answered."""
        raise NotImplementedError

    def run(self, stop: threading.Event) -> None:
        self.step()
        while not stop.is_set():
            self.step()

    def batches(self, model: str) -> Iterator[Events]:
        """New events with their labels, which may come late. Its origins count every row."""
        rows = self.chance.choice([1, 7, 60])
        numbers, labels = blobs(rows, features=3, classes=3, seed=self.chance.getrandbits(32))
        ids = [f"{self.name}/{self.sent + row}" for row in range(rows)]
        fields = {"ids": ids, "model": model, "names": [b"x0", b"x1", b"x2"]}

        messages = [raw.events(numbers, labels, **fields)]
        if self.chance.random() < 0.3:
            messages = [raw.events(numbers, **fields), raw.late_labels(ids, labels, model=model)]
        for message in messages:
            message.origin.producer, message.origin.sequence = self.name, self.sent
            self.sent += rows
            yield message
        self.labelled[model] += rows


class SpanningLearner(Racer):
    """One producer with requests for several models under way."""

    def step(self) -> None:
        models = self.chance.choices(list(KEPT), k=4)
        messages = [message for model in models for message in self.batches(model)]
        for message in messages:
            self.control.send(learn={"events": message})
        for _ in messages:
            reply = self.control.receive()
            assert reply.HasField("outcome") and not reply.outcome.refusals, reply


class Learner(Racer):
    """Without origins, since its model may be gone."""

    def step(self) -> None:
        model = self.chance.choice(MODELS)
        for message in self.batches(model):
            message.ClearField("origin")
            reply = self.control.call(learn={"events": message, "with_posteriors": True})
            assert reply.HasField("outcome") or model in VOLATILE, reply


class Publisher(Racer):
    """One producer for all models."""

    def __init__(self, name: str, control: raw.Control, feed: raw.Feed) -> None:
        super().__init__(name, control)
        self._feed = feed

    def step(self) -> None:
        for model in self.chance.choices(MODELS, k=6):
            for message in self.batches(model):
                self._feed.send(message)

        question = {"producer": self.name, "on_feed": True}
        wait_until(
            lambda: self.control.call(progress=question).outcome.producer.sequence == self.sent
        )


class Administrator(Racer):
    def __init__(self, name: str, control: raw.Control) -> None:
        super().__init__(name, control)
        self.done: Counter[str] = Counter()

    def step(self) -> None:
        choose = self.chance.choice
        model, volatile = choose(MODELS), choose(VOLATILE)
        spec = {"kind": choose(["lda", "auto"]), "settings": choose([{}, {"shadow_of": model}])}
        feature = {"name": f"added{self.chance.randrange(4)}", "type": "categorical"}
        commands: list[dict[str, Any]] = [
            {"create": {"model": volatile, "spec": spec}},
            {"create": {"model": choose(VOLATILE), "spec": {"kind": "lda"}}},
            {"delete": {"model": choose(VOLATILE)}},
            {"reset": {"model": volatile}},
            {"set": {"model": volatile, "settings": {"shadow_of": model}}},
            {"set": {"model": volatile, "settings": {"shadow_of": ""}}},
            {"set": {"model": model, "settings": {"top": choose(["", "2"])}}},
            {"add_features": {"model": model, "features": [feature]}},
            {"change_classes": {"model": model, "names": {"c2": "c1"}, "join": True}},
            {"change_classes": {"model": volatile, "names": {"c0": ""}}},
        ]
        for command in self.chance.sample(commands, 5):
            self._check(next(iter(command)), self.control.call(**command))
        self._copy(model, choose(VOLATILE))

    def _copy(self, source: str, target: str) -> None:
        transfer_ids = (self.chance.getrandbits(64) for _ in itertools.count())
        reply, file = self.control.download(next(transfer_ids), model=source)
        self._check("export", reply)
        if reply.HasField("done"):
            name, command = self.chance.choice(
                [("import", {"model": target, "replace": True}), ("merge", {"model": target})]
            )
            piece_bytes = len(file) // self.chance.randint(1, 3) + 1
            reply = self.control.upload(next(transfer_ids), file, piece_bytes, **{name: command})
            self._check(name, reply)

        if self.chance.random() < 0.3:
            reply, _ = self.control.download(next(transfer_ids), all_models=True)
            assert set(reply.done.models) >= set(KEPT), reply

    def _check(self, name: str, reply: Reply) -> None:
        assert reply.HasField("done") or raw.cause(reply.error) in LOST_RACE, (name, reply)
        self.done[name] += reply.HasField("done")


class Reader(Racer):
    def __init__(self, name: str, control: raw.Control, site: Site) -> None:
        super().__init__(name, control)
        self._site = site

    def step(self) -> None:
        model = self.chance.choice(MODELS)
        queries = raw.events(blobs(3, features=3)[0], model=model, names=[b"x0", b"x1", b"x2"])
        for query in (
            {"show": {"model": model}},
            {"quality": {"model": model}},
            {"predict": {"events": queries}},
            {"progress": {"producer": "spanning"}},
            {"refusals": {"count": 5}},
            {"status": {}},
        ):
            reply = self.control.call(**query)
            assert not reply.HasField("error") or model in VOLATILE, reply

        for target in ("/", "/metrics", "/healthz", "/api/overview"):
            assert self._site.get(target).status == 200, target
        for page in ("model", "features", "scatter"):
            assert self._site.get(f"/api/{page}?name={model}").status in (200, 404), page


def race(daemon: Daemon, racers: list[Racer]) -> None:
    stop = threading.Event()
    with ThreadPoolExecutor(len(racers)) as threads:
        runs = [threads.submit(racer.run, stop) for racer in racers]
        wait(runs, SECONDS, FIRST_EXCEPTION)
        stop.set()

    assert daemon.process.poll() is None, daemon.log
    for run in runs:
        run.result()


def state_of(daemon: Daemon) -> dict[str, Any]:
    state = {}
    for model in daemon.efda.json("list")["models"]:
        shown = daemon.show(model["name"])
        state[model["name"]] = {
            **{key: shown[key] for key in ("kind", "settings", "learned", "shards")},
            **{key: shown["remembered"][key] for key in ("pending", "labelled", "waiting")},
            "classes": {entry["name"]: entry["events"] for entry in shown["classes"]},
            "features": [feature["name"] for feature in shown["features"]],
        }
    return state


def test_commands_race_against_batches(make_daemon: MakeDaemon, sockets: raw.Sockets) -> None:
    daemon = make_daemon(*ANY_PORT)
    for model, kind in KEPT.items():
        daemon.efda("create", model, "--kind", kind)

    administrators = [Administrator(f"admin{one}", sockets.control(daemon)) for one in range(3)]
    senders = [
        SpanningLearner("spanning", sockets.control(daemon)),
        Learner("learner", sockets.control(daemon)),
        *(Publisher(f"feed{one}", sockets.control(daemon), sockets.feed(daemon)) for one in (0, 1)),
    ]
    reader = Reader("reader", sockets.control(daemon), Site(daemon))
    race(daemon, [*administrators, *senders, reader])
    assert any(administrator.done.total() for administrator in administrators)

    counters = daemon.wait_for("received", sum(sender.sent for sender in senders))
    assert (counters["missed"], counters["shed"]) == (0, 0)

    state = state_of(daemon)
    for model in KEPT:
        rows = sum(sender.labelled[model] for sender in senders)
        assert [state[model][key] for key in ("learned", "labelled", "pending")] == [rows, rows, 0]

    daemon.restart()
    assert state_of(daemon) == state
