"""What is acknowledged survives, and counts once."""

import json
import re
import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import raw
from support.daemon import ON_LOOPBACK
from support.data import blobs, csv, event_ids, table
from support.waiting import wait_until

each_ending = pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])


def limit_files(daemon, size):
    """Stands in for a full disk. The daemon's log is cut off too."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def stored_files(daemon):
    return {path.name: path.read_bytes() for path in daemon.state_dir.glob("state.db*")}


def leaves(value):
    """Every key, text and number in a JSON value."""
    if isinstance(value, dict):
        value = [list(item) for item in value.items()]
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list) else [value]


def assert_learned_once(daemon, numbers):
    shown = daemon.show()
    assert shown["learned"] == len(numbers)
    assert_allclose(table(shown["sums"]).sum(axis=0), numbers.sum(axis=0), rtol=1e-9)


@each_ending
@pytest.mark.parametrize("features", [2, 100], ids=["checkpoints", "logged_batches"])
@pytest.mark.parametrize("kind", ["lda", "efda", "auto"])
def test_a_model_is_as_it_was_after_a_restart(daemon, kind, features, how):
    daemon.efda("create", "default", "--kind", kind)
    for seed, rows in enumerate([300, 6, 6]):
        text = csv(*blobs(rows, features, 3, seed), site=["north", "south"] * (rows // 2))
        daemon.efda("learn", "-", stdin=text)

    def behaviour():
        return leaves([daemon.show(), daemon.efda("predict", "-", "--json", stdin=text).json_lines])

    before = behaviour()
    daemon.restart(how)
    # Logged batches are summed again in other blocks, which rounds differently.
    assert behaviour() == pytest.approx(before, rel=1e-9, abs=1e-10)


@each_ending
@pytest.mark.parametrize("kind", ["auto", "efda", "glm"])
def test_raw_events_get_their_late_labels_through_restarts(make_daemon, kind, how):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=1200)
    events = [
        json.dumps(
            {
                "id": f"e{row}",
                "note": " ".join(f"w{w}" for w in random.integers(10 * k, 10 * k + 30, size=6)),
                "at": f"2024-03-{1 + row // 50:02}T{random.integers(24):02}:00:00Z",
                "card": {"id": int(random.integers(200)), "tags": [f"t{random.integers(k + 2)}"]},
                "amount": random.normal(k),
            }
        )
        for row, k in enumerate(labels)
    ]
    orders = [first + random.permutation(300) for first in range(0, 1200, 300)]

    def posteriors(restarts):
        daemon = make_daemon()
        daemon.efda("create", "default", "--kind", kind)
        for order in orders:
            daemon.efda("learn", "-", stdin="\n".join(events[order.min() : order.max() + 1]))
            if restarts:
                daemon.restart(how)
            late = "".join(f"e{row},c{labels[row]}\n" for row in order)
            daemon.efda("label", "-", stdin="id,label\n" + late)
            if restarts:
                daemon.restart(how)

        assert daemon.show()["learned"] == 1200
        return daemon.efda("predict", "-", "--json", stdin="\n".join(events)).json_lines

    restarted = posteriors(True)
    assert leaves(restarted) == pytest.approx(leaves(posteriors(False)), abs=1e-5)
    assert (
        np.mean([row["predicted"] == f"c{k}" for row, k in zip(restarted, labels, strict=True)])
        > 0.9
    )


@each_ending
def test_restarts_leave_no_trace_in_a_stream_with_late_labels(make_daemon, sockets, how):
    """The classes come in runs and swap places, so all that the default kind has is at work."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=500).repeat(6)
    sides = np.where(np.arange(3000) < 1500, labels, 1 - labels)
    numbers, ids = random.normal(size=(3000, 2)) + 2 * sides[:, None], event_ids(3000)

    def served(restarts):
        daemon, posteriors = make_daemon(), []
        for start in range(0, 3000, 500):
            control = sockets.control(daemon)
            for first in range(start, start + 500, 5):
                new, late = slice(first, first + 5), slice(max(first - 5, 0), first)
                events = raw.events(numbers[new], ids=ids[new])
                reply = control.call(learn={"events": events, "with_posteriors": True})
                posteriors += [raw.probabilities([m]).ravel() for m in reply.outcome.posteriors]
                control.learn(raw.late_labels(ids[late], labels[late]))
            if restarts:
                daemon.restart(how)
        return np.concatenate(posteriors), daemon.show()

    expected, _ = served(restarts=False)
    posteriors, shown = served(restarts=True)
    assert "temporal_weights" in shown and table(shown["drift_response"], None, ["promotions"]) > 0
    assert_allclose(posteriors, expected, atol=1e-5)


