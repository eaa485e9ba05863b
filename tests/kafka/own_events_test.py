"""The default kind on topics as companies have them: their formats, partitions and policies."""

import json
import signal

import pytest

from efda.v1.posteriors_pb2 import Posteriors
from support.data import payments
from support.group import await_balance, await_learned, eventually, kafka_status
from support.shop import FORMAT, Shop, framed
from support.web import ANY_PORT, Site


@pytest.fixture(autouse=True)
def _default_kind(group):
    group.model = {"kind": "auto"}


def keyed(rows):
    return [{"key": row["id"], "value": json.dumps(row)} for row in rows]


def test_one_daemon_learns_all_partitions_and_those_that_are_added(group):
    rows = payments(600)
    events = [{key: value for key, value in row.items() if key != "label"} for row in rows]
    labels = [{"id": row["id"], "label": row["label"]} for row in reversed(rows)]
    group.broker.create(group.events, 2)
    group.broker.write(group.events, keyed(rows[:100] + events[100:]))
    first = group.daemon()
    await_learned(first, 100)

    # Most labels now go to another partition than their events did.
    with group.efda.subscribe("--topic", group.posteriors, "--count", 1, "--json") as subscriber:
        group.broker.grow(group.events, 3)
        group.broker.write(group.events, keyed(labels[:250]))
        await_balance([first], 3)
        group.broker.grow(group.posteriors, 3)
        group.broker.write(group.posteriors, [{"value": posterior_of("last"), "partition": 2}])
        assert subscriber.finish().json_lines[0]["id"] == "last"
    first.stop(signal.SIGKILL)

    group.broker.write(group.events, keyed(labels[250:500]))
    await_learned(group.daemon(), 600)
    assert group.scored_ids() == dict.fromkeys([*(row["id"] for row in rows), "last"], 1)
    assert sum(group.broker.offsets(group.name, group.events)) == 1100


def posterior_of(id):
    return Posteriors(rows=1, ids=[id], coverage=[{"rows": 1}]).SerializeToString()


def test_offsets_wait_until_the_format_is_configured(group, folder):
    shop = Shop(folder)
    values = [shop.payment(f"p{i}", amount=1 + i % 7, outcome=1 + i % 2) for i in range(1500)]
    group.broker.create(group.events, 1)
    group.broker.write(group.events, [{"value": framed(value)} for value in values])

    daemon = group.daemon(*ANY_PORT)
    daemon.wait_for("unreadable_messages", 1000)
    eventually(lambda: "nothing can be decoded" in kafka_status(daemon)["error"])
    assert Site(daemon).get("/healthz").status == 503
    daemon.stop()
    assert group.broker.offsets(group.name, group.events)[0] <= 0

    mended = group.daemon(format=FORMAT)
    await_learned(mended, 1500)
    assert mended.status()["healthy"]


def test_undecodable_records_can_be_skipped_on_purpose(group):
    group.broker.create(group.events, 1)
    group.broker.write(group.events, [{"value": b"\xff"}] * 1500 + keyed(payments(3)))
    await_learned(group.daemon(skip_undecodable=True), 3)


def test_a_compacted_topic_is_not_read_and_other_models_go_on(group):
    group.broker.create(group.events, 1, {"cleanup.policy": "compact"})
    group.broker.write(group.events, keyed(payments(3)))
    daemon = group.daemon()
    eventually(lambda: "is compacted" in kafka_status(daemon)["error"])
    daemon.efda("create", "local")

    group.broker.configure(group.events, {"cleanup.policy": "delete"})
    await_learned(daemon, 3)
    assert daemon.status()["healthy"]


def test_a_single_replica_is_flushed_and_a_lost_end_is_learned_again(group):
    daemon = group.daemon(partitions=1)
    await_balance([daemon], 1)
    state = f"{group.name}.state"
    assert group.broker.setting(state, "flush.messages") == "1"

    rows = payments(200)
    group.broker.write(group.events, keyed(rows[:100]))
    await_learned(daemon, 100)
    earlier = [{"key": one.key(), "value": one.value()} for one in group.broker.read(state)]
    group.broker.write(group.events, keyed(rows[100:]))
    await_learned(daemon, 200)
    daemon.stop()

    # As after a loss of power: the state has lost its end, and the share has not.
    group.broker.delete(state)
    group.broker.create(state, 1, {"cleanup.policy": "compact"})
    group.broker.write(state, earlier)
    daemon.start()
    daemon.wait_for("learned", 100)
    await_learned(daemon, 200)


def test_queries_are_not_scored_again_once_the_groups_offsets_have_expired(group):
    group.settings = {"partitions": 1, "queries": group.queries, "query_partitions": 1}
    daemon = group.daemon()
    await_balance([daemon], 2)
    rows = payments(20)
    group.broker.write(group.queries, keyed(rows[:10]))
    daemon.wait_for("scored", 10)
    daemon.stop()

    group.broker.delete_group(group.name)
    group.broker.write(group.queries, keyed(rows[10:]))
    daemon.start()
    eventually(lambda: len(group.scored_ids()) == 20)
    assert set(group.scored_ids().values()) == {1}
