"""Snapshots, rollback, promotion, and the erasure of retracted events from all of them."""

import signal
import struct
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from support import raw
from support.daemon import Daemon, MakeDaemon
from support.data import blobs, csv, event_ids, posterior_matrix, settings
from support.waiting import wait_until

KINDS = ["auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm"]
QUERIES = csv(blobs(20, seed=9)[0])


def answers(daemon: Daemon, model: str = "default") -> np.ndarray:
    rows = daemon.efda("predict", "-", "--json", "--model", model, stdin=QUERIES).json_lines
    return posterior_matrix(rows, ["c0", "c1"])


def counts(daemon: Daemon, model: str = "default") -> tuple[int, int, int]:
    shown = daemon.show(model)
    return shown["learned"], shown["remembered"]["labelled"], shown["remembered"]["pending"]


@pytest.mark.parametrize("kind", ["auto", "lda"])
def test_a_rollback_takes_back_bad_labels_and_can_be_undone(daemon: Daemon, kind: str) -> None:
    numbers, labels = blobs(600)
    ids, wrong = event_ids(600), np.where(labels == "c0", "c1", "typo")

    def label(rows, given):
        return daemon.efda.json("label", "-", stdin=csv(labels=given[rows], id=ids[rows]))

    daemon.efda("create", "default", "--kind", kind)
    daemon.efda("publish", "-", stdin=csv(numbers[:500], id=ids[:500]))
    label(slice(200), labels)
    daemon.efda("snapshot", "good")
    good, quality = answers(daemon), daemon.quality()["overall"]

    label(slice(150, 300), np.full(600, "c0"))
    label(slice(100, 300), wrong)
    daemon.efda("learn", "-", stdin=csv(numbers[500:], wrong[500:], id=ids[500:]))
    daemon.efda("learn", "-", stdin=csv(numbers[:30], wrong[:30]))
    daemon.efda("label", "-", stdin="id,label\nnever,typo\n")
    bad = answers(daemon)
    daemon.restart(signal.SIGKILL)

    undone = daemon.efda.json("rollback", "good")
    said = [
        undone[key] for key in ("learned_before", "learned", "labels", "corrections", "waiting")
    ]
    assert said == [430, 200, 200, 100, 1]
    daemon.restart(signal.SIGKILL)
    assert counts(daemon) == (200, 200, 400) and daemon.quality()["overall"] == quality
    np.testing.assert_allclose(answers(daemon), good, atol=1e-6)

    daemon.efda("rollback", undone["undo"])
    assert counts(daemon) == (430, 400, 200)
    np.testing.assert_allclose(answers(daemon), bad, atol=1e-6)

    daemon.efda("rollback", "good")
    result = label(slice(None), labels)
    assert (result["learned"], result["duplicates"]) == (400, 200)
    assert [one["weight"] for one in daemon.show()["classes"]] == [300, 300]


def test_a_rollback_stays_exact_after_evictions(daemon: Daemon) -> None:
    numbers, labels = blobs(300)

    def part(some: slice) -> str:
        return csv(numbers[some], labels[some], id=event_ids(300)[some])

    daemon.efda("create", "default", "--kind=lda", "--set=memory_events=150")
    daemon.efda("learn", "-", stdin=part(slice(200)))
    daemon.efda("snapshot", "s")
    daemon.efda("learn", "-", stdin=part(slice(200, 300)))
    daemon.efda("rollback", "s")

    # The outlier's retraction makes the model anew, from the settled rows and the remembered ones.
    daemon.efda("learn", "-", stdin="x0,x1,id,label\n1e12,0,wild,c0\n")
    daemon.efda("retract", "wild")
    daemon.efda("create", "expected", "--kind=lda")
    daemon.efda("learn", "-", "--model=expected", stdin=part(slice(200)))
    np.testing.assert_allclose(answers(daemon), answers(daemon, "expected"), atol=1e-6)


