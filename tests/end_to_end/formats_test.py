"""Users' own events, on the feed and from upstreams: JSON, and their own protobuf."""

import json

import pytest
import zmq

from support import raw
from support.data import blobs, json_lines, payments
from support.shop import FORMAT, Shop, framed
from support.waiting import wait_until
from support.web import ANY_PORT, Site


@pytest.fixture
def shop(folder):
    return Shop(folder)


@pytest.fixture
def configured(make_daemon, folder):
    def make(text, start=True):
        (folder / "efda.toml").write_text(text)
        return make_daemon(*ANY_PORT, "--config", folder / "efda.toml", start=start)

    return make


@pytest.fixture
def publisher():
    """A user's own, which knows when the daemon has subscribed."""
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.linger, socket.sndhwm, socket.rcvtimeo = 0, 0, 60_000
        yield socket


def attach(publisher, daemon):
    publisher.connect(daemon.status()["feed"])
    publisher.recv()


def features(daemon, model="default"):
    return {feature["name"]: feature["type"] for feature in daemon.show(model)["features"]}


def test_json_needs_no_configuration(daemon, make_daemon, publisher):
    attach(publisher, daemon)
    rows = payments(600)
    for row in rows[:200]:
        publisher.send_json(row)
    publisher.send_multipart([b"payments", json.dumps(rows[200:300], indent=1).encode()])
    publisher.send(framed(json_lines(rows[300:400]).encode(), indexes=b""))
    for row in rows[400:]:
        publisher.send_json({key: value for key, value in row.items() if key != "label"})
    for row in reversed(rows[400:]):
        publisher.send_json({"id": row["id"], "label": row["label"]})

    assert daemon.wait_for("learned", 600)["scored"] == 200
    other = make_daemon()
    other.efda("learn", "-", stdin=json_lines(rows))
    assert features(daemon) == features(other)
    assert daemon.show()["classes"] == other.show()["classes"]


def test_our_own_events_take_a_topic_and_the_registrys_framing(configured, shop, publisher):
    daemon = configured(f"[feed_format]\n{FORMAT}")
    attach(publisher, daemon)
    message = raw.events(*blobs(10)).SerializeToString()
    publisher.send_multipart([b"topic", message])
    publisher.send(framed(message, indexes=b"\x02\x08"))
    daemon.wait_for("learned", 20)
    daemon.efda("publish", "-", stdin="x0,label\n1,a\n")
    daemon.wait_for("learned", 21)


def test_a_faulty_row_is_refused_alone_with_its_place(daemon, publisher):
    attach(publisher, daemon)
    good = {"x": 1, "label": "a"}
    publisher.send_json([good, "no row", good, {"x": 1e200}, {"label": {}}, good])
    assert daemon.wait_for("received", 6)["learned"] == 3
    assert [one["row"] for one in daemon.efda.json("refusals")["refusals"]] == [1, 3, 4]


def test_a_users_protobuf_message_from_an_upstream(configured, shop, publisher):
    port = publisher.bind_to_random_port("tcp://127.0.0.1")
    upstream = f'[[upstream]]\nendpoint = "tcp://127.0.0.1:{port}"\ntopic = "pay"\n'
    daemon = configured(f"{upstream}[upstream.format]\n{FORMAT}")
    publisher.recv()

    fields = {
        "amount": 0.1,
        "card": {"country": "DE"},
        "tags": ["web", "new"],
        "user_id": 2**60 + 1,
    }
    fields |= {"scores": {"risk": 0.5}, "limit": {"value": 0}, "wait": {"seconds": 90}}
    publisher.send_multipart([b"other", shop.payment("x", **fields)])
    publisher.send_multipart([b"payments", shop.payment("a", **fields, channel="APP")])
    publisher.send(b"payments " + framed(shop.payment("b", **fields, outcome="OK")))
    publisher.send_multipart([b"payments", shop.payment("a", outcome="FRAUD")])
    assert daemon.wait_for("learned", 2)["received"] == 3

    event = daemon.efda.json("event", "a")
    assert (event["label"], event["unix_seconds"]) == ("FRAUD", 1_700_000_000.5)
    assert event["features"] == {
        **{"amount": 0.1, "items": 0, "limit": 0, "wait": 90, "scores.risk": 0.5},
        **{"card.country": "DE", "card.is_new": 0, "channel": "APP", "tags": "web new"},
        "user_id": str(2**60 + 1),
    }
    assert features(daemon)["user_id"] == features(daemon)["channel"] == "categorical"


def test_the_topic_can_choose_the_model(configured, publisher):
    daemon = configured('[models."shop-*"]\n[feed_format]\nmodel = "shop-{topic}"\nlabel = "y"\n')
    attach(publisher, daemon)
    for topic in (b"a", b"b", b"a", b"no name"):
        publisher.send_multipart([topic, b'{"x": 1, "y": 0}'])
    assert daemon.wait_for("received", 4)["refused"] == {"invalid": 1}
    assert [daemon.show(f"shop-{name}")["learned"] for name in "ab"] == [2, 1]


def test_a_source_of_which_nothing_is_decoded_is_a_fault(configured, shop, publisher):
    daemon = configured("")
    site = Site(daemon)
    attach(publisher, daemon)

    def send_unreadable(count, total):
        for _ in range(count):
            publisher.send(shop.payment("a", amount=1))
        daemon.wait_for("unreadable_messages", total)

    send_unreadable(1, 1)
    assert not daemon.status()["healthy"]
    assert "the feed: nothing can be decoded" in daemon.efda("status").out
    assert site.get("/healthz").status == 503

    publisher.send_json({"x": 1})
    daemon.wait_for("received", 1)  # Its host decodes it, and later failures could overtake that.
    send_unreadable(99, 100)
    assert site.get("/healthz").status == 200
    publisher.send(framed(b"\x03avro", indexes=b""))
    wait_until(lambda: "Avro" in site.get("/healthz").text)


def test_another_type_or_a_deep_message_is_not_taken_for_an_event(configured, shop, publisher):
    daemon = configured(f"[feed_format]\n{FORMAT}")
    attach(publisher, daemon)
    publisher.send(framed(shop.payment("a", amount=1), indexes=b"\x02\x02"))
    publisher.send(b"\xf8\x07\x01")
    publisher.send(shop.nested(100_000))
    assert daemon.wait_for("unreadable_messages", 3)["received"] == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("shop.Payment", "shop.Paymen", 'did you mean "shop.Payment"'),
        ('"outcome"', '"result"', 'has no field "result"'),
        ('"outcome"', '"items"', "always_labelled"),
        ('"outcome"', '"meta.id"', "two uses"),
        ("shop.desc", "shop.proto", "no descriptor set"),
    ],
)
def test_a_wrong_format_stops_the_start(configured, shop, old, new, cause):
    daemon = configured("[feed_format]\n" + FORMAT.replace(old, new), start=False)
    assert cause in daemon.refusal_to_start()
