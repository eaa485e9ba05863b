"""Half-lives in events and in time, against weighted batch fits."""

import signal
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import raw
from support.cli import Cli
from support.data import clouds, csv, event_ids, settings
from support.fits import assert_is_fit_of, class_weights
from support.kinds import KINDS

NUMBERS, LABELS = clouds(400)
IDS = event_ids(400)
TIMES = 1_700_000_000 + np.random.default_rng(0).integers(3600, size=400)  # Out of order.

# Each half-life, with the events' moments in units of it.
HALF_LIVES = pytest.mark.parametrize(
    ("half_life", "moments"),
    [("100", np.arange(400) / 100), ("10min", (TIMES - TIMES.min()) / 600)],
    ids=["events", "time"],
)


def decayed(moments):
    return 2.0 ** (moments - moments.max())


def create(daemon, *assignments):
    daemon.efda("create", "default", "--kind", "lda", *settings(*assignments))


def learn(daemon, rows, status=0):
    return daemon.efda("learn", "-", "--time-column", "t", stdin=rows, status=status)


@HALF_LIVES
def test_weights_halve_with_each_half_life(daemon, half_life, moments):
    create(daemon, f"half_life={half_life}")
    learn(daemon, csv(NUMBERS[:150], LABELS[:150], t=TIMES[:150]))
    daemon.restart(signal.SIGKILL)
    learn(daemon, csv(NUMBERS[150:], LABELS[150:], t=TIMES[150:]))
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS, decayed(moments))


@HALF_LIVES
def test_late_labels_and_revisions_weigh_as_their_events(daemon, half_life, moments):
    create(daemon, f"half_life={half_life}")
    learn(daemon, csv(NUMBERS, id=IDS, t=TIMES))
    order = np.random.default_rng(1).permutation(400)
    mistaken = np.where(np.arange(400) % 9 == 0, (LABELS + 1) % 3, LABELS)
    daemon.efda("label", "-", stdin=csv(labels=mistaken[order], id=IDS[order]))

    assert daemon.efda.json("label", "-", stdin=csv(labels=LABELS, id=IDS))["exact"]
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS, decayed(moments))

    # Among them is the latest event, from which all ages count.
    gone = (np.arange(400) % 7 == 0) | (moments == moments.max())
    assert daemon.efda.json("retract", *IDS[gone])["exact"]
    assert_is_fit_of(daemon.show(), NUMBERS[~gone], LABELS[~gone], decayed(moments[~gone]))


@pytest.mark.parametrize(
    ("of_priors", "weights"), [("none", np.ones(400)), ("20", decayed(np.arange(400) / 20))]
)
def test_the_priors_have_their_own_half_life(daemon, of_priors, weights):
    create(daemon, "estimate=mle", "half_life=10min", f"prior_half_life={of_priors}")
    learn(daemon, csv(NUMBERS, LABELS, t=TIMES))

    shown = daemon.show()
    priors = {entry["name"]: entry["prior"] for entry in shown["classes"]}
    assert_allclose([priors[name] for name in "012"], np.bincount(LABELS, weights) / weights.sum())
    assert_is_fit_of(shown, NUMBERS, LABELS, decayed((TIMES - TIMES.min()) / 600))


def test_times_may_be_dates_in_any_zone(daemon):
    create(daemon, "half_life=1h")
    times = {
        "utc": "2024-03-01T12:00:00Z",
        "east": "2024-03-01T13:00:00+02:00",
        "plain": "2024-03-01 10:00",
        "fraction": "2024-03-01T11:29:59.5Z",
        "day": "2024-03-01",
        "unix": str(datetime(2024, 3, 1, 9, tzinfo=UTC).timestamp()),
    }
    learn(daemon, csv(NUMBERS[:6], list(times), t=list(times.values())))

    hours = {name: -np.log2(weight) for name, weight in class_weights(daemon.show()).items()}
    expected = {"utc": 0, "east": 1, "plain": 2, "fraction": 1800.5 / 3600, "day": 12, "unix": 3}
    assert hours == pytest.approx(expected)


def test_an_event_without_a_time_has_that_of_its_receipt(daemon, sockets):
    create(daemon, "half_life=100d")
    earlier = datetime.now(UTC).timestamp() - 100 * 86_400
    learn(daemon, f"x,t,label\n1,{earlier},old\n2,,empty\n")
    sockets.control(daemon).learn(raw.events([[3]], ["nan"], times=[np.nan]))

    expected = {"old": 0.5, "empty": 1, "nan": 1}
    assert class_weights(daemon.show()) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("start", "stray", "cause"),
    [
        (TIMES.min(), 1000 * TIMES.max(), "far in the future"),
        (0, 3_000_000, "a thousand times the latest"),
        (TIMES.min(), "yesterday", "is no time"),
    ],
)
def test_a_stray_time_is_refused_and_ages_nothing(daemon, start, stray, cause):
    create(daemon, "half_life=10min")
    seconds = TIMES - TIMES.min()
    times = [*(start + seconds[:200]), stray, *(start + seconds[201:])]
    err = learn(daemon, csv(NUMBERS, LABELS, t=times), status=1).err
    assert "line 202" in err and cause in err

    kept = np.arange(400) != 200
    assert_is_fit_of(daemon.show(), NUMBERS[kept], LABELS[kept], decayed(seconds[kept] / 600))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_follows_classes_that_swap_places(folder, kind):
    labels = np.random.default_rng(0).integers(2, size=2500)
    sides = np.where(np.arange(2500) < 1200, labels, 1 - labels)
    numbers = np.random.default_rng(1).normal(size=(2500, 2)) + 2 * sides[:, None]
    (folder / "test.csv").write_text(csv(numbers[2000:], labels[2000:]))

    # The best possible is 0.92, and a fit of all rows alike gets most of them wrong.
    options = ("--kind", kind, "--test", folder / "test.csv", "--set", "half_life=100")
    report = Cli().json("evaluate", "-", *options, stdin=csv(numbers[:2000], labels[:2000]))
    assert report["accuracy"] > 0.88
