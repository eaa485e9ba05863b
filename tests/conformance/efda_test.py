"""efda with estimate=mle, against SciPy's fits and densities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

from support.data import csv, table

PRIORS = [0.5, 0.3, 0.2]
CLASSES = range(len(PRIORS))
LEVELS = range(4)


@dataclass
class Family:
    type: str
    truth: Callable  # The class's number, to its distribution.
    estimate: Callable  # A sample, to the parameters in the order of `columns`.
    columns: list
    log_density: Callable  # A value and the parameters.


def fit_normal(sample):
    mean, deviation = stats.norm.fit(sample)
    return mean, deviation**2


def fit_weibull(sample):
    # SciPy's own fit is a numerical search, good to 1e-4. The cube of the values is exponential.
    scale = stats.expon.fit(sample**3, floc=0)[1] ** (1 / 3)
    assert scale == pytest.approx(stats.weibull_min.fit(sample, fc=3, floc=0)[2], rel=1e-3)
    return 3, scale


FAMILIES = {
    "normal": Family(
        "normal",
        lambda k: stats.norm(k, 1 + k / 2),
        fit_normal,
        ["mean", "variance"],
        lambda x, mean, variance: stats.norm.logpdf(x, mean, variance**0.5),
    ),
    "exponential": Family(
        "exponential",
        lambda k: stats.expon(scale=1 + k),
        lambda sample: stats.expon.fit(sample, floc=0)[1:],
        ["scale"],
        lambda x, scale: stats.expon.logpdf(x, scale=scale),
    ),
    "gamma": Family(
        "gamma",
        lambda k: stats.gamma(0.7 + 2 * k, scale=2 / (1 + k)),
        lambda sample: stats.gamma.fit(sample, floc=0)[::2],
        ["shape", "scale"],
        lambda x, shape, scale: stats.gamma.logpdf(x, shape, scale=scale),
    ),
    "gamma_of_shape": Family(
        "gamma(shape=2)",
        lambda k: stats.gamma(2, scale=1 + k),
        lambda sample: stats.gamma.fit(sample, fa=2, floc=0)[::2],
        ["shape", "scale"],
        lambda x, shape, scale: stats.gamma.logpdf(x, shape, scale=scale),
    ),
    "weibull": Family(
        "weibull(shape=3)",
        lambda k: stats.weibull_min(3, scale=2 + k),
        fit_weibull,
        ["shape", "scale"],
        lambda x, shape, scale: stats.weibull_min.logpdf(x, shape, scale=scale),
    ),
    "poisson": Family(
        "poisson",
        lambda k: stats.poisson(3 + 2 * k),
        lambda sample: [sample.mean()],
        ["rate"],
        stats.poisson.logpmf,
    ),
    "bernoulli": Family(
        "bernoulli",
        lambda k: stats.bernoulli(0.2 + 0.3 * k),
        lambda sample: [sample.mean()],
        ["p"],
        stats.bernoulli.logpmf,
    ),
    "categorical": Family(
        "categorical",
        lambda k: stats.rv_discrete(values=(LEVELS, np.roll([0.4, 0.3, 0.2, 0.1], k))),
        lambda sample: np.bincount(sample.astype(int)) / len(sample),
        [float(level) for level in LEVELS],
        lambda x, *shares: stats.rv_discrete(values=(LEVELS, shares)).logpmf(x),
    ),
}


def draw(names, rows, missing_share, random):
    labels = random.choice(CLASSES, rows, p=PRIORS)
    columns = {}
    for name in names:
        values = [FAMILIES[name].truth(k).rvs(size=rows, random_state=random) for k in CLASSES]
        is_missing = random.random(rows) < missing_share
        columns[name] = np.where(is_missing, np.nan, np.choose(labels, values))
    return columns, labels


@pytest.mark.parametrize("missing_share", [0, 0.25])
@pytest.mark.parametrize("names", [*([name] for name in FAMILIES), list(FAMILIES)], ids="+".join)
def test_parameters_and_probabilities(fit, predict, names, missing_share):
    random = np.random.default_rng(3)
    training, labels = draw(names, 1500, missing_share, random)
    fresh, _ = draw(names, 300, missing_share, random)

    declared = [f"--feature={name}={FAMILIES[name].type}" for name in names]
    shown = fit("efda", csv(labels=labels, **training), *declared)
    features = {feature["name"]: feature for feature in shown["features"]}

    scores = np.tile(np.log(np.bincount(labels) / len(labels)), (300, 1))
    for name in names:
        family, values = FAMILIES[name], training[name]
        expected = [family.estimate(values[(labels == k) & ~np.isnan(values)]) for k in CLASSES]
        actual = table(features[name]["parameters"], CLASSES, family.columns)
        assert_allclose(actual, expected, rtol=1e-9)

        present = ~np.isnan(fresh[name])
        for k in CLASSES:
            scores[present, k] += family.log_density(fresh[name][present], *expected[k])

    actual = predict(csv(id=range(300), **fresh), CLASSES)
    assert_allclose(actual, softmax(scores, axis=1), atol=1e-4)


def test_the_weibull_example_recovers_the_true_log_odds(fit, predict):
    random = np.random.default_rng(4)
    labels = (random.random(10_000) < 0.7).astype(int)
    values = np.where(labels == 1, 2, 4) * random.weibull(5, len(labels))
    shown = fit("efda", csv(labels=labels, x=values), "--feature", "x=weibull(shape=5)")

    grid = np.linspace(0.1, 3.5, 35)
    posteriors = predict(csv(x=grid), [0, 1])
    log_odds = np.log(posteriors[:, 1] / posteriors[:, 0])

    # Three standard errors: each eta is good to 1 / sqrt(its rows), about 1.2% for the steeper one.
    curve = grid**5 * (4.0**-5 - 2.0**-5)
    truth = np.log(0.7 / 0.3) + 5 * np.log(4 / 2) + curve
    assert np.all(np.abs(log_odds - truth) < 0.1 + 0.04 * np.abs(curve))

    natural = table(shown["features"][0]["natural_parameters"], [0, 1])[:, 0]
    assert_allclose(natural, [-1 / np.mean(values[labels == k] ** 5) for k in (0, 1)], rtol=1e-9)
