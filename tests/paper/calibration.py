"""The paper's calibration table, and the accuracy that an estimated Weibull shape costs."""

from functools import partial
from typing import Any

import numpy as np
from trials import (
    Array,
    Source,
    efda_log_odds,
    logistic_log_odds,
    mean_and_error,
    repeat,
    weibull,
)

TRIALS, TRAINING_ROWS, TEST_ROWS = 100, 1000, 2000
MOST_POINTS_LOST = 0.15

SOURCES = {
    "Weibull": weibull(3),
    "Gamma": Source("gamma(shape=2)", (4, 2), 0.5, lambda random, scales: random.gamma(2, scales)),
    "Exponential": Source(
        "exponential", (3, 1), 0.5, lambda random, means: random.exponential(means)
    ),
    "Poisson": Source("poisson", (5, 10), 0.5, lambda random, rates: random.poisson(rates)),
}

# In percent. The paper has no one-pass logistic regression, which is our last column.
COLUMNS = ["efda accuracy", "efda ECE", "lda ECE", "qda ECE", "scikit-learn logistic ECE"]
PUBLISHED = {
    "Weibull": [87.2, 1.71, 4.45, 1.94, 4.09],
    "Gamma": [67.9, 2.52, 3.64, 7.67, 2.65],
    "Exponential": [69.2, 2.43, 5.76, 12.20, 2.49],
    "Poisson": [82.2, 2.07, 3.12, 3.43, 2.23],
}


def accuracy(log_odds: Array, labels: Array) -> float:
    return 100 * float(np.mean((log_odds > 0) == labels))


def calibration_error(log_odds: Array, labels: Array) -> float:
    """Of the probability of class 1, over 10 bins of equal width."""
    probabilities = (1 + np.tanh(log_odds / 2)) / 2
    bins = np.minimum((10 * probabilities).astype(int), 9)
    return 100 * float(np.abs(np.bincount(bins, probabilities - labels)).sum()) / len(labels)


def calibration_trial(source: Source, random: Any) -> list[float]:
    training, test = source.draw(TRAINING_ROWS, random), source.draw(TEST_ROWS, random)
    efda, lda, qda, glm = (
        efda_log_odds(spec, training, test.values)
        for spec in (source.efda(), ["--kind=lda"], ["--kind=qda"], ["--kind=glm"])
    )
    fits = [efda, lda, qda, logistic_log_odds(training, test.values), glm]
    return [accuracy(efda, test.labels), *(calibration_error(fit, test.labels) for fit in fits)]


def check_table() -> bool:
    print(f"Calibration, in percent: the mean of {TRIALS} trials and its standard error")
    all_agree = True
    for seed, (name, source) in enumerate(SOURCES.items()):
        means, errors = mean_and_error(repeat(partial(calibration_trial, source), TRIALS, seed))
        print(f"\n  {name:<27} {'here':>12} {'paper':>7}")

        for i, (column, published) in enumerate(zip(COLUMNS, PUBLISHED[name], strict=True)):
            # Three standard errors of the difference of two such means, and the paper's rounding.
            rounding = 0.05 if i == 0 else 0.005
            agrees = bool(abs(means[i] - published) <= 3 * np.sqrt(2) * errors[i] + rounding)
            all_agree &= agrees
            verdict = "" if agrees else "  DISAGREES"
            print(f"  {column:<27} {means[i]:5.2f} ± {errors[i]:.2f} {published:7.2f}{verdict}")
        print(f"  {'glm ECE':<27} {means[-1]:5.2f} ± {errors[-1]:.2f}")
    return all_agree


def shape_trial(random: Any) -> list[float]:
    source = SOURCES["Weibull"]
    training, test = source.draw(TRAINING_ROWS, random), source.draw(TEST_ROWS, random)
    given, estimated = (
        accuracy(efda_log_odds(spec, training, test.values), test.labels)
        for spec in (source.efda(), ["--kind=efda", "--feature=x=weibull"])
    )
    return [given, estimated, given - estimated]


def check_estimated_shape() -> bool:
    (given, estimated, lost), errors = mean_and_error(repeat(shape_trial, TRIALS, seed=10))
    print(
        f"\nWeibull accuracy: {given:.2f} with the shape given, {estimated:.2f} with it estimated"
    )
    print(f"  lost: {lost:.3f} ± {errors[2]:.3f} points (at most {MOST_POINTS_LOST}; paper 0.7)")
    return bool(lost <= MOST_POINTS_LOST)
