"""Peers that are quick, slow, gone or wrong."""

import re
import signal

import numpy as np
import pytest
import zmq

from efda.v1 import control_pb2
from support import raw
from support.daemon import ON_LOOPBACK
from support.data import blobs, csv
from support.waiting import wait_until

each_transport = pytest.mark.parametrize("options", [[], ON_LOOPBACK], ids=["ipc", "tcp"])

ONE_ROW = raw.events([[1, 2]], ["a"])
GOOD_EVENTS = ONE_ROW.SerializeToString()
GOOD_REQUEST = control_pb2.Request(learn={"events": ONE_ROW}).SerializeToString()


def overfill_subscribers(daemon, sockets):
    """Has more posteriors published than the queues on the way to a subscriber hold."""
    control = sockets.control(daemon)
    control.learn(raw.events(*blobs(4)))

    control.call(set={"settings": {"memory_events": "0"}})  # So that an id may come again.
    block = raw.events(np.zeros((2, 2)), ids=["e" * 1000] * 2)
    for _ in range(40):
        for _ in range(250):
            control.send(learn={"events": block})
        assert all(control.receive().HasField("outcome") for _ in range(250))
    return 4 + 40 * 250 * 2


@each_transport
def test_publishing_at_once_and_exiting_loses_nothing(make_daemon, options):
    daemon = make_daemon(*options)
    for _ in range(20):
        daemon.efda("publish", "-", stdin="x0,x1,label\n1,2,a\n")
    daemon.efda("publish", "-", stdin=csv(*blobs(50_000)))
    assert daemon.show()["learned"] == 50_020


@each_transport
def test_a_plain_publisher_that_leaves_a_full_queue_loses_nothing(make_daemon, sockets, options):
    daemon = make_daemon(*options)
    daemon.efda("create", "slow", "--kind", "lda", "--set", "refresh=always")
    feed = sockets.feed(daemon, sndhwm=0)

    feed.send(raw.events(*blobs(300, features=100), model="slow"))
    for _ in range(2000):
        feed.send(ONE_ROW)
    feed.socket.close(linger=-1)
    daemon.wait_for("learned", 2300)


def test_a_stalled_subscriber_holds_nobody_up_and_sees_its_gap(daemon, sockets):
    with daemon.efda.subscribe("--json", "--count", 20_004) as stalled:
        stalled.pause()
        published = overfill_subscribers(daemon, sockets)
        assert daemon.counters()["received"] == published

        stalled.send_signal(signal.SIGCONT)
        result = stalled.finish(status=1)

    missed = sum(int(count) for count in re.findall(r"missed (\d+) posteriors", result.err))
    assert missed > 0
    assert len(result.json_lines) + missed == published


def test_a_killed_subscriber_holds_nobody_up(daemon):
    with daemon.efda.subscribe() as killed, daemon.efda.subscribe("--count", 100) as other:
        daemon.efda("publish", "-", stdin=csv(*blobs(50)))
        killed.kill()
        daemon.efda("publish", "-", stdin=csv(*blobs(50)))
        assert len(other.finish().out.splitlines()) == 100


def test_posteriors_are_numbered_and_a_restart_begins_a_new_epoch(daemon, sockets):
    subscriber = sockets.subscriber(daemon)
    assert (subscriber.greeting.rows, subscriber.greeting.sequence) == (0, 0)
    control = sockets.control(daemon)
    control.learn(raw.events(*blobs(10)))
    subscriber.take(10)

    control.learn(raw.events(*blobs(5)))
    (message,) = subscriber.take(5)
    heartbeat = subscriber.receive()
    assert (message.sequence, heartbeat.sequence, heartbeat.rows) == (10, 15, 0)

    daemon.restart()
    subscriber = sockets.subscriber(daemon)
    control.learn(raw.events(*blobs(5)))
    (later,) = subscriber.take(5)
    assert later.sequence == 0
    assert later.epoch != message.epoch