def test_snapshots_are_taken_by_default_and_thinned(daemon: Daemon) -> None:
    daemon.efda("create", "default", "--kind=lda", "--set=snapshots=2")
    for _ in range(4):
        daemon.efda("learn", "-", stdin=csv(*blobs(100)))
        moment = time.time()
        time.sleep(1.1)

    # The first waits a second, and the third would wait two.
    taken = daemon.efda.json("snapshots")["snapshots"]
    assert [one["kind"] for one in taken] == ["automatic"] * 2
    assert daemon.efda.json("rollback", str(moment))["learned"] == taken[-1]["learned"] < 400
    assert "its oldest is from" in daemon.efda("rollback", "2h", status=1).err

    daemon.efda("snapshot", "mine")
    assert "exists" in daemon.efda("snapshot", "mine", status=1).err
    daemon.efda("snapshot", "mine", "--delete")
    assert "no snapshot" in daemon.efda("rollback", "mine", status=1).err
    daemon.efda("reset", "default")
    assert daemon.efda.json("snapshots") == {"snapshots": []}


def test_promotion_keeps_the_name_its_settings_and_its_events(
    make_daemon: MakeDaemon, sockets: raw.Sockets, folder: Path
) -> None:
    (folder / "efda.toml").write_text('[models.default]\nkind = "lda"\n')
    daemon = make_daemon("--config", folder / "efda.toml")
    daemon.efda("set", "costs=c1>c0:20")
    control = sockets.control(daemon)
    control.learn(raw.events(*blobs(50)))
    control.learn(raw.events(blobs(10)[0], ids=event_ids(10)))
    served = daemon.efda.json("event", "e0")["posterior"]
    assert "no shadow" in daemon.efda("promote", "default", status=1).err

    daemon.efda("create", "candidate", "--kind=qda", *settings("shadow_of=default"))
    numbers, labels = blobs(80, seed=1)
    control.learn(raw.events(numbers[::-1], labels[::-1]))
    subscriber, expected = sockets.subscriber(daemon), answers(daemon, "candidate")
    daemon.efda("promote", "candidate")
    control.learn(raw.events(blobs(1)[0]))
    assert subscriber.take(1)[0].coverage[0].learned == 80

    daemon.restart(signal.SIGKILL)
    shown = daemon.show()
    assert (shown["kind"], shown["settings"]["costs"]) == ("qda", "c1>c0:20")
    assert "shadow_of" not in shown["settings"]
    assert daemon.show("candidate")["settings"]["shadow_of"] == "default"
    np.testing.assert_allclose(answers(daemon), expected, atol=1e-6)
    assert daemon.efda.json("event", "e0")["posterior"] == served
    assert sockets.control(daemon).learn(raw.late_labels(event_ids(10), 10 * ["c0"])).learned == 10
    assert (counts(daemon), counts(daemon, "candidate")) == ((90, 10, 0), (140, 10, 0))


def test_under_load_and_kills_no_pending_event_is_lost_or_doubled(daemon: Daemon) -> None:
    daemon.efda("learn", "-", stdin=csv(*blobs(100)))
    daemon.efda("create", "other", "--kind=lda", "--set=shadow_of=default")
    for model in ("default", "other"):
        daemon.efda("snapshot", "start", "--model", model)

    count, random, is_done = 60_000, np.random.default_rng(0), threading.Event()
    numbers, labels = blobs(count, seed=1)
    ids, failures = event_ids(count), []

    def administer() -> None:
        while not is_done.is_set():
            for command in (["promote", "other"], ["rollback", "start"]):
                failures.append(daemon.efda(*command, "--timeout=20", status=None).err)

    thread = threading.Thread(target=administer)
    thread.start()
    try:
        for some in np.split(np.arange(count), 6):
            with daemon.efda.start("learn", "-") as sender:
                sender.stdin.write(csv(numbers[some], id=ids[some]).encode())
                time.sleep(random.uniform(0, 0.1))
                daemon.restart(signal.SIGKILL)
                sender.finish()
    finally:
        is_done.set()
        thread.join()

    assert all(not said or "no daemon" in said for said in failures) and failures.count("") > 3
    before = daemon.show()["learned"]
    assert daemon.efda.json("label", "-", stdin=csv(labels=labels, id=ids))["learned"] == count
    assert counts(daemon) == (before + count, count, 0)


SECRET = 123456.789
TRACES = [
    b"gone@example.org",
    b"zanzibar",
    b"person-",
    struct.pack("<d", SECRET),
    struct.pack("<f", SECRET),
]


def traces(data: bytes) -> list[bytes]:
    return [trace for trace in TRACES if trace in data]


def stored(daemon: Daemon) -> bytes:
    try:
        return b"".join(path.read_bytes() for path in daemon.state_dir.rglob("*") if path.is_file())
    except FileNotFoundError:
        return stored(daemon)


