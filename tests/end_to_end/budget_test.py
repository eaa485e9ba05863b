"""The daemon stays within its memory budget and its file descriptors, whatever it is sent."""

import contextlib
import resource
import signal
import socket
from pathlib import Path

import numpy as np
import pytest
import zmq

from support import raw
from support.daemon import Daemon, MakeDaemon
from support.data import blobs, event_ids
from support.usage import MIB
from support.waiting import wait_until


@pytest.fixture
def bounded(make_daemon: MakeDaemon) -> Daemon:
    return make_daemon("--memory", "256MiB", "--threads", "2")


def test_options_and_the_file_set_the_budget(make_daemon: MakeDaemon, folder: Path) -> None:
    config = folder / "efda.toml"
    config.write_text('memory = "300MiB"\nthreads = 3\n')
    for options, expected in (
        ([], (300 * MIB, 3)),
        (["--memory", "256MiB", "--threads", "2"], (256 * MIB, 2)),
    ):
        daemon = make_daemon("--config", config, *options)
        resources = daemon.status()["resources"]
        assert (resources["memory_budget_bytes"], resources["threads"]) == expected

    assert "of 256" in daemon.efda("status").out


def test_idle_models_leave_memory_and_return_unchanged(
    bounded: Daemon, sockets: raw.Sockets
) -> None:
    """Together they take more than the budget."""
    control = sockets.control(bounded)
    queries, _ = blobs(5, features=300, seed=1000)

    def posteriors(model: str) -> np.ndarray:
        reply = control.call(predict={"events": raw.events(queries, model=model)})
        return raw.probabilities(reply.outcome.posteriors)

    before = {}
    for seed in range(300):
        model = f"m{seed}"
        control.call(create={"model": model, "spec": {"kind": "lda"}})
        rows = blobs(20, features=300, seed=seed)
        assert control.learn(raw.events(*rows, ids=event_ids(20), model=model)).learned == 20
        before[model] = posteriors(model)

    status = control.call(status={}).status
    unloaded = [model for model in status.models if model.unloaded]
    assert unloaded and {model.learned for model in status.models} == {20}
    assert status.resources.loaded_models < status.resources.models == 300

    for model in unloaded[:10]:
        np.testing.assert_allclose(posteriors(model.name), before[model.name], atol=1e-6)
        assert control.learn(raw.late_labels(["e0"], ["c1"], model=model.name)).corrected == 1
    bounded.assert_within_budget()


def test_models_report_the_memory_that_they_use(daemon: Daemon, sockets: raw.Sockets) -> None:
    control = sockets.control(daemon)
    for seed in range(200):
        control.call(create={"model": f"m{seed}"})
        control.learn(raw.events(*blobs(20, features=8, seed=seed), model=f"m{seed}"))

    models = daemon.efda.json("list")["models"]
    reported = sum(model["memory_bytes"] for model in models if not model["unloaded"])
    assert 0 < reported < 1.5 * daemon.resident_bytes()


def test_plain_publishers_of_large_messages(bounded: Daemon, sockets: raw.Sockets) -> None:
    bounded.efda("create", "slow", "--kind=lda", "--set=refresh=always")
    bounded.efda("create", "quick", "--kind=lda")
    message = raw.events(*blobs(2200, features=300), model="slow").SerializeToString()  # 5 MiB.

    # Without XPUB_NODROP this is a plain PUB that shows when the daemon has subscribed.
    floods = [sockets.open(zmq.XPUB, bounded.status()["feed"]) for _ in range(2)]
    for flood in floods:
        assert flood.recv() == b"\x01"
    of_slow = sockets.subscriber(bounded, "slow")
    for flood in 200 * floods:
        flood.send(message, copy=False)

    of_slow.take(2200)
    assert sockets.control(bounded).learn(raw.events(*blobs(10), model="quick")).learned == 10
    bounded.assert_within_budget()
    bounded.stop(signal.SIGKILL)


def test_a_message_of_many_large_frames_costs_its_connection(
    bounded: Daemon, sockets: raw.Sockets
) -> None:
    bystander, sender = sockets.control(bounded), sockets.control(bounded)
    sender.send(*8 * [bytes(50 * MIB)], status={})

    wait_until(lambda: bystander.call(status={}).status.counters.dropped_connections)
    assert bystander.learn(raw.events(*blobs(10))).learned == 10
    bounded.assert_within_budget()


def test_connections_past_the_limit_on_files_are_refused(
    make_daemon: MakeDaemon, sockets: raw.Sockets
) -> None:
    daemon = make_daemon(start=False)
    daemon.process_options = {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    }
    daemon.start()
    control = sockets.control(daemon, rcvtimeo=20_000)
    path = control.call(status={}).status.control.removeprefix("ipc://")

    with contextlib.ExitStack() as connections:
        for _ in range(300):
            connection = connections.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(path)

        wait_until(lambda: control.call(status={}).status.counters.dropped_connections)
        assert control.learn(raw.events(*blobs(100), ids=event_ids(100))).learned == 100

    wait_until(lambda: daemon.efda("status", status=None).status == 0)
    daemon.restart(signal.SIGKILL)
    assert daemon.show()["remembered"]["labelled"] == 100


def test_a_query_costs_no_other_model_its_pending_events(
    make_daemon: MakeDaemon, sockets: raw.Sockets
) -> None:
    """The two fit in the second budget only one at a time."""
    daemon, rows, block = make_daemon(), 1_500_000, 100_000
    control = sockets.control(daemon)
    for model in ("a", "b"):
        control.call(create={"model": model, "spec": {"kind": "lda"}})
        for first in range(0, rows, block):
            control.learn(
                raw.events(np.ones((block, 1)), ids=range(first, first + block), model=model)
            )

    daemon.options += ["--memory", "128MiB"]
    daemon.restart()
    for model in "abab":
        assert daemon.show(model)["remembered"]["pending"] == rows
    assert daemon.status()["resources"]["evicted_pending"] == 0


def test_large_busy_models_take_turns(bounded: Daemon, sockets: raw.Sockets) -> None:
    """Each refresh takes several times a model's size."""
    controls = {model: sockets.control(bounded) for model in "abc"}
    rows = blobs(20, features=1200)
    for model, control in controls.items():
        control.call(create={"model": model, "spec": {"kind": "lda"}})
        control.learn(raw.events(*rows, model=model))

    for _ in range(3):
        for model, control in controls.items():
            control.send(learn={"events": raw.events(*rows, model=model)})
        assert [control.receive().outcome.learned for control in controls.values()] == [20] * 3
    bounded.assert_within_budget()