def test_subscribe_carries_on_across_a_restart(daemon):
    def publish(name):
        daemon.efda("publish", "-", stdin=f"id,x,label\n{name},1,a\n")

    with daemon.efda.subscribe("--json") as subscriber:
        publish("e")
        assert subscriber.read_json()["id"] == "e"
        daemon.restart()
        assert b"started again" in subscriber.stderr.readline()
        publish("f")
        assert subscriber.read_json()["learned"] == 1


def test_sigterm_with_output_queued_saves_the_state(daemon, sockets):
    sockets.subscriber(daemon, rcvhwm=1)
    overfill_subscribers(daemon, sockets)
    deaf = sockets.control(daemon, rcvhwm=1)
    for _ in range(2000):
        deaf.send(show={})
    deaf.send(learn={"events": ONE_ROW})
    daemon.wait_for("learned", 5)

    daemon.restart()
    assert daemon.show()["learned"] == 5


def test_a_request_that_times_out_and_is_sent_again_is_applied_once(daemon, sockets):
    first, second = (sockets.control(daemon, zmq.REQ) for _ in range(2))
    first.call(status={})
    message = raw.events(*blobs(10), origin=("p", 0))

    daemon.process.pause()
    first.send(learn={"events": message})
    assert not first.socket.poll(10)
    second.send(learn={"events": message})
    daemon.process.send_signal(signal.SIGCONT)

    assert sorted(client.receive().outcome.duplicates for client in (first, second)) == [0, 10]
    assert daemon.show()["learned"] == 10


def bad_messages(good, of_another_type):
    return {
        "garbage": [np.random.default_rng(0).bytes(1000)],
        "empty": [b""],
        "cut": [good[:-3]],
        "another type": [of_another_type],
        "a newer field": [good + b"\xf8\x7f\x01"],
        "extra frames": [good, b"extra"],
        "oversized": [bytes(2**26 + 1)],
    }


@each_transport
def test_a_bad_message_on_the_feed_is_counted_and_the_next_works(make_daemon, sockets, options):
    daemon = make_daemon(*options)
    feed = sockets.feed(daemon)
    for count, (name, frames) in enumerate(bad_messages(GOOD_EVENTS, GOOD_REQUEST).items(), 1):
        feed.socket.send_multipart(frames)
        feed.send(ONE_ROW)

        counters = daemon.wait_for("learned", count)
        assert counters["unreadable_messages"] + sum(counters["refused"].values()) == count, name
        (refusal,) = daemon.efda.json("refusals", "--count", 1)["refusals"]
        assert refusal["cause"] == ("limit" if name == "oversized" else "malformed"), name


@pytest.mark.parametrize("kind", [zmq.REQ, zmq.DEALER], ids=["req", "dealer"])
def test_a_bad_request_gets_a_named_error_and_the_next_works(daemon, sockets, kind):
    control = sockets.control(daemon, kind)
    for count, (name, frames) in enumerate(bad_messages(GOOD_REQUEST, GOOD_EVENTS).items(), 1):
        control.socket.send_multipart(frames)
        error = control.receive().error
        assert raw.cause(error) == ("limit" if name == "oversized" else "malformed"), name

        reply = control.call(id=count, learn={"events": ONE_ROW})
        assert (reply.id, reply.WhichOneof("result")) == (count, "outcome")
        assert daemon.counters()["learned"] == count


def test_replies_to_a_client_that_never_reads_are_dropped_and_counted(daemon, sockets):
    deaf = sockets.control(daemon, rcvhwm=1)
    for _ in range(20_000):
        deaf.send(status={})
    wait_until(lambda: daemon.counters()["dropped_replies"] > 0)


def test_the_routing_frames_of_a_proxy_come_back(daemon, sockets):
    socket = sockets.control(daemon).socket
    socket.send_multipart([b"outer", b"inner", b"", GOOD_REQUEST])
    *envelope, reply = socket.recv_multipart()
    assert envelope == [b"outer", b"inner", b""]
    assert control_pb2.Reply.FromString(reply).HasField("outcome")
