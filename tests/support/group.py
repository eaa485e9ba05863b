"""Daemons that share a Kafka group, and its topics."""

import json
import time
from collections import Counter

import numpy as np

from efda.v1 import posteriors_pb2
from support.cli import Cli
from support.data import table
from support.waiting import wait_until


def toml(name, values):
    lines = [f"{json.dumps(key)} = {json.dumps(value)}\n" for key, value in values.items()]
    return f"[{name}]\n" + "".join(lines)


def eventually(condition):
    """As wait_until(), but it leaves the processors to the daemons and the broker."""
    return wait_until(lambda: condition() or time.sleep(0.1))


class Group:
    def __init__(self, name, broker, folder, make_daemon):
        self.name = name
        self.broker = broker
        self.events, self.posteriors, self.queries = (
            f"{name}.{topic}" for topic in ("events", "posteriors", "queries")
        )
        self.model = {"kind": "lda"}
        self.settings = {}  # For the table [kafka].
        self.efda = Cli("--kafka", broker.address)
        self._folder = folder
        self._make_daemon = make_daemon
        self._count = 0

    def daemon(self, *options, model=None, properties=None, format="", start=True, **settings):
        kafka = {"brokers": self.broker.address, "group": self.name}
        kafka |= {"events": self.events, "posteriors": self.posteriors}
        quick = {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}

        self._count += 1
        path = self._folder / f"kafka{self._count}.toml"
        path.write_text(
            toml("kafka", kafka | self.settings | settings)
            + toml("kafka.properties", quick | (properties or {}))
            + f"[kafka.format]\n{format}"
            + toml("models.default", model or self.model)
        )
        return self._make_daemon("--config", path, *options, start=start)

    def publish(self, text, topic=None):
        return self.efda.json("publish", "-", "--topic", topic or self.events, stdin=text)

    def posterior_messages(self, committed=True):
        records = self.broker.read(self.posteriors, committed)
        return [posteriors_pb2.Posteriors.FromString(record.value()) for record in records]

    def scored_ids(self, committed=True):
        return Counter(id for message in self.posterior_messages(committed) for id in message.ids)


def kafka_status(daemon):
    return daemon.status()["kafka"]


def running(daemon):
    """The partitions that it is reading."""
    partitions = kafka_status(daemon)["partitions"]
    return [(entry["topic"], entry["partition"]) for entry in partitions if entry["running"]]


def await_balance(daemons, partitions):
    """Until each daemon runs some of them, and together they run each once."""

    def is_balanced():
        owned = [running(daemon) for daemon in daemons]
        places = [place for own in owned for place in own]
        return all(owned) and len(places) == len(set(places)) == partitions

    eventually(is_balanced)


def learned(daemon):
    return daemon.status()["models"][0]["learned"]


def await_learned(daemon, count):
    eventually(lambda: learned(daemon) >= count)
    assert learned(daemon) == count


def counts(shown):
    return {entry["name"]: (entry["events"], entry["weight"]) for entry in shown["classes"]}


def assert_same_model(shown, expected):
    """Two results of `show`, of lda: equal counts, and statistics and parameters to 1e-9."""
    assert shown["learned"] == expected["learned"]
    assert counts(shown) == counts(expected)
    for name in ("means", "pooled_scatter", "coefficients", "intercepts"):
        reference = expected[name]
        values = table(shown[name], reference["rows"], reference["columns"])
        np.testing.assert_allclose(values, table(reference), rtol=1e-9, atol=1e-9, err_msg=name)
