"""Default labels, the posteriors of events that come again, and evaluate's delays."""

import signal
import stat
from pathlib import Path

import numpy as np
import pytest
from bench.payments import DAY, START, payments
from sklearn.metrics import average_precision_score

from support import raw
from support.cli import run
from support.daemon import Daemon
from support.data import blobs, csv, event_ids, settings
from support.waiting import wait_until

DEADLINE = settings("default_label=ok", "label_deadline=30d")


def weights(daemon: Daemon, model: str = "default") -> dict[str, float]:
    return {one["name"]: one["weight"] for one in daemon.show(model)["classes"]}


def test_each_overdue_event_gets_the_default_once(daemon: Daemon, sockets: raw.Sockets) -> None:
    daemon.efda("create", "default", *DEADLINE)
    daemon.efda("create", "shadow", "--kind=lda", "--set=shadow_of=default")
    days = np.random.default_rng(0).permutation(np.arange(50))
    for some, how in zip(np.split(days, 2), (signal.SIGKILL, signal.SIGTERM), strict=True):
        rows = raw.events(some[:, None], ids=some, times=START + DAY * some)
        sockets.control(daemon).learn(rows)
        daemon.restart(how)
    assert weights(daemon) == weights(daemon, "shadow") == {"ok": 20}
    assert daemon.efda.json("event", "19")["label_is_default"]
    assert daemon.efda.json("event", "20")["label"] is None

    outcome = sockets.control(daemon).learn(raw.late_labels([3, 4, 20], ["fraud", "ok", "fraud"]))
    assert (outcome.corrected, outcome.repeated_events, outcome.learned) == (1, 1, 1)
    sockets.control(daemon).learn(raw.events([[0]], ids=["last"], times=[START + 51 * DAY]))
    daemon.restart(signal.SIGKILL)
    assert weights(daemon) == {"ok": 20, "fraud": 2}
    assert daemon.show()["remembered"]["default_labels"] == 21


def test_an_event_without_a_time_goes_by_the_clock(daemon: Daemon) -> None:
    daemon.efda("create", "default", *settings("default_label=ok", "label_deadline=1s"))
    daemon.efda("publish", "-", stdin=csv(blobs(5)[0], id=event_ids(5)))
    wait_until(lambda: daemon.efda.json("list")["models"][0]["learned"] == 5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["default_label=ok"], "go together"),
        (["default_label=ok", "label_deadline=30d", "memory_age=7d"], "memory_age"),
        (["flag=fraud:2"], "between 0 and 1"),
    ],
)
def test_settings_that_cannot_work(given: list[str], message: str) -> None:
    assert message in run("efda", "create", "m", *settings(*given), status=1).err


def test_an_event_that_comes_again_gets_what_it_was_served(
    daemon: Daemon, sockets: raw.Sockets
) -> None:
    control, numbers = sockets.control(daemon), blobs(6, seed=1)[0]
    control.learn(raw.events(*blobs(20)))
    first = raw.events(numbers[:3], ids="abc", origin=("p", 0))
    served = raw.probabilities(control.learn(first, with_posteriors=True).posteriors)
    control.learn(raw.events(*blobs(200, seed=2)))
    subscriber = sockets.subscriber(daemon)

    again = control.learn(first, with_posteriors=True).posteriors
    np.testing.assert_array_equal(raw.probabilities(again), served)
    mixed = control.learn(
        raw.events(numbers[[3, 1, 4]], ids="dbe"), with_posteriors=True
    ).posteriors
    assert [name for message in mixed for name in message.ids] == list("dbe")
    np.testing.assert_array_equal(raw.probabilities(mixed)[1], served[1])
    assert [name for message in subscriber.take(2) for name in message.ids] == list("de")

    event = daemon.efda.json("event", "b")
    assert event["features"] == {"x0": numbers[1, 0], "x1": numbers[1, 1]}
    assert list(event["posterior"].values()) == pytest.approx(served[1])
    assert "Today's model" in daemon.efda("event", "b").out
    assert "evicted" in daemon.efda("event", "z", status=1).err
    assert len(daemon.efda.json("pending", "--count=4")["events"]) == 4


def test_evaluate_replays_delays_in_event_time(folder: Path) -> None:
    stream = payments(days=12, daily=2000, rate=0.02)
    labels = np.where(stream.is_fraud, "fraud", "ok").ravel()
    file = folder / "rows.csv"
    file.write_text(csv(stream.numbers.reshape(-1, 4), labels, time=stream.times.ravel()))

    def evaluate(*options):
        result = run(
            "efda",
            "evaluate",
            file,
            "--kind=lda",
            "--time-column=time",
            "--json",
            "--predictions=-",
            *options,
        )
        return result.json_lines[-1], result.json_lines[:-1], result.err

    result, rows, messages = evaluate()
    assert "--label-delay" in messages
    has_both = [len(row["posterior"]) == 2 for row in rows]
    scores = [row["posterior"]["fraud"] for row in np.array(rows)[has_both]]
    expected = average_precision_score(labels[has_both] == "fraud", scores)
    assert result["average_precision"] == pytest.approx(expected, abs=0.005)

    result, rows, messages = evaluate("--label-delay=1d")
    assert (result["learned"], messages) == (len(labels), "")
    assert sum(not row["posterior"] for row in rows) == 2001

    _, rows, _ = evaluate("--label-delay=fraud=1d", "--label-delay=ok=4d")
    assert np.mean([row["posterior"]["fraud"] for row in rows[-8000:]]) == pytest.approx(
        0.02, rel=0.2
    )
    assert "--time-column" in run("efda", "evaluate", file, "--label-delay=3h", status=1).err


def test_other_files_are_left_as_they_are(daemon: Daemon, folder: Path) -> None:
    rows, report = folder / "rows.csv", folder / "report.html"
    rows.write_text(text := csv(*blobs(50)))
    assert "not a model file" in daemon.efda("export", rows, status=1).err
    assert rows.read_text() == text

    run("efda", "evaluate", rows, "--report", report)
    page = report.read_bytes()
    run("efda", "evaluate", rows, "--report", report, "--label-column=absent", status=1)
    assert report.read_bytes() == page and stat.S_IMODE(report.stat().st_mode) == 0o600
