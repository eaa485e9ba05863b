"""Each limit of lib/base/limits.h: the last value that is taken, and the first that is not."""

import numpy as np
import pytest

from efda.v1 import control_pb2
from support import raw
from support.cli import run
from support.data import blobs, csv


@pytest.fixture
def control(daemon, sockets):
    return sockets.control(daemon)


def refusal_of(control, message):
    """The cause and the text with which a whole message is refused."""
    error = control.call(learn={"events": message}).error
    return raw.cause(error), error.message


def refused_rows(control, message):
    return [(refusal.row, raw.cause(refusal)) for refusal in control.learn(message).refusals]


def call_all(control, requests):
    replies = []
    for first in range(0, len(requests), 500):
        for number, request in enumerate(requests[first : first + 500], first + 1):
            control.send(id=number, **request)
        replies += [control.receive() for _ in requests[first : first + 500]]
    return sorted(replies, key=lambda reply: reply.id)


def test_message_bytes(control):
    def reply_to(size):
        message = raw.events([[1]], ids=["e"])
        message.ids.codes.append(0)
        message.ids.values.append(bytes(size - 2**16))
        shortfall = size - control_pb2.Request(learn={"events": message}).ByteSize()
        message.ids.values[1] += bytes(shortfall)
        return control.call(learn={"events": message})

    assert reply_to(2**26).HasField("outcome")
    assert "the limit is 64 MiB" in reply_to(2**26 + 1).error.message


def test_message_rows(control):
    assert refused_rows(control, raw.events(np.ones((262_144, 1)))) == []
    cause, text = refusal_of(control, raw.events(np.ones((262_145, 1))))
    assert cause == "limit" and "262144" in text


def test_message_texts(control):
    def with_texts(count):
        return raw.events([[1]], categories=[{"name": b"c", "values": [b""] * count, "codes": [0]}])

    assert refused_rows(control, with_texts(2**21 - 100)) == []
    cause, text = refusal_of(control, with_texts(2**21))
    assert cause == "limit" and "2097152" in text


def test_reply_probabilities(control):
    control.learn(raw.events(*blobs(512, features=1, classes=256)))
    outcome = control.call(predict={"events": raw.events(np.ones((65_536, 1)))}).outcome
    assert sum(part.rows for part in outcome.posteriors) == 65_536

    error = control.call(predict={"events": raw.events(np.ones((65_537, 1)))}).error
    assert raw.cause(error) == "limit" and "16777216" in error.message


def test_models(daemon, control):
    replies = call_all(control, [{"create": {"model": f"m{i}"}} for i in range(100_001)])
    assert all(reply.HasField("done") for reply in replies[:-1])
    assert raw.cause(replies[-1].error) == "limit"

    daemon.efda("delete", "m0")
    daemon.efda("create", "m100000")


def test_features(daemon, control):
    daemon.efda("create", "default", "--kind", "efda")
    assert refusal_of(control, raw.events(np.ones((1, 4097)), "a"))[0] == "limit"
    assert refused_rows(control, raw.events(np.ones((1, 4096)), "a")) == []
    assert refused_rows(control, raw.events([[1]], "a", names=[b"new"])) == [(0, "limit")]

    features = [{"name": f"x{j}", "type": "normal"} for j in range(4097)]
    reply = control.call(create={"model": "m", "spec": {"kind": "efda", "features": features}})
    assert raw.cause(reply.error) == "limit"


def test_classes(folder):
    # Offline, since the daemon would publish a longer list of classes for each of these rows.
    (folder / "test.csv").write_text("x0,label\n1,0\n")
    text = csv(np.ones((16_386, 1)), [*range(16_385), 0])
    options = ["--kind", "lda", "--test", folder / "test.csv", "--json"]
    result = run("efda", "evaluate", "-", *options, stdin=text, status=1)

    assert 'line 16386: the new class "16384" would pass the limit of 16384 classes' in result.err
    assert (result.json["learned"], result.json["refused"]) == (16_385, 1)


def test_categories(daemon, control):
    column = {"name": b"c", "values": [b"%d" % level for level in range(20_000)]}
    assert refused_rows(control, raw.events(*blobs(20_000), categories=[column])) == []

    (model,) = daemon.status()["models"]
    assert (model["learned"], model["dropped_categories"]) == (20_000, 0)


def test_model_bytes(daemon, control):
    daemon.efda("create", "default", "--kind", "efda")
    control.learn(raw.events(np.ones((4096, 1)), range(4096)))

    # 4,096 classes with 4,096 features each would take more than 1 GiB.
    wide = raw.events(np.ones((1, 4096)), [0], names=[b"x%d" % j for j in range(4096)])
    (refusal,) = control.learn(wide).refusals
    assert raw.cause(refusal) == "limit" and "1024 MiB" in refusal.message


def test_model_name_bytes(control):
    assert control.call(create={"model": "m" * 128}).HasField("done")
    assert "up to 128" in control.call(create={"model": "m" * 129}).error.message


def test_text_bytes(control):
    texts = ["t" * 1024, "t" * 1025]
    column = {"name": b"c", "values": [b"t" * 2**22, b"t" * (2**22 + 1)]}
    for message in [
        raw.events([[1], [2]], texts),
        raw.events([[1], [2]], "aa", ids=texts),
        raw.events([[1], [2]], "aa", categories=[column]),
    ]:
        assert refused_rows(control, message) == [(1, "bad_value")]

    assert refused_rows(control, raw.events([[1]], "a", names=[b"n" * 1024])) == []
    assert "1024 bytes" in refusal_of(control, raw.events([[1]], "a", names=[b"n" * 1025]))[1]


def test_producer_name_bytes(control):
    assert refused_rows(control, raw.events([[1]], "a", origin=("p" * 128, 0))) == []
    assert "128 bytes" in refusal_of(control, raw.events([[1]], "a", origin=("p" * 129, 0)))[1]


def test_producers(daemon, control, sockets):
    feed = sockets.feed(daemon)
    message = raw.events([[1]], origin=("p", 0))
    for number in range(65_537):
        message.origin.producer = str(number)
        feed.send(message)
    daemon.wait_for("received", 65_537)

    replies = [control.call(progress={"producer": name, "on_feed": True}) for name in "01"]
    assert [reply.outcome.producer.sequence for reply in replies] == [0, 1]


def test_remembered_refusals(control):
    control.learn(raw.events(np.full((10_005, 1), np.inf)))
    refusals = control.call(refusals={"count": 20_000}).outcome.refusals
    assert [refusal.row for refusal in refusals] == list(range(5, 10_005))


def test_magnitude_and_weight(control):
    values = [[1e130], [-1e130], [1.1e130]]
    assert refused_rows(control, raw.events(values, "aba")) == [(2, "bad_value")]

    message = raw.events(np.ones((4, 1)), "abab", weights=[1e15, 1e-15, 1.1e15, 0.9e-15])
    assert refused_rows(control, message) == [(2, "bad_value"), (3, "bad_value")]
