"""A group goes on from the topics that each format version left.

A version's folder kafka/ holds the topics of an `lda` group whose daemon was killed; queries;
labels for its pending events, and corrections; and what the group said before and after those.
"""

import json
import signal

import pytest
from fixtures import FOR_EVER, assert_close, each_version, new_folder, topics, writer

from support.broker import Broker
from support.data import clouds, csv, event_ids
from support.group import (
    Group,
    assert_same_model,
    await_balance,
    await_learned,
    counts,
    eventually,
    kafka_status,
)

PARTITIONS = 3
METRICS = ("events", "accuracy", "log_loss", "brier", "ece")
TABLES = ("means", "pooled_scatter", "coefficients", "intercepts")


@pytest.fixture
def group(tmp_path_factory, folder, make_daemon):
    """On a broker of its own, because the stored records name their topics."""
    broker = Broker(tmp_path_factory.mktemp("broker"))
    try:
        broker.start()
        group = Group("stored", broker, folder, make_daemon)
        group.model = {"kind": "lda", "memory_age": FOR_EVER}
        yield group
    finally:
        broker.kill()


def await_end_of_events(group, daemon):
    records = group.broker.read(group.events)
    ends = [sum(record.partition() == p for record in records) for p in range(PARTITIONS)]
    await_balance([daemon], PARTITIONS)
    eventually(lambda: by_partition(daemon, "offset") == ends)


def by_partition(daemon, key):
    partitions = sorted(kafka_status(daemon)["partitions"], key=lambda entry: entry["partition"])
    return [entry[key] for entry in partitions]


def what_it_says(daemon, stored):
    shown, overall = daemon.show(), daemon.quality()["overall"]
    answers = daemon.efda("predict", stored / "queries.csv", "--json").json_lines
    return {
        "model": {key: shown[key] for key in ("learned", "classes", *TABLES)},
        "remembered": by_partition(daemon, "remembered"),
        "quality": {key: overall[key] for key in METRICS},
        "posteriors": [answer["posterior"] for answer in answers],
    }


def assert_as_expected(group, daemon, stored, expected):
    await_end_of_events(group, daemon)
    eventually(lambda: counts(daemon.show()) == counts(expected["model"]))

    said = what_it_says(daemon, stored)
    assert_same_model(said["model"], expected["model"])
    assert said["remembered"] == expected["remembered"]
    assert_close(said["quality"], expected["quality"])
    for now, then in zip(said["posteriors"], expected["posteriors"], strict=True):
        assert now == pytest.approx(then, abs=1e-4)


def write_events(group, daemon, stored):
    """600 events over several commits. Of the last 150, 60 get late labels and 90 stay pending."""
    numbers, labels = clouds(600)
    numbers, ids = numbers.round(2), event_ids(600)
    for end in (150, 300, 450):
        part = slice(end - 150, end)
        group.publish(csv(numbers[part], labels[part], id=ids[part]))
        await_learned(daemon, end)

    group.publish(csv(numbers[450:], id=ids[450:]))
    await_end_of_events(group, daemon)
    group.publish(csv(labels=labels[450:510], id=ids[450:510]))
    await_end_of_events(group, daemon)
    await_learned(daemon, 510)

    (stored / "queries.csv").write_text(csv(clouds(20, seed=1)[0].round(2)))
    (stored / "pending.csv").write_text(csv(labels=labels[510:], id=ids[510:]))
    (stored / "corrections.csv").write_text(csv(labels=(labels[:30] + 1) % 3, id=ids[:30]))


def publish_labels(group, stored):
    for name in ("corrections.csv", "pending.csv"):
        group.publish((stored / name).read_text())


@writer
def test_writing_a_new_version(group):
    stored = new_folder("kafka")
    daemon = group.daemon(partitions=PARTITIONS)
    await_balance([daemon], PARTITIONS)
    write_events(group, daemon, stored)
    expected = {"stored": what_it_says(daemon, stored)}
    daemon.stop(signal.SIGKILL)
    topics.save(group, stored / "topics.json.xz")

    daemon = group.daemon()
    publish_labels(group, stored)
    await_end_of_events(group, daemon)
    await_learned(daemon, 600)
    expected["labelled"] = what_it_says(daemon, stored)
    (stored / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    daemon.stop()


@each_version
def test_a_stored_group_goes_on(group, version):
    stored = version / "kafka"
    expected = json.loads((stored / "expected.json").read_text())
    topics.load(group, stored / "topics.json.xz")
    once_each = dict.fromkeys(event_ids(sum(expected["stored"]["remembered"])), 1)

    daemon = group.daemon()
    assert_as_expected(group, daemon, stored, expected["stored"])
    assert daemon.counters()["received"] == 0

    publish_labels(group, stored)
    assert_as_expected(group, daemon, stored, expected["labelled"])
    counters = daemon.wait_for("received", 120)
    assert (counters["learned"], counters["corrected"]) == (90, 30)

    daemon.stop(signal.SIGKILL)
    daemon = group.daemon()
    assert_as_expected(group, daemon, stored, expected["labelled"])
    assert daemon.counters()["received"] == 0
    assert group.scored_ids() == once_each
    daemon.stop()
