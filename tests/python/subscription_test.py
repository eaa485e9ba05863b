import asyncio
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import efda
from support.waiting import PATIENCE_SECONDS


def test_every_event_of_the_model_has_its_posterior(client, model, blobs):
    X, y = blobs()
    model.learn(X[:1])  # Before the subscription.
    with model.subscribe(PATIENCE_SECONDS) as subscription, model.publisher() as feed:
        client.create("m2", "lda").partial_fit(X, y)
        feed.send(X, y, ids=[f"e{row}" for row in range(300)])
        feed.flush()
        feed.send(X[:1])
        *events, last = itertools.islice(subscription, 301)

    assert [event.id for event in events] == [f"e{row}" for row in range(300)]
    assert (events[0].posterior, events[1].posterior, events[1].predicted) == ({}, {2: 1}, None)
    assert (last.id, last.predicted, last.learned) == (None, model.predict(X[:1])[0], 300)
    assert_allclose(list(last.posterior.values()), model.predict_proba(X[:1])[0], atol=1e-6)
    assert (subscription.missed, subscription.restarts, list(subscription)) == (0, 0, [])


def test_silence_ends_an_iteration(model):
    with model.subscribe(timeout=0.01) as subscription:
        assert list(subscription) == []
        assert asyncio.run(subscription.receive_async(0.01)) is None


def test_asyncio_runs_other_tasks_meanwhile(model):
    async def listen(subscription):
        ids = []
        async for event in subscription:
            ids.append(event.id)
            heard.set()
            if len(ids) == 20:
                return ids

    async def talk():
        for number in range(20):
            await asyncio.to_thread(model.learn, [[number]], ids=[number])
            await heard.wait()
            heard.clear()

    async def main():
        with model.subscribe(PATIENCE_SECONDS) as subscription:
            with pytest.raises(asyncio.TimeoutError):  # A wait can be cancelled.
                await asyncio.wait_for(anext(subscription), 0.01)
            return await asyncio.gather(listen(subscription), talk())

    heard = asyncio.Event()
    assert asyncio.run(main())[0] == list(map(str, range(20)))


def test_a_subscription_follows_a_restart(daemon):
    model = efda.Client(daemon.state_dir).create("m", "lda")
    with model.subscribe(PATIENCE_SECONDS) as subscription:
        model.learn([[1]], ids=["before"])
        assert next(subscription).id == "before"

        daemon.restart()
        while not subscription.restarts:  # The greeting of the new daemon.
            subscription.receive(0.01)
        model.learn([[1]], ids=["after"])
        assert (next(subscription).id, subscription.restarts) == ("after", 1)


def test_a_stalled_subscriber_sees_its_gap(model):
    row = np.zeros((1, 1))
    with model.subscribe() as subscription:
        with model.trainer() as trainer:
            for _ in range(8000):  # More messages than all queues hold.
                trainer.send(row)

        received = 0
        with pytest.warns(match="missed"):
            while received + subscription.missed < 8000:
                received += len(subscription.receive(0.01) or ())
    assert received + subscription.missed == 8000


def test_alarms(model, blobs):
    X, y = blobs(4000)
    X[2000:, 1] += 5
    with model.subscribe_alarms(PATIENCE_SECONDS) as alarms:
        model.partial_fit(X, y)
        assert next(alarms) == model.quality()["alarms"][0]
    assert ("mean", "x1") in [(one["change"], one["feature"]) for one in model.quality()["alarms"]]
