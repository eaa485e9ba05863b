"""The events that a model remembers: their bounds, and their life across restarts and backups."""

import signal

import numpy as np
import pytest

from support import raw
from support.data import clouds, csv, event_ids, settings
from support.fits import assert_is_fit_of
from support.waiting import wait_until

NUMBERS, LABELS = clouds(600)
IDS = event_ids(600)
ENDINGS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "kill"])


def create(daemon, *assignments, model="default"):
    daemon.efda("create", model, "--kind", "lda", *settings(*assignments))


def remembered(daemon, *keys):
    (model,) = daemon.status()["models"]
    return tuple(model["remembered"][key] for key in keys)


def label(daemon, rows):
    return daemon.efda.json("label", "-", stdin=csv(labels=LABELS[rows], id=IDS[rows]))


def first_half(daemon):
    """Leaves events pending, labelled, wrongly labelled and retracted, and labels waiting."""
    daemon.efda("learn", "-", stdin=csv(NUMBERS[:100], LABELS[:100], id=IDS[:100]))
    daemon.efda("learn", "-", stdin=csv(NUMBERS[100:500], id=IDS[100:500]))
    label(daemon, slice(100, 200))
    daemon.efda("label", "-", stdin=csv(labels=(LABELS[200:220] + 1) % 3, id=IDS[200:220]))
    label(daemon, slice(500, 600))
    daemon.efda("retract", *IDS[:5])


def assert_second_half_completes_the_fit(daemon):
    reply = label(daemon, slice(5, 500))
    assert (reply["duplicates"], reply["corrected"], reply["learned"]) == (195, 20, 280)

    daemon.efda("learn", "-", stdin=csv(NUMBERS[500:], id=IDS[500:]))
    daemon.efda("retract", *IDS[:10], status=1)
    assert_is_fit_of(daemon.show(), NUMBERS[10:], LABELS[10:])


def test_labelled_events_are_evicted_before_pending_ones(daemon):
    create(daemon, "memory_events=100")
    daemon.efda("learn", "-", stdin=csv(NUMBERS[:80], id=IDS[:80]))
    daemon.efda("learn", "-", stdin=csv(NUMBERS[80:], LABELS[80:], id=IDS[80:]))
    assert remembered(daemon, "pending", "labelled", "evicted_labelled") == (80, 20, 500)

    daemon.efda("retract", "e579", status=1)
    daemon.efda("retract", "e599")
    assert label(daemon, slice(80))["learned"] == 80
    assert_is_fit_of(daemon.show(), NUMBERS[:599], LABELS[:599])


def test_the_oldest_pending_events_go_first_and_status_shows_the_reach(daemon):
    create(daemon, "memory_events=100")
    daemon.efda("learn", "-", stdin=csv(NUMBERS[:100], id=IDS[:100]))
    earlier = remembered(daemon, "oldest_pending_unix_seconds")
    daemon.efda("learn", "-", stdin=csv(NUMBERS[100:], id=IDS[100:]))

    assert remembered(daemon, "pending", "evicted_pending") == (100, 500)
    assert remembered(daemon, "oldest_pending_unix_seconds") > earlier
    assert "reaching back" in daemon.efda("status").out
    assert label(daemon, slice(500, 600))["learned"] == 100
    assert label(daemon, slice(499, 500))["waiting"] == 1


def test_ids_that_are_never_labelled_stay_within_the_size(daemon, sockets):
    create(daemon, "memory_mb=1")
    numbers = np.random.default_rng(0).normal(size=(20_000, 32))
    sockets.control(daemon).learn(raw.events(numbers, ids=range(20_000)))

    pending, evicted, size = remembered(daemon, "pending", "evicted_pending", "bytes")
    assert pending + evicted == 20_000
    assert 2**19 < pending * 32 * 8 < size <= 2**20


def test_events_and_waiting_labels_expire_on_an_idle_daemon(daemon):
    create(daemon)
    first_half(daemon)
    daemon.efda("set", "memory_age=1s")
    wait_until(lambda: remembered(daemon, "pending", "labelled", "waiting") == (0, 0, 0))

    daemon.restart()
    counts = remembered(daemon, "evicted_pending", "evicted_labelled", "expired_labels")
    assert counts == (280, 215, 100)
    assert daemon.show()["learned"] == 215


@ENDINGS
def test_a_restart_keeps_the_model_its_events_and_its_metrics(daemon, how):
    create(daemon)
    first_half(daemon)
    before = daemon.show(), daemon.quality()

    daemon.restart(how)
    assert (daemon.show(), daemon.quality()) == before
    assert_second_half_completes_the_fit(daemon)


@ENDINGS
def test_labels_after_a_restart_judge_the_posteriors_from_before_it(make_daemon, how):
    steady, restarted = make_daemon(), make_daemon()
    for daemon in (steady, restarted):
        create(daemon, "refresh=always")
        first_half(daemon)

    restarted.restart(how)
    for daemon in (steady, restarted):
        label(daemon, slice(5, 500))
    expected, overall = steady.quality()["overall"], restarted.quality()["overall"]
    for key in ("events", "accuracy", "log_loss", "brier", "ece", "majority_accuracy"):
        assert overall[key] == pytest.approx(expected[key])


def test_a_backup_has_the_events_and_an_export_does_not(make_daemon):
    source, target = make_daemon(), make_daemon()
    create(source)
    first_half(source)

    backup = source.efda("backup", "-")
    assert "holds some of its events" in backup.err
    assert NUMBERS[300].tobytes() in backup.data
    assert NUMBERS[300].tobytes() not in source.efda("export", "-").data

    target.efda("import", "-", stdin=backup.data)
    target.restart(signal.SIGKILL)
    assert (target.show(), target.quality()) == (source.show(), source.quality())
    assert_second_half_completes_the_fit(target)


@ENDINGS
@pytest.mark.parametrize("command", ["reset", "delete", "import"])
def test_a_model_that_starts_anew_has_no_stale_events(daemon, command, how):
    create(daemon)
    empty = daemon.efda("export", "-").data
    first_half(daemon)
    daemon.restart()

    if command == "import":
        daemon.efda("import", "-", "--replace", stdin=empty)
    else:
        daemon.efda(command, "default")
    if command == "delete":
        create(daemon)
    daemon.efda("learn", "-", stdin=csv(NUMBERS[:3] + 1, id=IDS[10:13]))

    daemon.restart(how)
    assert remembered(daemon, "pending", "labelled", "waiting") == (3, 0, 0)
    assert label(daemon, slice(600))["waiting"] == 597
    assert_is_fit_of(daemon.show(), NUMBERS[:3] + 1, LABELS[10:13])
