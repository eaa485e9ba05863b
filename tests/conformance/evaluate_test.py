"""The metrics of `efda evaluate`, against a computation from its own predictions."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from support.cli import Cli
from support.data import blobs, csv, posterior_matrix


def metrics_of(posteriors, labels):
    pairs = list(zip(posteriors, labels, strict=True))
    known = [(row["posterior"], label) for row, label in pairs if label in row["posterior"]]

    confidence = np.array([max(shares.values()) for shares, _ in known])
    correct = np.array([max(shares, key=shares.get) == label for shares, label in known])
    bins = np.minimum((10 * confidence).astype(int), 9)
    only_class = sum(list(row["posterior"]) == [label] for row, label in pairs)
    right = sum(row["predicted"] == label for row, label in pairs) + only_class
    return {
        "events": len(pairs),
        "accuracy": right / len(pairs),
        "log_loss": -np.mean([np.log(max(shares[label], 1e-15)) for shares, label in known]),
        "ece": np.abs(np.bincount(bins, confidence - correct)).sum() / len(known),
    }


def evaluate(folder, text, *options):
    path = folder / "predictions.jsonl"
    result = Cli().json("evaluate", "-", "--predictions", path, *options, stdin=text)
    return result, [json.loads(line) for line in path.read_text().splitlines()]


def assert_metrics(result, expected):
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("estimate", [[], ["--set", "estimate=mle"]], ids=["default", "mle"])
@pytest.mark.parametrize("kind", ["lda", "efda"])
def test_test_then_train(folder, kind, estimate):
    numbers, labels = blobs(2000, features=4, classes=3)
    labels[1500::7] = "c9"
    result, posteriors = evaluate(folder, csv(numbers, labels), "--kind", kind, *estimate)

    assert_metrics(result, metrics_of(posteriors, labels))
    assert "c9" not in posteriors[1500]["posterior"]
    assert "c9" in posteriors[1501]["posterior"]


def test_a_test_file_is_scored_and_not_learned(folder):
    numbers, labels = blobs(600, features=4, classes=3)
    fresh, fresh_labels = blobs(400, features=4, classes=3, seed=1)
    fresh_labels[::50] = "c9"
    (folder / "test.csv").write_text(csv(fresh, fresh_labels))

    options = ["--kind", "lda", "--set", "estimate=mle", "--test", folder / "test.csv"]
    result, posteriors = evaluate(folder, csv(numbers, labels), *options)
    assert_metrics(result, metrics_of(posteriors, fresh_labels))

    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(numbers, labels)
    actual = posterior_matrix(posteriors, reference.classes_)
    assert_allclose(actual, reference.predict_proba(fresh), atol=1e-4)
    assert result["accuracy"] == pytest.approx(reference.score(fresh, fresh_labels))


@pytest.mark.parametrize("kind", ["lda", "efda"])
def test_it_gives_the_posteriors_that_the_daemon_publishes(efda, folder, kind):
    text = csv(*blobs(300, features=4, classes=3))
    _, offline = evaluate(folder, text, "--kind", kind)

    efda("create", "default", "--kind", kind)
    with efda.subscribe("--count", 300, "--json") as subscriber:
        efda("publish", "-", stdin=text)
        live = subscriber.finish().json_lines

    for published, evaluated in zip(live, offline, strict=True):
        assert published["posterior"] == pytest.approx(evaluated["posterior"], abs=1e-6)
