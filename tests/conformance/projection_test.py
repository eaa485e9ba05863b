"""Fisher's projection, against SciPy's generalised eigenvectors and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from support.data import clouds, csv, table, with_signs_of


def directions_of(numbers, labels):
    """One a column, strongest first, each with a variance of 1 within the classes."""
    within = LinearDiscriminantAnalysis(solver="lsqr").fit(numbers, labels).covariance_
    _, vectors = eigh(np.cov(numbers.T, bias=True) - within, within)
    return vectors[:, ::-1][:, : labels.max()]


@pytest.mark.parametrize(("features", "classes"), [(6, 4), (2, 5), (3, 2)])
def test_directions_shares_and_coordinates(fit, project, features, classes):
    numbers, labels = clouds(400, features, classes)
    shown = fit("lda", csv(numbers, labels))

    directions = directions_of(numbers, labels)
    assert_allclose(with_signs_of(directions, table(shown["directions"]).T), directions, atol=1e-8)

    reference = LinearDiscriminantAnalysis(solver="eigen").fit(numbers, labels)
    assert_allclose(table(shown["shares"])[:, 0], reference.explained_variance_ratio_, atol=1e-8)

    expected = (numbers - numbers.mean(axis=0)) @ directions
    assert_allclose(with_signs_of(expected, project(csv(numbers))), expected, atol=1e-6)


@pytest.mark.parametrize("dimensions", [1, 2, 3, 9])
def test_dimensions_classifies_in_the_first_coordinates(fit, predict, dimensions):
    numbers, labels = clouds(400, features=6, classes=4)
    fit("lda", csv(numbers, labels), "--set", f"dimensions={dimensions}")

    coordinates = numbers @ directions_of(numbers, labels)[:, :dimensions]
    centres = [coordinates[labels == k].mean(axis=0) for k in range(4)]
    scores = np.log(np.bincount(labels)) - cdist(coordinates, centres, "sqeuclidean") / 2
    assert_allclose(predict(csv(numbers), range(4)), softmax(scores, axis=1), atol=1e-4)


def test_the_shares_of_the_kept_dimensions_are_of_the_whole_separation(fit):
    numbers, labels = clouds(400, features=6, classes=4)
    shown = fit("lda", csv(numbers, labels), "--set", "dimensions=2")

    reference = LinearDiscriminantAnalysis(solver="eigen", n_components=2).fit(numbers, labels)
    assert_allclose(table(shown["shares"])[:, 0], reference.explained_variance_ratio_, atol=1e-8)
