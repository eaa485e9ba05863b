"""What is particular to the engine in this process. Most other tests run against it too."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import efda
from support.data import payments


def split(rows):
    X = [{key: row[key] for key in row if key not in ("id", "label")} for row in rows]
    return X, [row["label"] for row in rows], [row["id"] for row in rows]


def test_late_labels_on_raw_events_give_what_a_daemon_does(daemons_client):
    X, y, ids = split(payments(1500))
    order = np.random.default_rng(0).permutation(np.arange(300, 1200))
    served, predicted = [], []
    for client in (efda.embedded(), daemons_client):
        model = client.create("m")
        model.learn(X[:300], y[:300], ids=ids[:300])
        served.append(model.serve(X[300:1200], ids[300:1200]).probabilities)
        model.label([ids[i] for i in order], [y[i] for i in order])
        predicted.append(model.predict_proba(pa.Table.from_pylist(X[1200:])))
    assert_array_equal(*served)
    assert_array_equal(*predicted)


@pytest.mark.parametrize("kind", ["auto", "lda"])
def test_one_event_at_a_time_gives_what_a_daemon_does(daemons_client, kind):
    X, y, _ = split(payments(120))
    for x in X:
        x |= {"card": x["card"]["country"], "odd": 2**60 if x["amount"] > 90 else None}
    ours, theirs = (client.create("m", kind) for client in (efda.embedded(), daemons_client))
    for row, (x, label) in enumerate(zip(X, y, strict=True)):
        assert ours.predict_proba_one(x) == pytest.approx(theirs.predict_proba_one(x), abs=1e-6)
        assert ours.predict_one(x) == theirs.predict_one(x)
        for model in (ours, theirs):
            model.learn_one(x, label, w=None if row % 2 else 2)
    assert ours.summary()["features"] == theirs.summary()["features"]

    with pytest.raises(efda.RefusedRows, match="amount"):
        ours.learn_one({"amount": "much"}, "ok")


def test_a_pickled_classifier_predicts_with_no_program_at_hand(blobs):
    X, y = blobs()
    classifier = efda.Classifier().fit(X, y)
    script = (
        "import os, pickle, sys; classifier, X = pickle.load(sys.stdin.buffer); "
        "pickle.dump(classifier.predict_proba(X), sys.stdout.buffer); "
        "assert not open(f'/proc/self/task/{os.getpid()}/children').read()"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((classifier, X)), env={"PATH": ""}
    )
    assert_allclose(pickle.loads(printed), classifier.predict_proba(X), atol=1e-6)


def test_a_pickled_client_keeps_its_pending_events(blobs):
    X, y = blobs()
    client = efda.embedded()
    client.create("m").serve(X, range(len(X)))
    copy = pickle.loads(pickle.dumps(client))
    assert copy.model("m").label(range(len(X)), y).learned == len(X)
    assert client.model("m").summary()["learned"] == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on_with_its_own_copy(blobs):
    X, y = blobs(3000, features=300)
    model = efda.embedded().create("m", "lda").partial_fit(X, y)

    def work():
        model.partial_fit(X, y)
        os._exit(int(model.summary()["learned"] != 6000 or len(model.export()) == 0))

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    assert (child.exitcode, model.summary()["learned"]) == (0, 3000)


def test_threads_share_a_model_and_lose_no_row(blobs):
    X, y = blobs()
    model = efda.embedded().create("m")

    def work(number):
        for row in range(50):
            model.learn_one(dict(enumerate(X[row])), y[row])
            model.learn_one({"x0": X[row, 0]}, y[row])
        model.learn(X, y, ids=[f"{number}/{row}" for row in range(len(X))])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert model.summary()["learned"] == 8 * 400


def test_python_runs_while_the_engine_works(blobs):
    """With so long an interval, a thread runs only if the other lets go of the GIL."""
    engine = efda.embedded().create("m", "lda")._connection.engine
    has_run, may_run = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: may_run.wait() and has_run.set())
    thread.start()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_run.set()
        calls = (engine.learn_one("m", {"x": 1.0}, "a", None) for _ in range(2_000_000))
        assert any(has_run.is_set() for _ in calls)
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_it_leaves_no_file_and_deletes_none(folder, monkeypatch, blobs):
    monkeypatch.chdir(folder)
    (folder / "1").write_text("mine")
    model = efda.embedded().create("m", "lda").partial_fit(*blobs())
    model.snapshot("s")
    model.delete_snapshot("s")
    assert [path.name for path in folder.iterdir()] == ["1"]
