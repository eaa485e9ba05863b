"""What a group serves, and what its daemons say of the records that they read."""

import signal

import numpy as np

from support.data import clouds, csv, posterior_matrix
from support.group import await_balance, await_learned, counts, eventually, kafka_status, running
from support.raw import events, late_labels
from support.web import ANY_PORT, Site


def record(message, **place):
    return {"value": message.SerializeToString(), **place}


def subscribe(group, count):
    arguments = ["--topic", group.posteriors, "--from-start", "--count", count, "--json"]
    return group.efda("subscribe", *arguments).json_lines


def test_a_partition_scores_with_what_the_others_have_learned(group, make_daemon, folder):
    daemon = group.daemon(partitions=2)
    await_balance([daemon], 2)
    numbers, labels = clouds(500)
    group.broker.write(group.events, [record(events(numbers, labels), partition=0)])
    await_learned(daemon, 500)

    with group.efda.subscribe("--topic", group.posteriors, "--count", 20, "--json") as subscriber:
        group.broker.write(group.events, [record(events(numbers[:20]), partition=1)])
        served = subscriber.finish().json_lines
    expected = daemon.efda("predict", "-", "--json", stdin=csv(numbers[:20])).json_lines
    np.testing.assert_allclose(*(posterior_matrix(p, range(3)) for p in (served, expected)), 1e-4)

    # Exports are versions of one shard, whichever daemon makes them.
    elsewhere = make_daemon()
    for exporter in (daemon, group.daemon()):
        await_learned(exporter, 500)
        exporter.efda("export", folder / "group.efda")
        elsewhere.efda("merge", folder / "group.efda", "--model", "copy")
    assert elsewhere.show("copy")["learned"] == 500


def test_one_learner_feeds_replicas_of_a_model_that_does_not_merge(group):
    group.model = {"kind": "auto"}
    group.settings = {"partitions": 1, "queries": group.queries, "query_partitions": 3}
    daemons = [group.daemon(), group.daemon()]
    await_balance(daemons, 4)

    numbers, labels = clouds(600)
    group.publish(csv(numbers, labels))
    for daemon in daemons:
        await_learned(daemon, 600)

    # Their labels are not learned.
    queries = csv(numbers[:90], labels[:90], id=[f"q{row}" for row in range(90)])
    group.publish(queries, group.queries)
    served = {entry["id"]: entry for entry in subscribe(group, 690) if entry.get("id")}
    expected = daemons[0].efda("predict", "-", "--json", stdin=queries).json_lines
    np.testing.assert_allclose(
        posterior_matrix([served[entry["id"]] for entry in expected], range(3)),
        posterior_matrix(expected, range(3)),
        atol=1e-5,
    )
    for daemon in daemons:
        eventually(lambda daemon=daemon: daemon.counters()["scored"] > 0)

    # A replica becomes the learner, and scores no query again.
    learner, replica = sorted(daemons, key=lambda daemon: (group.events, 0) not in running(daemon))
    learner.stop()
    group.publish(csv(numbers, labels))
    await_learned(replica, 1200)
    await_balance([replica], 4)
    eventually(lambda: kafka_status(replica)["lag"] == 0)
    assert sum(message.rows for message in group.posterior_messages()) == 1290


def test_bad_records_are_reported_with_their_place_and_skipped(group):
    group.broker.create(group.events, 2)
    values = [
        events([[1.0], [2.0]], "ab").SerializeToString(),
        b"\xff\xff not events",
        None,
        events([[3.0]], "a", model="other").SerializeToString(),
        events([[3.0]], "a").SerializeToString(),
        events([[4.0], [np.inf]], "bb").SerializeToString(),
    ]
    group.broker.write(group.events, [{"value": value, "partition": 1} for value in values])

    daemon = group.daemon()
    counters = daemon.wait_for("received", 6)
    assert (counters["learned"], counters["unreadable_messages"]) == (4, 2)
    assert counters["refused"] == {"bad_value": 1, "not_found": 1}

    messages = [entry["message"] for entry in daemon.efda.json("refusals")["refusals"]]
    for message, place in zip(messages, ["1", "2", "3", "5, row 1"], strict=True):
        assert f"{group.events}, partition 1, offset {place})" in message
    assert "partition 1, offset 1" in daemon.log


def test_records_keyed_by_id_meet_those_that_efda_publishes(group):
    group.broker.create(group.events, 3)
    numbers, labels = clouds(60)
    ids = [f"e{row}" for row in range(60)]
    pairs = zip(numbers, ids, strict=True)
    group.broker.write(group.events, [record(events([row], ids=[id]), key=id) for row, id in pairs])
    group.publish(csv(labels=labels, id=ids))
    await_learned(group.daemon(), 60)


def test_the_lag_is_what_has_not_been_committed(group):
    group.broker.create(group.events, 1)
    group.broker.write(group.events, [record(events([[1.0]], "a"))] * 7)

    daemon = group.daemon(*ANY_PORT, commit_interval_ms=30_000)
    eventually(lambda: kafka_status(daemon)["lag"] == 7)
    metrics = Site(daemon).metrics()
    assert metrics["efda_kafka_connected"] == 1
    assert metrics[f'efda_kafka_lag_records{{topic="{group.events}",partition="0"}}'] == 7

    daemon.stop()
    assert group.broker.offsets(group.name, group.events) == [7]


def test_the_group_follows_a_topic_that_gains_partitions(group):
    daemon = group.daemon(partitions=1)
    await_balance([daemon], 1)
    numbers, labels = clouds(100)
    group.publish(csv(numbers, labels))
    await_learned(daemon, 100)

    group.broker.grow(group.events, 2)
    group.broker.write(group.events, [record(events(numbers, labels), partition=p) for p in (0, 1)])
    await_learned(daemon, 300)


def test_default_labels_come_once_through_a_failover(group):
    group.model = {"kind": "lda", "default_label": "ok", "label_deadline": "100s"}
    group.settings = {"partitions": 2}
    first = group.daemon()
    await_balance([first], 2)

    def send(seconds):
        for partition in range(2):
            ids = [f"{partition}/{second}" for second in seconds]
            rows = events(np.c_[seconds], ids=ids, times=1.7e9 + seconds)
            group.broker.write(group.events, [record(rows, partition=partition)])

    send(np.arange(150))
    await_learned(first, 2 * 50)
    send(np.arange(150, 200))
    first.stop(signal.SIGKILL)

    second = group.daemon()
    send(np.arange(200, 300))
    group.broker.write(group.events, [record(late_labels(["0/7"], ["fraud"]), partition=0)])
    eventually(lambda: counts(second.show()) == {"ok": (399, 399), "fraud": (1, 1)})
