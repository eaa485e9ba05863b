"""lda with estimate=mle, against scikit-learn and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from support import raw
from support.data import blobs, csv, posterior_matrix, table

each_data_set = pytest.mark.parametrize("name", ["iris", "wine", "digits"])


def load(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def reference_for(numbers, labels):
    return LinearDiscriminantAnalysis(solver="lsqr").fit(numbers, labels)


@each_data_set
def test_parameters_and_probabilities(fit, predict, name):
    numbers, labels = load(name)
    reference = reference_for(numbers, labels)
    classes = reference.classes_
    shown = fit("lda", csv(numbers, labels))

    priors = {entry["name"]: entry["prior"] for entry in shown["classes"]}
    sums = [numbers[labels == k].sum(axis=0) for k in classes]
    for actual, expected in [
        ([priors[str(k)] for k in classes], reference.priors_),
        (table(shown["sums"], classes), sums),
        (table(shown["means"], classes), reference.means_),
        (table(shown["pooled_covariance"]), reference.covariance_),
        (table(shown["coefficients"], classes), reference.coef_),
        (table(shown["intercepts"], classes)[:, 0], reference.intercept_),
    ]:
        assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)

    assert_allclose(predict(csv(numbers), classes), reference.predict_proba(numbers), atol=1e-4)


@each_data_set
def test_from_the_feed_to_a_subscriber(daemon, sockets, name):
    numbers, labels = load(name)
    reference = reference_for(numbers, labels)
    daemon.efda("create", "default", "--kind", "lda", "--set", "estimate=mle")
    daemon.efda("publish", "-", stdin=csv(numbers, labels))

    subscriber = sockets.subscriber(daemon)
    sockets.feed(daemon).send(raw.events(numbers))
    messages = subscriber.take(len(numbers))

    order = [int(name) for name in messages[0].classes]
    expected = reference.predict_proba(numbers)[:, order]
    assert_allclose(raw.probabilities(messages), expected, atol=1e-4)


def test_each_event_is_scored_by_a_fit_to_those_before_it(efda):
    numbers, labels = blobs(80, features=3, classes=3)
    efda("create", "default", "--kind", "lda", "--set", "estimate=mle", "--set", "refresh=always")
    with efda.subscribe("--count", 80, "--json") as subscriber:
        efda("publish", "-", stdin=csv(numbers, labels))
        posteriors = subscriber.finish().json_lines

    expected = [
        reference_for(numbers[:row], labels[:row]).predict_proba(numbers[[row]])[0]
        for row in range(10, 80)
    ]
    assert_allclose(posterior_matrix(posteriors[10:], ["c0", "c1", "c2"]), expected, atol=1e-4)


def test_weights_count_as_copies(fit, predict):
    numbers, labels = load("iris")
    weights = np.random.default_rng(1).integers(0, 4, len(labels))
    reference = reference_for(numbers.repeat(weights, axis=0), labels.repeat(weights))
    shown = fit("lda", csv(numbers, labels, w=weights), learn_options=["--weight-column", "w"])

    assert_allclose(table(shown["pooled_covariance"]), reference.covariance_, rtol=1e-9)
    assert_allclose(predict(csv(numbers), range(3)), reference.predict_proba(numbers), atol=1e-4)


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_missing_values_are_scored_by_the_marginal(fit, predict, name):
    numbers, labels = load(name)
    reference = reference_for(numbers, labels)
    fit("lda", csv(numbers, labels))

    random = np.random.default_rng(2)
    present = random.random(numbers.shape) < np.linspace(0, 1, len(numbers))[:, None]
    scores = np.tile(np.log(reference.priors_), (len(numbers), 1))
    for row, kept in enumerate(present):
        covariance = reference.covariance_[np.ix_(kept, kept)]
        for k, mean in enumerate(reference.means_ if kept.any() else []):
            scores[row, k] += multivariate_normal(mean[kept], covariance).logpdf(numbers[row, kept])

    actual = predict(csv(np.where(present, numbers, np.nan)), reference.classes_)
    assert_allclose(actual, softmax(scores, axis=1), atol=1e-4)
