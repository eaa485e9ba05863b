"""The further families of efda with estimate=mle, against SciPy's fits and densities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from support.data import csv, table

CLASSES = range(3)
HOURS_PER_RADIAN = 12 / np.pi


@dataclass
class Family:
    distribution: Callable  # From the parameters, in the order in which they are shown.
    truth: Callable  # The class's number, to its parameters.
    estimate: Callable  # The classes' samples, to their parameters.
    tolerance: float = 1e-6


def each(estimate):
    return lambda samples: [estimate(sample) for sample in samples]


def log_density(distribution, values):
    is_discrete = isinstance(distribution.dist, stats.rv_discrete)
    return distribution.logpmf(values) if is_discrete else distribution.logpdf(values)


def most_likely(distribution, given):
    """Searches for a parameter that the classes share. `given` finds the rest for one sample."""

    def estimate(samples):
        def loss(shared):
            return -sum(log_density(distribution(*given(shared, x)), x).sum() for x in samples)

        best = optimize.minimize_scalar(loss, bounds=(0.2, 20), method="bounded").x
        return [given(best, sample) for sample in samples]

    return estimate


def normal(mean, variance):
    return stats.norm(mean, variance**0.5)


def weibull(shape, scale):
    return stats.weibull_min(shape, scale=scale)


def negative_binomial(dispersion, p, _mean):
    return stats.nbinom(dispersion, p)


def of_dispersion(dispersion, sample):
    mean = np.mean(sample)
    return dispersion, dispersion / (dispersion + mean), mean


def fit_pooled(samples):
    variance = np.concatenate([sample - sample.mean() for sample in samples]).var()
    return [(sample.mean(), variance) for sample in samples]


def fit_lognormal(sample):
    deviation, _, scale = stats.lognorm.fit(sample, floc=0)
    return np.log(scale), deviation**2


def fit_inverse_gaussian(sample):
    ratio, _, shape = stats.invgauss.fit(sample, floc=0)
    return ratio * shape, shape


def fit_hours(sample):
    length = abs(np.exp(1j * sample / HOURS_PER_RADIAN).mean())
    concentration = optimize.brentq(lambda c: special.i1e(c) / special.i0e(c) - length, 1e-3, 100)
    return stats.circmean(sample, high=24), concentration


FAMILIES = {
    "lognormal": Family(
        lambda mean, variance: stats.lognorm(variance**0.5, scale=np.exp(mean)),
        lambda k: (1 + k / 2, 0.3 + k / 4),
        each(fit_lognormal),
    ),
    "normal(variance=pooled)": Family(normal, lambda k: (1 + k, 1 + k), fit_pooled),
    "normal(variance=2)": Family(normal, lambda k: (1 + k, 1), each(lambda x: (x.mean(), 2))),
    "chi_squared": Family(
        stats.chi2,
        lambda k: [1.5 + 3 * k],
        each(lambda x: stats.chi2.fit(x, floc=0, fscale=1)[:1]),
        tolerance=1e-4,  # SciPy's fit is a numerical search.
    ),
    "weibull": Family(
        weibull,
        lambda k: (3, 2 + k),
        most_likely(weibull, lambda shape, x: (shape, np.mean(x**shape) ** (1 / shape))),
        tolerance=2e-3,  # A shared parameter comes from a sketch.
    ),
    "laplace(location=1)": Family(
        stats.laplace, lambda k: (1, 1 + k), each(lambda x: stats.laplace.fit(x, floc=1))
    ),
    "pareto(minimum=2)": Family(
        lambda minimum, shape: stats.pareto(shape, scale=minimum),
        lambda k: (2, 2 + k),
        each(lambda x: (2, stats.pareto.fit(x, floc=0, fscale=2)[0])),
    ),
    "inverse_gaussian": Family(
        lambda mean, shape: stats.invgauss(mean / shape, scale=shape),
        lambda k: (1 + k, 2 + 3 * k),
        each(fit_inverse_gaussian),
    ),
    "beta": Family(
        stats.beta,
        lambda k: (0.8 + k, 3 - k),
        each(lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2]),
    ),
    "von_mises(period=24)": Family(
        lambda mean, concentration: stats.vonmises_line(concentration, mean, HOURS_PER_RADIAN),
        lambda k: (1 + 10 * k, 1 + k),
        each(fit_hours),
    ),
    "geometric": Family(
        lambda _dispersion, p, _mean: stats.geom(p, loc=-1),
        lambda k: of_dispersion(1, 1 + 2 * k),
        each(lambda x: of_dispersion(1, x)),
    ),
    "negative_binomial(dispersion=4)": Family(
        negative_binomial,
        lambda k: of_dispersion(4, 3 + 4 * k),
        each(lambda x: of_dispersion(4, x)),
    ),
    "negative_binomial": Family(
        negative_binomial,
        lambda k: of_dispersion(2.5, 3 + 4 * k),
        most_likely(negative_binomial, of_dispersion),
        tolerance=2e-3,
    ),
    "binomial(trials=12)": Family(
        lambda p: stats.binom(12, p), lambda k: [0.2 + k / 4], each(lambda x: [x.mean() / 12])
    ),
}


def fit_family(fit, name):
    """Returns what is shown of the feature, and each class's sample."""
    family, random = FAMILIES[name], np.random.default_rng(5)
    samples = [
        family.distribution(*family.truth(k)).rvs(900 - 200 * k, random_state=random)
        for k in CLASSES
    ]
    labels = np.repeat(CLASSES, [len(sample) for sample in samples])
    shown = fit("efda", csv(labels=labels, x=np.concatenate(samples)), f"--feature=x={name}")
    return shown["features"][0], samples


