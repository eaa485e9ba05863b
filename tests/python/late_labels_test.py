"""Labels that come sooner for one class, or for one class alone."""

import numpy as np
import pytest
from bench.payments import log_loss, payments, replay
from sklearn.metrics import average_precision_score

DEADLINE = {"default_label": "ok", "label_deadline": "30d"}


@pytest.fixture(scope="module")
def stream():
    return payments(days=100, daily=1000, rate=0.01)


@pytest.mark.parametrize(
    ("kind", "reporting", "settings"),
    [
        ("auto", "chargebacks", DEADLINE),
        ("auto", "both", {"half_life": "30d"}),
        ("lda", "both", {}),
        ("lda", "chargebacks", DEADLINE | {"half_life": "20d"}),
        ("lda", "both", {"recalibrate": True}),
        ("qda", "both", {}),
        ("rda", "both", {}),
        ("fda", "chargebacks", DEADLINE),
        ("mda", "both", {}),
        ("efda", "chargebacks", DEADLINE),
        ("glm", "both", {}),
    ],
)
def test_probabilities_and_quality_are_as_with_all_labels(
    client, stream, kind, reporting, settings
):
    ideal = replay(client.create("ideal", kind, **settings), stream, "at once")[60:]
    model = client.create("late", kind, **settings)
    served, is_fraud = replay(model, stream, reporting)[60:], stream.is_fraud[60:]

    assert served.mean() == pytest.approx(ideal.mean(), rel=0.15)
    assert kind != "auto" or served.mean() == pytest.approx(is_fraud.mean(), rel=0.15)
    assert log_loss(served, is_fraud) < 1.03 * log_loss(ideal, is_fraud)

    # The window has some 250 cases of fraud, and so a standard error of 7%.
    recent = model.quality()["recent"]
    assert recent["rare_class"] == "fraud"
    assert recent["rare_share"] == pytest.approx(is_fraud.mean(), rel=0.2)
    assert recent["log_loss"] == pytest.approx(log_loss(served, is_fraud), rel=0.2)
    precision = average_precision_score(is_fraud.ravel(), served.ravel())
    assert recent["average_precision"] == pytest.approx(precision, abs=0.08)


def test_a_rare_class_is_not_overstated(client):
    """Against Bayes' rule, which leaves out the luck of the draw in the labels."""
    ratios = []
    for seed in range(10, 16):
        stream = payments(days=60, daily=3000, rate=0.01, seed=seed)
        served = replay(client.create(f"m{seed}"), stream, "at once")[30:]
        odds = 0.01 / 0.99 * np.exp(1.5 * stream.numbers[30:, :, :2].sum(axis=2) - 1.5**2)
        ratios.append(served.mean() / np.mean(odds / (1 + odds)))
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)


def test_a_new_pattern_is_learned_before_held_labels_could_show_it(client):
    stream = payments(days=95, daily=1000, rate=0.01, seed=1, new_pattern_from=65)
    held = replay(client.create("held"), stream, "held")[80:]
    early = replay(client.create("early", **DEADLINE), stream, "chargebacks")[80:]
    assert log_loss(early, stream.is_fraud[80:]) < 0.99 * log_loss(held, stream.is_fraud[80:])


def test_a_share_of_the_traffic_is_flagged(client, stream):
    model = client.create("m", "lda", flag={"fraud": 0.02})
    model.learn(stream.numbers[0], np.where(stream.is_fraud[0], "fraud", "ok"))
    scores = model.serve(stream.numbers[1:20].reshape(-1, 4), stream.ids[1:20].ravel())

    is_flagged, probability = scores.predicted == "fraud", scores.probabilities[:, 0]
    assert is_flagged.mean() == pytest.approx(0.02, rel=0.1)
    assert np.mean(is_flagged == (probability > np.quantile(probability, 0.98))) > 0.995
    assert np.mean(model.predict(stream.numbers[30]) == "fraud") == pytest.approx(0.02, abs=0.012)


def test_events_pending_events_and_levels(client):
    rows = [{"x": x, "shop": "ab"[x % 2]} for x in range(-20, 20)]
    model = client.create("m", "lda")
    model.learn(rows, [row["x"] > 0 for row in rows])
    (served, *_) = model.serve(rows, ids=[f"e{row['x']}" for row in rows])

    assert {event["id"] for event in model.pending(2)} == {"e0", "e1"}
    assert model.pending(1, of_class=True)[0]["id"] in ("e18", "e19")

    model.label(["e-20", "e-18", "e3"], [True, False, True])
    event = model.event("e-20")
    assert (event["features"], event["label"]) == ({"shop": "a", "x": -20}, True)
    assert event["served"].posterior == served.posterior != event["now"].posterior
    assert set(event["now"].extras["contributions"]) == {"x", "shop"}
    assert next(iter(model.serve(rows[:1], ids=["e-20"]))).posterior == served.posterior

    levels = {one["value"]: one["metrics"] for one in model.quality(by="shop")["levels"]}
    assert {name: (one["events"], one["accuracy"]) for name, one in levels.items()} == {
        "a": (2, 0.5),
        "b": (1, 1),
    }

    model.snapshot("before")
    assert model.retract_where("shop", "b")["retracted"] == 20
    model.label(["e2"], [False])
    assert model.rollback("before")["labels"] == 1
    assert [one["kind"] for one in model.snapshots()] == ["named", "undo"]


def test_corrections_count_as_late_labels_only_if_they_keep_coming(client, stream):
    labels = np.where(stream.is_fraud, "fraud", "ok")
    once, daily = client.create("once", "lda"), client.create("daily", "lda")
    for day in range(40):
        for model in (once, daily):
            model.learn(stream.numbers[day], ["ok"] * 1000, ids=stream.ids[day])
        if day >= 15:
            daily.label(stream.ids[day - 15], labels[day - 15])
    once.serve(stream.numbers[40], stream.ids[40])
    once.label(stream.ids[:25].ravel(), labels[:25].ravel())

    def prior(model):
        return next(one["prior"] for one in model.show()["classes"] if one["name"] == "fraud")

    count = stream.is_fraud[:25].sum()
    assert prior(once) == pytest.approx((count + 0.5) / 40_001)
    assert prior(daily) == pytest.approx(count / 25_000, rel=0.05)
