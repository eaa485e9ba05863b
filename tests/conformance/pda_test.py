"""pda with its default settings, on the data that it is for."""

import numpy as np
import pytest

from support.cli import Cli
from support.data import csv


def signals(rows, random):
    """Three smooth bumps, sampled at 100 points, under smooth and white noise."""
    time = np.linspace(0, 1, 100)
    labels = np.arange(rows) % 3
    bumps = np.exp(-(((time - np.c_[0.4 + 0.1 * labels]) / 0.12) ** 2))
    waves = np.sin(np.pi * np.c_[1:4] * time)
    noise = 0.3 * random.normal(size=(rows, 3)) @ waves + random.normal(size=(rows, 100))
    return (bumps + noise).round(3), labels


@pytest.mark.parametrize("rows", [45, 150])
def test_it_beats_lda_on_smooth_noisy_signals_with_few_rows(folder, rows):
    scores = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        training = csv(*signals(rows, random))
        (folder / "test.csv").write_text(csv(*signals(600, random)))
        options = ["--kind", "lda,pda", "--test", folder / "test.csv"]
        results = Cli().json("evaluate", "-", *options, stdin=training)["results"]
        scores.append([[1 - result["accuracy"], result["log_loss"]] for result in results])

    lda, pda = np.mean(scores, axis=0)
    assert np.all(pda < 0.9 * lda), f"error and log loss: lda {lda}, pda {pda}"
