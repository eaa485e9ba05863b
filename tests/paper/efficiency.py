"""The variance of the estimated log-odds, beside the Cramér-Rao bound."""

from functools import partial
from typing import Any

import numpy as np
from trials import Array, efda_log_odds, logistic_log_odds, repeat, weibull, weibull_log_odds

SHAPE, TRIALS = 3, 400
SOURCE = weibull(SHAPE)
POINTS = np.linspace(0.5, 5, 10)


def bound(rows: int) -> Array:
    """At each point: the sum over classes of (T - A')^2 / (n A''), and the prior's part.

    T = x^shape is exponential, so A' = scale^shape and A'' is its square.
    """
    shares = np.array([1 - SOURCE.prior, SOURCE.prior])
    means = np.array(SOURCE.parameters) ** SHAPE
    of_classes = (POINTS[:, None] ** SHAPE / means - 1) ** 2 / shares
    return (of_classes.sum(axis=1) + 1 / shares.prod()) / rows


def trial(rows: int, random: Any) -> list[Array]:
    training = SOURCE.draw(rows, random)
    return [efda_log_odds(SOURCE.efda(), training, POINTS), logistic_log_odds(training, POINTS)]


def check_bound() -> bool:
    print(f"\nWeibull log-odds at x = 0.5, 1, ... 5: means over the points, from {TRIALS} trials")
    print("    rows     bound  efda variance  ratio  efda MSE  logistic MSE")
    ratio_error = np.sqrt(2 / (TRIALS - 1))  # That of a normal sample's variance.

    ratios = []
    for rows in (100, 1000, 10_000):
        errors = repeat(partial(trial, rows), TRIALS, seed=rows) - weibull_log_odds(SHAPE, POINTS)
        variance, least = errors[:, 0].var(axis=0, ddof=1).mean(), bound(rows).mean()
        ours, logistic = np.mean(errors**2, axis=(0, 2))
        ratios.append(variance / least)
        print(
            f"{rows:8} {least:9.5f} {variance:14.5f} {ratios[-1]:6.2f} {ours:9.5f} {logistic:13.2f}"
        )

    print(f"  each ratio has a standard error of about {ratio_error:.2f}")
    return all(abs(ratio - 1) <= 3 * ratio_error for ratio in ratios[1:])