def test_acknowledged_commands_survive_a_kill(daemon):
    def models_after(*command, **options):
        daemon.efda(*command, **options)
        daemon.restart(signal.SIGKILL)
        return {model["name"]: model["learned"] for model in daemon.status()["models"]}

    assert models_after("create", "m") == {"m": 0}
    assert models_after("learn", "-", "--model", "m", stdin=csv(*blobs(5))) == {"m": 5}
    file = daemon.efda("export", "-", "--model", "m").data
    assert models_after("import", "-", "--model", "copy", stdin=file) == {"m": 5, "copy": 5}
    assert models_after("reset", "m") == {"m": 0, "copy": 5}
    assert models_after("delete", "m") == {"copy": 5}


def test_the_feed_survives_sigterm(daemon):
    numbers, labels = blobs(1000)
    daemon.efda("publish", "-", stdin=csv(numbers, labels))
    daemon.restart()
    assert_learned_once(daemon, numbers)


def test_the_feed_is_stored_without_being_asked(daemon):
    def written():
        return stored_files(daemon)["state.db-mark"]

    daemon.efda("create", "default")
    before = written()
    daemon.efda("publish", "-", stdin=csv(*blobs(100)))
    wait_until(lambda: written() != before)

    daemon.restart(signal.SIGKILL)
    assert daemon.show()["learned"] == 100


def test_the_store_does_not_grow_with_the_events(daemon, sockets):
    daemon.efda("create", "default", "--kind", "lda")  # auto's sample swells between refits.
    sizes = []
    for _ in range(2):
        control = sockets.control(daemon)
        for seed in range(100):
            control.learn(raw.events(*blobs(1000, seed=seed)))
        daemon.restart()
        sizes.append(len(stored_files(daemon)["state.db"]))
    assert sizes[0] == sizes[1]


@each_ending
def test_events_that_are_sent_again_count_once(daemon, sockets, how):
    numbers, labels = blobs(30)

    def send(first, end):
        message = raw.events(numbers[first:end], labels[first:end], origin=("p", first))
        return sockets.control(daemon).call(learn={"events": message})

    assert send(0, 10).outcome.duplicates == 0
    daemon.restart(how)
    assert send(0, 10).outcome.duplicates == 10
    assert raw.cause(send(20, 30).error) == "out_of_order"
    assert send(5, 20).outcome.duplicates == 5
    daemon.restart(how)
    assert send(0, 30).outcome.duplicates == 20
    assert_learned_once(daemon, numbers)


@each_ending
def test_a_command_that_is_sent_again_runs_once(daemon, sockets, how):
    reset = {"origin": {"producer": "p"}, "reset": {"model": "default"}}
    daemon.efda("create", "default")
    assert sockets.control(daemon).call(**reset).done.models == ["default"]
    daemon.efda("learn", "-", stdin=csv(*blobs(5)))
    daemon.restart(how)

    reply = sockets.control(daemon).call(**reset)
    assert reply.HasField("done") and reply.done.models == []
    assert daemon.show()["learned"] == 5


@pytest.mark.parametrize("options", [[], ON_LOOPBACK], ids=["ipc", "tcp"])
def test_learn_carries_on_across_a_kill(make_daemon, options):
    daemon = make_daemon(*options)
    numbers, labels = blobs(200)
    lines = csv(numbers, labels).splitlines(keepends=True)

    with daemon.efda.start("learn", "-", "--json") as learner:
        learner.write("".join(lines[:101]))
        daemon.wait_for("learned", 100)
        daemon.stop(signal.SIGKILL)
        learner.write("".join(lines[101:]))
        daemon.start()
        assert learner.finish().json["acknowledged"] == 200
    assert_learned_once(daemon, numbers)


def test_an_interrupted_learn_says_how_far_it_came_and_resumes(daemon):
    numbers, labels = blobs(500)
    with daemon.efda.start("learn", "-") as learner:
        learner.write(csv(numbers[:200], labels[:200]))
        daemon.wait_for("learned", 200)
        learner.send_signal(signal.SIGINT)
        learner.wait()
        message = learner.finish(status=1).err

    assert "200 rows were acknowledged" in message
    resume = ["learn", "-", *re.search(r"--resume \S+", message)[0].split()]
    daemon.restart(signal.SIGKILL)

    assert "cannot resume" in daemon.efda(*resume, stdin=csv(numbers + 1, labels), status=1).err
    result = daemon.efda.json(*resume, stdin=csv(numbers, labels))
    assert (result["skipped"], result["acknowledged"]) == (200, 500)
    assert_learned_once(daemon, numbers)


def test_a_learn_whose_daemon_stays_down_can_be_resumed(daemon):
    numbers, labels = blobs(500)
    lines = csv(numbers, labels).splitlines(keepends=True)
    with daemon.efda.start("learn", "-", "--json", "--timeout", 2) as learner:
        learner.write("".join(lines[:201]))
        daemon.wait_for("learned", 200)
        daemon.stop(signal.SIGKILL)
        token = learner.finish("".join(lines[201:]), status=1).json["resume"]

    daemon.start()
    daemon.efda("learn", "-", "--resume", token, stdin="".join(lines))
    assert_learned_once(daemon, numbers)


