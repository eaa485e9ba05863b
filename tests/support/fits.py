"""Batch fits in NumPy, to which a model's report is compared."""

import numpy as np
from numpy.testing import assert_allclose

from support.data import table


def class_weights(shown):
    return {entry["name"]: entry["weight"] for entry in shown["classes"]}


def assert_is_fit_of(shown, numbers, labels, weights=None):
    """`shown` is `show --json` of an lda or qda model with the features x0, x1, ..."""
    labels = np.asarray(labels).astype(str)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights)
    classes, index = np.unique(labels, return_inverse=True)
    features = [f"x{j}" for j in range(numbers.shape[1])]

    members = (index == np.arange(len(classes))[:, None]) * weights
    totals = members.sum(axis=1)
    means = members @ numbers / totals[:, None]
    residuals = numbers - means[index]
    scatter = residuals.T @ (residuals * weights[:, None])

    shown_weights = class_weights(shown)
    assert shown["learned"] == len(labels)
    assert sorted(shown_weights) == list(classes)
    assert_allclose([shown_weights[name] for name in classes], totals, rtol=1e-9)
    assert_allclose(table(shown["means"], classes, features), means, rtol=1e-9, atol=1e-9)
    assert_allclose(
        table(shown["pooled_scatter"], features, features), scatter, rtol=1e-9, atol=1e-9
    )
