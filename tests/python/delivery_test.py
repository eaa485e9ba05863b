"""Nothing is lost or counted twice, whatever happens to the daemon or the caller."""

import multiprocessing
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import efda
from support.daemon import ON_LOOPBACK
from support.marks import needs_daemon


def assert_has_learned(model, X, y):
    report = model.show()
    assert report["learned"] == len(y)
    sums = report["tables"]["sums"].to_frame().sort_index()
    assert_allclose(sums, [X[y == k].sum(axis=0) for k in range(3)], atol=1e-6)


@pytest.mark.parametrize("options", [[], ON_LOOPBACK], ids=["same socket", "new port"])
def test_rows_count_once_through_crashes(make_daemon, blobs, options):
    daemon = make_daemon(*options)
    model = efda.Client(daemon.state_dir).create("m", "lda")
    X, y = blobs(3000)

    trainer = model.trainer()
    trainer.send(X[:1000], y[:1000])
    daemon.wait_for("learned", 1000)
    daemon.efda("create", "stored")  # So the rows are, and their acknowledgement is on its way.
    daemon.process.pause()
    trainer.send(X[1000:2000], y[1000:2000])
    daemon.process.kill()
    daemon.restart(signal.SIGKILL)
    trainer.send(X[2000:], y[2000:])

    assert trainer.flush().rows == 3000
    assert_has_learned(model, X, y)


def test_rows_whose_acknowledgement_was_lost_are_not_learned_again(daemon, blobs):
    model = efda.Client(daemon.state_dir).create("m", "lda")
    X, y = blobs()
    trainer = model.trainer()
    trainer.send(X, y)
    trainer._channel._link.socket.recv()  # The acknowledgement.
    daemon.restart(signal.SIGKILL)

    receipt = trainer.flush()
    assert (receipt.resent, receipt.learned) == (300, 0)
    assert_has_learned(model, X, y)


def test_a_call_waits_for_a_daemon_that_is_starting_again(daemon, blobs):
    model = efda.Client(daemon.state_dir).create("m", "lda")
    X, y = blobs()
    daemon.stop()
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(daemon.start)
        model.partial_fit(X, y)
        starting.result()
    assert_has_learned(model, X, y)


def test_a_client_works_on_after_a_timeout_and_an_interrupt(daemon, blobs):
    efda.Client(daemon.state_dir).create("m", "lda")
    X, y = blobs()
    impatient = efda.Client(daemon.state_dir, timeout=0.5).model("m")
    patient = efda.Client(daemon.state_dir).model("m")

    daemon.process.pause()
    with pytest.raises(efda.Unavailable, match=r"no answer .* within 0\.5 s"):
        impatient.predict(X)

    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        patient.learn(X)
    signal.signal(signal.SIGALRM, earlier)

    daemon.process.send_signal(signal.SIGCONT)
    assert patient.learn(X, y).learned == 300
    assert_has_learned(impatient, X, y)


def test_no_daemon(folder):
    with pytest.raises(efda.Unavailable, match=f"efdad --state-dir {folder}"):
        efda.Client(folder, connect_timeout=0)
    with pytest.raises(efda.Unavailable, match="efdad --control ipc://"):
        efda.Client(control=f"ipc://{folder}/none", connect_timeout=0)
    with pytest.raises(efda.Invalid, match="not an endpoint"):
        efda.Client(control="localhost:5555")


@needs_daemon
def test_the_default_state_directory(client, model, monkeypatch):
    monkeypatch.setenv("EFDA_STATE_DIR", str(client.state_dir))
    assert efda.Client().models() == ["m"]


@pytest.mark.parametrize("way", ["trainer", "publisher"])
def test_a_stream_beyond_the_credit(model, blobs, way):
    X, y = blobs(100_000, 32)
    X[[7, 99_990], 3] = np.inf
    with pytest.raises(efda.RefusedRows) as caught, getattr(model, way)() as sender:
        for rows in np.array_split(np.arange(len(y)), 37):
            sender.send(X[rows], y[rows])

    refusals = pickle.loads(pickle.dumps(caught.value)).refusals
    assert [(one.row, one.column) for one in refusals] == [(7, "x3"), (99_990, "x3")]
    taken = np.isfinite(X[:, 3])
    assert_has_learned(model, X[taken], y[taken])


def test_a_publisher_reports_what_a_crash_lost(daemon, client, blobs):
    publisher = efda.Client(daemon.state_dir).create("m", "lda").publisher()
    daemon.process.pause()
    publisher.send(*blobs())
    client.status()  # By another daemon's answer, ZeroMQ's one thread has written the rows.
    daemon.process.kill()
    daemon.restart(signal.SIGKILL)

    with pytest.raises(efda.Unavailable, match="300 of 300 rows were lost"):
        publisher.flush()


@needs_daemon
def test_threads_forks_and_copies_share_a_model(model, blobs):
    X, y = blobs(1200)
    child = multiprocessing.get_context("fork").Process(target=model.learn, args=(X[:100], y[:100]))
    child.start()
    child.join()
    pickle.loads(pickle.dumps(model)).learn(X[100:200], y[100:200])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.learn, np.split(X[200:], 20), np.split(y[200:], 20)))

    assert_has_learned(model, X, y)