def test_a_named_learn_that_was_killed_can_be_run_again(daemon):
    numbers, labels = blobs(500)
    with daemon.efda.start("learn", "-", "--resume", "nightly") as learner:
        learner.write(csv(numbers[:200], labels[:200]))
        daemon.wait_for("learned", 200)

    for _ in range(2):
        daemon.efda("learn", "-", "--resume", "nightly", stdin=csv(numbers, labels))
    assert_learned_once(daemon, numbers)


def flip_a_stored_bit(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"lda/") + 40] ^= 1
    path.write_bytes(content)


def make_newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 1000")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_stored_bit, "checksum"),
        (make_newer, "newer release"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20_000]), "malformed"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("some notes\n" * 100), "not a database"),
    ],
    ids=["flipped", "newer", "cut", "empty", "foreign"],
)
def test_state_that_cannot_be_used_is_refused_and_left_untouched(daemon, damage, message):
    daemon.efda("create", "m", "--kind", "lda")
    daemon.efda("learn", "-", "--model", "m", stdin=csv(*blobs(100, features=5)))
    daemon.stop()
    damage(daemon.state_dir / "state.db")
    before = stored_files(daemon)

    refusal = daemon.refusal_to_start()
    assert str(daemon.state_dir / "state.db") in refusal
    assert message in refusal
    assert stored_files(daemon) == before


def test_a_lost_write_ahead_log_is_noticed(daemon, folder):
    daemon.efda("learn", "-", stdin=csv(*blobs(100)))
    daemon.stop(signal.SIGKILL)
    log = daemon.state_dir / "state.db-wal"
    shutil.move(log, folder / "aside")
    assert "commits are gone" in daemon.refusal_to_start()

    shutil.move(folder / "aside", log)
    daemon.start()
    assert daemon.show()["learned"] == 100


def test_a_full_disk_stops_acknowledgements_and_leaves_scoring_up(daemon, sockets):
    numbers, labels = blobs(40)
    blocks = [
        raw.events(numbers[row : row + 10], labels[row : row + 10], origin=("p", row))
        for row in range(0, 40, 10)
    ]
    waiting, other = sockets.control(daemon), sockets.control(daemon)
    waiting.learn(blocks[0])

    limit_files(daemon, 1)
    waiting.send(learn={"events": blocks[1]})
    assert "state.db" in wait_until(lambda: daemon.status()["storage_error"])
    assert daemon.status()["healthy"] is False
    assert "FAILING" in daemon.efda("status").out

    assert raw.cause(other.call(learn={"events": blocks[2]}).error) == "unavailable"
    assert daemon.counters()["shed"] == 10
    assert "cannot store" in daemon.efda("create", "m", "--timeout", 0.5, status=1).err
    assert len(daemon.efda("predict", "-", stdin=csv(numbers)).out.splitlines()) == 40
    subscriber = sockets.subscriber(daemon)
    sockets.feed(daemon).send(raw.events(numbers[30:], labels[30:]))
    subscriber.take(10)
    assert not waiting.socket.poll(0)

    limit_files(daemon, resource.RLIM_INFINITY)
    assert waiting.receive().outcome.producer.sequence == 20
    assert daemon.status()["healthy"] is True
    other.learn(blocks[2])
    daemon.restart(signal.SIGKILL)
    assert_learned_once(daemon, numbers)


def test_learn_waits_out_a_full_disk(daemon, folder):
    numbers, labels = blobs(20_000)
    daemon.efda("create", "default")
    limit_files(daemon, 1)
    (folder / "rows.csv").write_text(csv(numbers, labels))

    with daemon.efda.start("learn", folder / "rows.csv") as learner:
        wait_until(lambda: daemon.status()["storage_error"])
        assert learner.poll() is None
        limit_files(daemon, resource.RLIM_INFINITY)
        learner.finish()

    daemon.restart(signal.SIGKILL)
    assert_learned_once(daemon, numbers)


@pytest.mark.parametrize("change", ["model", "reset", "row"])
def test_a_named_learn_is_refused_unless_it_is_the_same_run(daemon, change):
    rows = ["x,label", "1,a", "oops,b", "3,a", "4,b"]
    for model in ("first", "second"):
        daemon.efda("create", model)
    command = ["learn", "-", "--resume", "nightly", "--model"]
    daemon.efda(*command, "first", stdin="\n".join(rows), status=1)

    if change == "reset":
        daemon.efda("reset", "first")
    if change == "row":
        rows[2] = "2,b"
    model = "second" if change == "model" else "first"
    before = daemon.show(model)["learned"]

    assert "cannot resume" in daemon.efda(*command, model, stdin="\n".join(rows), status=1).err
    assert daemon.show(model)["learned"] == before
