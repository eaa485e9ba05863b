"""The Weibull example: EFDA follows the true log-odds, and a straight line cannot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from trials import efda_log_odds, logistic_log_odds, weibull, weibull_log_odds

SHAPE, ROWS = 5, 10_000
BLUE, ORANGE = "#0072b2", "#d55e00"


def plot(path: Path) -> None:
    source = weibull(SHAPE)
    training = source.draw(ROWS, np.random.default_rng(0))
    grid = np.linspace(0.01, 4, 200)
    truth = weibull_log_odds(SHAPE, grid)
    ours, line = efda_log_odds(source.efda(), training, grid), logistic_log_odds(training, grid)

    figure = Figure(figsize=(7, 5.5), dpi=150, constrained_layout=True)
    curves, counts = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": [4, 1]})
    curves.axhline(0, color="0.85", linewidth=0.8)
    curves.plot(grid, truth, color="0.75", linewidth=6, label="True log-odds")
    curves.plot(grid, ours, color=BLUE, linewidth=1.8, label="EFDA")
    curves.plot(grid, line, "--", color=ORANGE, linewidth=1.8, label="Logistic regression")
    curves.set_title(f"Two Weibull classes of shape {SHAPE}, {ROWS:,} rows")
    curves.set_ylabel("Log-odds of class 1")

    for k, style in enumerate([{"color": "0.75"}, {"color": "0.2", "histtype": "step"}]):
        label = f"Class {k}, scale {source.parameters[k]}"
        counts.hist(training.values[training.labels == k], 60, (0, 4), label=label, **style)
    counts.set(xlabel="x", ylabel="Rows", xlim=(0, 4))

    for axes, corner in ((curves, "lower left"), (counts, "upper right")):
        axes.legend(loc=corner, frameon=False)
        axes.spines[["top", "right"]].set_visible(False)

    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    print(f"\nThe Weibull example is plotted in {path}")
    for name, fit in (("efda", ours), ("logistic regression", line)):
        print(f"  largest error in log-odds, {name}: {np.abs(fit - truth).max():.2f}")
