"""Features of efda that form one distribution together, against SciPy and scikit-learn."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import MultinomialNB

from support.data import clouds, csv

CLASSES = range(3)


def test_two_normal_blocks_beside_another_family(fit, predict):
    numbers, labels = clouds(500, features=5)
    calls = np.random.default_rng(1).poisson(2 + labels)
    blocks = {"a": [0, 2, 4], "b": [1, 3]}
    declared = [f"--feature=x{j}=normal(block={name})" for name in blocks for j in blocks[name]]
    fit("efda", csv(numbers, labels, calls=calls), *declared, "--feature=calls=poisson")

    rates = [calls[labels == k].mean() for k in CLASSES]
    scores = np.log(np.bincount(labels)) + stats.poisson.logpmf(np.c_[calls], rates)
    for columns in blocks.values():
        block = numbers[:, columns]
        reference = LinearDiscriminantAnalysis(solver="lsqr").fit(block, labels)
        for k, mean in enumerate(reference.means_):
            scores[:, k] += stats.multivariate_normal(mean, reference.covariance_).logpdf(block)

    actual = predict(csv(numbers, calls=calls), CLASSES)
    assert_allclose(actual, softmax(scores, axis=1), atol=1e-4)


def test_two_multinomial_groups(fit, predict):
    random = np.random.default_rng(2)
    labels = random.choice(3, 400, p=[0.5, 0.3, 0.2])
    counts = random.poisson(random.uniform(0.5, 3, (3, 7))[labels])
    groups = {"a": [0, 1, 2, 3], "b": [4, 5, 6]}
    declared = [f"--feature=x{j}=multinomial(group={g})" for g in groups for j in groups[g]]
    fit("efda", csv(counts, labels), *declared)

    scores = np.log(np.bincount(labels))
    for columns in groups.values():
        reference = MultinomialNB(alpha=1e-9, fit_prior=False).fit(counts[:, columns], labels)
        scores = scores + reference.predict_log_proba(counts[:, columns])
    assert_allclose(predict(csv(counts), CLASSES), softmax(scores, axis=1), atol=1e-4)
