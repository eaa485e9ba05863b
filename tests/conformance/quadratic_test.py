"""qda and rda, against SciPy's densities and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn import datasets
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from support.data import clouds, csv, posterior_matrix, settings, table

CLASSES = range(3)


def own_covariances(numbers, labels):
    return np.array([np.cov(numbers[labels == k].T, bias=True) for k in CLASSES])


def posteriors(numbers, labels, covariances, fresh):
    """From the marginal densities of the values that each fresh row has."""
    scores = np.tile(np.log(np.bincount(labels)), (len(fresh), 1))
    for k in CLASSES:
        mean = numbers[labels == k].mean(axis=0)
        for row, kept in enumerate(~np.isnan(fresh)):
            if kept.any():
                marginal = multivariate_normal(mean[kept], covariances[k][np.ix_(kept, kept)])
                scores[row, k] += marginal.logpdf(fresh[row, kept])
    return softmax(scores, axis=1)


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine])
def test_qda_with_and_without_missing_values(fit, predict, load):
    numbers, labels = load(return_X_y=True)
    covariances = own_covariances(numbers, labels)
    shown = fit("qda", csv(numbers, labels))
    assert_allclose([table(shown[f"covariance/{k}"]) for k in CLASSES], covariances, rtol=1e-9)

    present = np.random.default_rng(2).random(numbers.shape) < np.c_[np.linspace(0, 1, len(labels))]
    fresh = np.vstack([numbers[::2], np.where(present, numbers, np.nan)])
    expected = posteriors(numbers, labels, covariances, fresh)
    assert_allclose(predict(csv(fresh), CLASSES), expected, atol=1e-4)


def test_qda_is_near_scikit_learn_which_divides_by_one_row_less(fit, predict):
    numbers, labels = clouds(6000)
    fit("qda", csv(numbers, labels))

    expected = QuadraticDiscriminantAnalysis().fit(numbers, labels).predict_proba(numbers[:200])
    assert_allclose(predict(csv(numbers[:200]), CLASSES), expected, atol=2e-3)


@pytest.mark.parametrize("estimate", ["mle", "shrunk"])
@pytest.mark.parametrize(("alpha", "kind"), [(0, "lda"), (1, "qda")])
def test_the_ends_of_rda(efda, alpha, kind, estimate):
    def learn_and_predict(kind, *assignments):
        efda("create", kind, "--kind", kind, *settings(f"estimate={estimate}", *assignments))
        efda("learn", "-", "--model", kind, stdin=csv(*clouds(120)))
        result = efda("predict", "-", "--model", kind, "--json", stdin=csv(clouds(100, seed=1)[0]))
        return posterior_matrix(result.json_lines, CLASSES)

    actual = learn_and_predict("rda", f"alpha={alpha}", "gamma=0")
    assert_allclose(actual, learn_and_predict(kind), atol=1e-4)


@pytest.mark.parametrize(("alpha", "gamma"), [(0.4, 0), (0.6, 0.3), (1, 1)])
def test_rda_between_its_ends(fit, predict, alpha, gamma):
    numbers, labels = clouds(200)
    fit("rda", csv(numbers, labels), *settings(f"alpha={alpha}", f"gamma={gamma}"))

    own = own_covariances(numbers, labels)
    mixed = alpha * own + (1 - alpha) * np.average(own, axis=0, weights=np.bincount(labels))
    covariances = (1 - gamma) * mixed + gamma * mixed * np.eye(4)
    fresh, _ = clouds(60, seed=1)
    expected = posteriors(numbers, labels, covariances, fresh)
    assert_allclose(predict(csv(fresh), CLASSES), expected, atol=1e-4)
