"""Why: contributions, intervals, novelty, low support and abstention."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from support import raw
from support.data import blobs, clouds, csv, posterior_matrix, settings
from support.kinds import KINDS


def teach(efda, rows, kind, *assignments):
    efda("create", "default", "--kind", kind, *settings(*assignments))
    efda("learn", "-", stdin=rows)


def explain(efda, rows, *assignments):
    options = ("--explain", "--json", *settings(*assignments))
    return efda("predict", "-", *options, stdin=rows).json_lines


@pytest.mark.parametrize("kind", KINDS)
def test_the_prior_and_the_contributions_add_up_to_the_log_odds(efda, kind):
    numbers, labels = clouds(600)
    colours = np.random.default_rng(0).choice(["red", "blue"], 600)
    teach(efda, csv(numbers, labels, colour=colours), kind)

    numbers[:10, 2] = np.nan
    served = explain(efda, csv(numbers[:30], colour=colours[:30]))
    for row in served:
        why, posterior = row["explanation"], row["posterior"]
        assert [why["class"], why["against"]] == sorted(posterior, key=posterior.get)[:-3:-1]

        log_odds = np.log(posterior[why["class"]] / posterior[why["against"]])
        assert why["log_odds"] == pytest.approx(log_odds, abs=1e-3)
        assert why["prior"] + sum(why["contributions"].values()) == pytest.approx(why["log_odds"])
    missing = [row["explanation"]["contributions"]["x2"] == 0 for row in served]
    assert missing == [True] * 10 + [False] * 20


def test_ldas_contributions_are_slopes_times_distances_from_the_midpoint(efda):
    numbers, labels = clouds(2000, classes=2)
    teach(efda, csv(numbers, labels), "lda", "estimate=mle")
    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(numbers, labels)
    for_second = reference.coef_ * (numbers[:20] - reference.means_.mean(axis=0))

    for row, expected in zip(explain(efda, csv(numbers[:20])), for_second, strict=True):
        why = row["explanation"]
        sign = 1 if why["class"] == "1" else -1
        assert_allclose(list(why["contributions"].values()), sign * expected, atol=1e-6)
        assert why["prior"] == pytest.approx(sign * np.log(labels.mean() / (1 - labels.mean())))


@pytest.mark.parametrize("kind", ["lda", "efda"])
def test_the_interval_covers_the_true_log_odds_19_times_in_20(daemon, sockets, kind):
    random = np.random.default_rng(0)
    control = sockets.control(daemon)
    models = [f"m{trial}" for trial in range(100)]
    for model in models:
        labels = random.integers(2, size=400)
        numbers = random.normal(size=(400, 2)) + labels[:, None]
        control.send(create={"model": model, "spec": {"kind": kind}})
        control.send(learn={"events": raw.events(numbers, labels, model=model)})
    assert not any(control.receive().HasField("error") for _ in range(2 * len(models)))

    covered = []
    for model in models:
        points = random.normal(0.5, 1, size=(10, 2))
        asked = {"events": raw.events(points, model=model), "settings": {"outputs": "explanation"}}
        (message,) = control.call(predict=asked).outcome.posteriors
        (why,) = (extra for extra in message.extras if extra.name == "explanation")
        columns = dict(zip(why.columns, np.reshape(why.values, (10, -1)).T, strict=True))

        winners = np.array(message.classes)[columns["class"].astype(int)]
        truth = np.where(winners == "1", 1, -1) * (points.sum(axis=1) - 1)
        covered.extend((columns["lower"] <= truth) & (truth <= columns["upper"]))
    assert 0.91 < np.mean(covered) < 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_novelty_is_a_tail_probability(efda, kind):
    teach(efda, csv(*blobs(5000, features=4)), kind)
    fresh, _ = blobs(4000, features=4, seed=1)
    rows = csv(np.vstack([fresh, [8, -8, 8, -8]]))
    served = efda("predict", "-", "--json", "--set", "outputs=novelty", stdin=rows).json_lines
    *usual, outlier = (row["novelty"] for row in served)

    assert np.mean(np.less(usual, 0.01)) == pytest.approx(0.01, abs=0.006)
    assert np.mean(np.less(usual, 0.5)) == pytest.approx(0.5, abs=0.04)
    assert outlier < 1e-4


def test_low_support_marks_small_classes_unseen_categories_and_empty_rows(efda):
    teach(efda, csv(*blobs(200), colour=["red"] * 200) + "30,30,red,rare\n", "lda")
    served = explain(efda, "x0,x1,colour\n0,0,red\n30,30,red\n0,0,mauve\n,nan,\n")
    assert [row["low_support"] for row in served] == [False, True, True, True]


def test_the_model_abstains_when_it_is_unsure_or_the_row_is_novel(efda):
    teach(efda, csv(*blobs(1000)), "lda")
    rows = csv(2 * blobs(300, seed=1)[0])
    served = explain(efda, rows, "abstain_below=0.7", "abstain_novelty=0.01")

    unsure = posterior_matrix(served, ["c0", "c1"]).max(axis=1) < 0.7
    novel = np.array([row["novelty"] < 0.01 for row in served])
    assert (unsure & ~novel).any() and (novel & ~unsure).any()
    assert [row["predicted"] is None for row in served] == list(unsure | novel)
    assert [row.get("abstained", False) for row in served] == list(unsure | novel)


def test_subscribers_get_explanations_once_the_model_is_set_to(efda):
    teach(efda, csv(*blobs(200)), "lda", "refresh=always")
    efda("set", "outputs=explanation,novelty")
    row = "x0,x1\n2,0.5\n"
    with efda.subscribe("--json", "--count", 1) as subscriber:
        efda("publish", "-", stdin=row)
        published = subscriber.finish().json

    (asked,) = explain(efda, row)
    assert published["explanation"] == asked["explanation"]
    assert published["novelty"] == asked["novelty"]