@pytest.mark.parametrize("name", FAMILIES)
def test_parameters_and_probabilities(fit, predict, name):
    family = FAMILIES[name]
    shown, samples = fit_family(fit, name)
    expected = family.estimate(samples)
    assert_allclose(table(shown["parameters"], CLASSES), expected, rtol=family.tolerance)

    fresh = np.concatenate([sample[:50] for sample in samples])
    scores = []
    for sample, parameters in zip(samples, expected, strict=True):
        # SciPy's von Mises density covers the one turn around its mean.
        turns = np.round((fresh - parameters[0]) / 24) if name.startswith("von_mises") else 0
        density = log_density(family.distribution(*parameters), fresh - 24 * turns)
        scores.append(np.log(len(sample)) + density)

    actual = predict(csv(x=fresh), CLASSES)
    assert_allclose(actual.T, special.softmax(scores, axis=0), atol=max(family.tolerance, 1e-4))


STATISTICS = {
    "lognormal": [np.log, lambda x: np.log(x) ** 2],
    "chi_squared": [np.log],
    "pareto(minimum=2)": [lambda x: np.log(x / 2)],
    "inverse_gaussian": [lambda x: x, lambda x: 1 / x],
    "beta": [np.log, lambda x: np.log1p(-x)],
    "negative_binomial(dispersion=4)": [lambda x: x],
    "binomial(trials=12)": [lambda x: x],
}


@pytest.mark.parametrize("name", STATISTICS)
def test_moments_and_standard_errors(fit, name):
    shown, samples = fit_family(fit, name)
    fitted = FAMILIES[name].distribution(*table(shown["parameters"], [1])[0])

    # Expectations are sums over evenly spaced quantiles of the normal distribution.
    normals = np.linspace(-6, 6, 1201)
    if isinstance(fitted.dist, stats.rv_discrete):
        points = np.arange(300)
        weights = fitted.pmf(points)
    else:
        points, weights = fitted.ppf(stats.norm.cdf(normals)), stats.norm.pdf(normals)
    values = np.array([statistic(points) for statistic in STATISTICS[name]])
    means = np.average(values, axis=1, weights=weights)
    covariance = np.atleast_2d(np.cov(values, aweights=weights, bias=True))

    moments = np.column_stack([means, np.diag(covariance)]).ravel()
    assert_allclose(table(shown["moments"], [1])[0], moments, rtol=1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(len(samples[1]) * covariance)))
    assert_allclose(table(shown["standard_errors"], [1])[0], errors, rtol=1e-4)