def fill(daemon: Daemon, kind: str, rows: int) -> None:
    """With one customer's events: a labelled one that was corrected, and a pending one."""

    def others(seed: int) -> str:
        numbers, labels = blobs(rows, seed=seed)
        return csv(
            numbers,
            labels,
            id=np.char.add(str(seed), event_ids(rows)),
            email=np.char.add(labels, "@example.org"),
            note=rows * ["all is well"],
        )

    daemon.efda("create", "default", "--kind", kind, "--feature=note=text")
    daemon.efda("create", "shadow", "--set=shadow_of=default")
    daemon.efda("learn", "-", stdin=others(1))
    own = f"{SECRET},1,gone@example.org,off to zanzibar"
    daemon.efda(
        "learn", "-", stdin=f"x0,x1,email,note,id,label\n{own},person-1,c0\n{own},person-2,\n"
    )
    daemon.efda("snapshot", "first")
    daemon.efda("learn", "-", stdin=others(2))
    daemon.efda("label", "-", stdin="id,label\nperson-1,c1\n")
    daemon.efda("snapshot", "second")
    assert len(traces(stored(daemon))) >= 4


@pytest.mark.parametrize(("kind", "rows"), [*((kind, 100) for kind in KINDS), ("auto", 20_000)])
def test_no_stored_byte_holds_a_retracted_event(daemon: Daemon, kind: str, rows: int) -> None:
    fill(daemon, kind, rows)
    result = daemon.efda.json("retract", "--where", "email=gone@example.org")
    assert (result["retracted"], result["others_remain"]) == (2, False)
    for command in (["show", "--all"], ["show", "--json"], ["export", "-"], ["backup", "-"]):
        assert traces(daemon.efda(*command).data) == [], command

    daemon.stop()
    assert traces(stored(daemon)) == []

    daemon.start()
    assert daemon.efda.json("rollback", "first")["learned"] == rows
    assert traces(daemon.efda("backup", "-").data) == []
    assert np.isfinite(answers(daemon)).all()


def test_nor_does_one_soon_after_a_crash(daemon: Daemon) -> None:
    fill(daemon, "auto", 5000)
    daemon.efda("retract", "person-1", "person-2")
    daemon.restart(signal.SIGKILL)
    wait_until(lambda: traces(stored(daemon)) == [])


def test_a_rollback_restores_categories_and_served_classes(daemon: Daemon) -> None:
    numbers, labels = blobs(400)
    rows = csv(numbers[:100], labels[:100], id=event_ids(100), shop=100 * ["old"])
    daemon.efda("learn", "-", stdin=rows)
    daemon.efda("snapshot", "s")
    served = daemon.efda.json("event", "e50")["posterior"]

    daemon.efda("learn", "-", stdin=csv(numbers, labels, shop=np.char.add("new", event_ids(400))))
    daemon.efda("learn", "-", stdin="x0,x1,shop,label\n0,0,old,c0\n")
    daemon.efda("rename-class", "c0", "renamed")
    daemon.efda("rollback", "s")
    assert daemon.efda.json("event", "e50")["posterior"] == served

    result = daemon.efda.json("retract", "--where", "shop=old")
    assert (result["retracted"], result["others_remain"]) == (100, False)
    assert daemon.quality()["overall"]["events"] == 0


def test_a_label_that_waited_is_erased_and_so_are_a_shadows_own_events(daemon: Daemon) -> None:
    def others(prefix: str) -> None:
        ids = np.char.add(prefix, event_ids(8000))
        daemon.efda("learn", "-", stdin=csv(*blobs(8000), id=ids))

    daemon.efda("learn", "-", stdin="x0,x1,email,id\n0,0,gone@example.org,person-1\n")
    others("a")
    daemon.efda("label", "-", stdin="id,label\nperson-1,zanzibar\nperson-2,c0\n")
    others("b")
    daemon.efda("learn", "-", stdin="x0,x1,email,id\n0,0,gone@example.org,person-2\n")
    daemon.efda("create", "young", "--set=shadow_of=default")
    daemon.efda("promote", "young")

    assert daemon.efda.json("retract", "--where", "email=gone@example.org")["retracted"] == 2
    assert traces(daemon.efda("backup", "-").data) == []
    daemon.stop()
    assert traces(stored(daemon)) == []
