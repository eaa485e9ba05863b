"""One pass of glm, against scikit-learn's batch fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from support.data import csv, table

ROWS = 5000
RANDOM = np.random.default_rng(8)
STANDARD = RANDOM.normal(size=(ROWS, 4))
NUMBERS = STANDARD @ np.triu(np.ones((4, 4))) * [1, 100, 0.01, 5] + [0, 1000, 0, -20]
SLOPES = RANDOM.normal(size=(4, 3))


def draw_classes(classes):
    noise = np.random.default_rng(9).gumbel(size=(ROWS, classes))
    return np.argmax(STANDARD @ SLOPES[:, :classes] + np.arange(classes) / 2 + noise, axis=1)


def logistic(numbers, labels, weights=None):
    return LogisticRegression(C=1e9, max_iter=1000).fit(numbers, labels, weights)


@pytest.mark.parametrize("estimate", ["shrunk", "mle"])
@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_and_softmax_regression(efda, predict, classes, estimate):
    labels = draw_classes(classes)
    efda("create", "default", "--kind", "glm", "--set", f"estimate={estimate}")
    efda("learn", "-", stdin=csv(NUMBERS, labels))

    expected = logistic(STANDARD, labels).predict_proba(STANDARD[:300])
    assert np.abs(predict(csv(NUMBERS[:300]), range(classes)) - expected).mean() < 0.015


def test_label_smoothing_fits_the_smoothed_targets(fit, predict):
    labels = draw_classes(3)
    shown = fit("glm", csv(NUMBERS, labels), "--set", "smoothing=0.3")
    actual = predict(csv(NUMBERS[:300]), range(3))

    targets = 0.7 * np.eye(3)[labels] + 0.1
    reference = logistic(STANDARD.repeat(3, axis=0), np.tile(range(3), ROWS), targets.ravel())
    assert np.abs(actual - reference.predict_proba(STANDARD[:300])).mean() < 0.015

    scores = NUMBERS[:300] @ table(shown["coefficients"], range(3)).T
    scores += table(shown["intercepts"], range(3)).T
    assert_allclose(actual, softmax(scores, axis=1), atol=1e-4)


def regress(fit, efda, response, targets):
    fit("glm", csv(NUMBERS, targets), "--set", f"response={response}")
    rows = efda("predict", "-", "--json", stdin=csv(NUMBERS[:300])).json_lines
    assert all(row["predicted"] == row["mean"] and "posterior" not in row for row in rows)
    return np.array([[row["mean"], row["variance"]] for row in rows]).T


def test_gaussian_regression(fit, efda):
    targets = np.random.default_rng(10).normal(500 + 30 * STANDARD @ SLOPES[:, 0], 20)
    means, variances = regress(fit, efda, "gaussian", targets)

    expected = LinearRegression().fit(STANDARD, targets).predict(STANDARD[:300])
    assert np.abs(means - expected).mean() < 0.05 * 20
    assert_allclose(variances, 20**2, rtol=0.1)


def test_poisson_regression(fit, efda):
    targets = np.random.default_rng(11).poisson(np.exp(1 + 0.3 * STANDARD @ SLOPES[:, 0]))
    means, variances = regress(fit, efda, "poisson", targets)

    expected = PoissonRegressor(alpha=0).fit(STANDARD, targets).predict(STANDARD[:300])
    assert np.abs(means / expected - 1).mean() < 0.03
    assert_allclose(variances, means)
