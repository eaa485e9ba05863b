"""What a group refuses, and what it keeps to itself."""

import pytest

from support.broker import PASSWORD, USER
from support.cli import run
from support.group import await_balance, await_learned, eventually, kafka_status
from support.ports import free_ports

ROWS = "x,label\n1,a\n2,b\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"properties": {"sasl.oauthbearer.method": "oidc"}}, "built without"),
        ({"events": "t", "posteriors": "t"}, "two purposes"),
        ({"properties": {"isolation.level": "read_uncommitted"}}, "sets the property"),
        ({"properties": {"topic.auto.offset.reset": "latest"}}, "sets the property"),
        ({"properties": {"no.such": 1}}, 'no property "no.such"'),
    ],
)
def test_a_wrong_configuration_is_refused(group, settings, cause):
    assert cause in group.daemon(**settings, start=False).refusal_to_start()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"kind": "mda"}, "mda depends on the order of its events"),
        ({"kind": "efda"}, "chosen from the data"),
        ({"kind": "lda", "half_life": 9}, "half-life in events"),
    ],
)
def test_a_model_that_would_not_merge_exactly_has_one_shard(group, model, cause):
    daemon = group.daemon(partitions=2, model=model)
    await_balance([daemon], 2)
    assert cause in daemon.log
    assert group.broker.partitions(f"{group.name}.state") == 1


def test_topics_that_would_spoil_the_model_are_refused(group):
    group.broker.create(group.events, 2)
    group.broker.create(f"{group.name}.state", 2)
    assert 'needs "compact"' in group.daemon(start=False).refusal_to_start()


def test_only_the_group_changes_its_model(group, folder):
    group.broker.create(group.events, 1)
    group.publish(ROWS)
    daemon = group.daemon()
    await_learned(daemon, 2)

    refusal = group.daemon(model={"kind": "qda"}, start=False).refusal_to_start()
    assert 'the kind is "lda" there, and "qda" here' in refusal

    daemon.efda("export", folder / "m.efda")
    for command in (
        ["learn", "-"],
        ["publish", "-"],
        ["set", "top=1"],
        ["reset", "default"],
        ["delete", "default"],
        ["drop-class", "a"],
        ["add-feature", "y=normal"],
        ["merge", folder / "m.efda"],
        ["import", folder / "m.efda", "--replace"],
    ):
        assert "belongs to a Kafka group" in daemon.efda(*command, stdin=ROWS, status=1).err

    # The daemon's other models are its own, and the policy comes from the configuration.
    daemon.efda("create", "local", "--kind", "lda")
    daemon.efda("learn", "-", "--model", "local", stdin=ROWS)
    daemon.stop()
    other = group.daemon(model={"kind": "lda", "top": 1})
    await_learned(other, 2)
    assert len(other.efda.json("predict", "-", stdin="x\n1\n")["posterior"]) == 1


def test_a_partition_whose_state_was_deleted_does_not_start_from_nothing(group):
    group.broker.create(group.events, 1)
    group.publish(ROWS)
    daemon = group.daemon()
    await_learned(daemon, 2)
    daemon.stop()

    group.broker.delete(f"{group.name}.state")
    daemon.start()
    eventually(lambda: "its share covers 1 offsets" in kafka_status(daemon)["error"])
    await_learned(daemon, 2)


def test_a_password_gets_through_and_is_never_shown(group, folder):
    group.broker.create(group.events, 1)
    login = {"security.protocol": "sasl_plaintext", "sasl.mechanism": "PLAIN"}
    login |= {"sasl.username": USER, "debug": "all"}
    (folder / "login").write_text("".join(f"{name}={value}\n" for name, value in login.items()))
    (folder / "right").write_text((folder / "login").read_text() + f"sasl.password={PASSWORD}\n")
    group.settings = {"brokers": group.broker.with_password}

    wrong = group.daemon("--log-level=debug", properties=login | {"sasl.password": "wrong-horse"})
    right = group.daemon("--log-level=debug", properties_file="right")
    options = ["--kafka", group.broker.with_password, "--kafka-properties", folder / "right"]
    run("efda", "publish", "-", "--topic", group.events, *options, stdin=ROWS)

    await_learned(right, 2)
    eventually(lambda: "Authentication failed" in kafka_status(wrong)["error"])
    for daemon in (wrong, right):
        assert "horse" not in daemon.log + daemon.efda("status", "--json").out

    scram = {"sasl.mechanism": "SCRAM-SHA-512", "sasl.password": PASSWORD}
    too_old = group.daemon(properties=login | scram)
    eventually(lambda: "needs librdkafka 2.6.1" in kafka_status(too_old)["error"])

    misplaced = group.daemon(properties={"security.protocol": PASSWORD}, start=False)
    assert "security.protocol" in (refusal := misplaced.refusal_to_start())
    assert "horse" not in refusal


def test_without_a_broker_both_programs_say_so(group):
    nowhere = f"127.0.0.1:{free_ports(1)[0]}"
    daemon = group.daemon(brokers=nowhere)
    options = ["--kafka", nowhere, "--topic", "t", "--timeout", 1]
    assert "cannot reach Kafka" in run("efda", "publish", "-", *options, stdin=ROWS, status=1).err

    eventually(lambda: "cannot reach Kafka" in kafka_status(daemon)["error"])
    refusal = daemon.efda("predict", "-", "--timeout", 1, stdin="x\n1\n", status=1).err
    assert "has not been read from Kafka yet" in refusal
