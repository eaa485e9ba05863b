"""A model that is flooded slows only its own senders, and they lose nothing."""

import pytest
import zmq

from support import raw
from support.daemon import MakeDaemon
from support.data import blobs
from support.usage import is_sanitized
from support.waiting import wait_until

FEATURES = 300
LONG_ROWS = 400 if is_sanitized() else 3000  # Each costs a factorisation: some seconds in all.
FLOOD_ROWS = 400  # About 1 MB, and quick to score.
FLOOD_MESSAGES = 480  # More than the budget.


def send_until_paused(feeds: list[raw.Feed], message: bytes, most: int) -> int:
    """Returns how many messages were taken."""
    sent = 0
    open_feeds = list(feeds)
    while open_feeds and sent < most:
        feed = open_feeds.pop(0)
        try:
            feed.socket.send(message, copy=False)
        except zmq.Again:
            continue
        sent += 1
        open_feeds.append(feed)
    return sent


@pytest.mark.parametrize("publishers", [1, 16])
def test_another_model_is_served_during_a_flood(
    make_daemon: MakeDaemon, sockets: raw.Sockets, publishers: int
) -> None:
    daemon = make_daemon("--memory", "256MiB", "--threads", "2")
    daemon.efda("create", "slow", "--kind=lda", "--set=refresh=always")
    daemon.efda("create", "quick", "--kind=lda")
    floods = [sockets.feed(daemon, sndhwm=2, sndtimeo=200 // publishers) for _ in range(publishers)]
    feed, control = sockets.feed(daemon), sockets.control(daemon)
    of_quick = sockets.subscriber(daemon, "quick")

    floods[0].send(raw.events(*blobs(LONG_ROWS, FEATURES), model="slow"))
    wait_until(lambda: control.call(status={}).status.HasField("feed_age_seconds"))
    message = raw.events(blobs(FLOOD_ROWS, FEATURES)[0], model="slow").SerializeToString()
    sent = send_until_paused(floods, message, FLOOD_MESSAGES)
    assert sent < FLOOD_MESSAGES

    feed.send(raw.events(*blobs(5), model="quick"))
    of_quick.take(5)
    assert control.learn(raw.events(*blobs(7), model="quick")).learned == 7
    assert control.call(status={}).status.counters.scored < sent * FLOOD_ROWS / 2

    while sent < FLOOD_MESSAGES:
        assert daemon.process.poll() is None, daemon.log
        sent += send_until_paused(floods, message, FLOOD_MESSAGES - sent)
    daemon.wait_for("scored", FLOOD_MESSAGES * FLOOD_ROWS)
    counters = daemon.wait_for("learned", LONG_ROWS + 12)
    assert (counters["shed"], counters["dropped_connections"], counters["refused"]) == (0, 0, {})
    daemon.assert_within_budget()
