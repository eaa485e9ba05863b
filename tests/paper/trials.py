"""The paper's distributions, and one fit to rows that are drawn from them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from sklearn.linear_model import LogisticRegression

Array: TypeAlias = Any  # NumPy's; the type checker runs without it.

BUILD = Path(__file__).resolve().parents[2] / "build"
EFDA = Path(os.environ.get("EFDA_BIN_DIR", BUILD / "bin")) / "efda"


@dataclass(frozen=True)
class Rows:
    values: Array
    labels: Array

    def csv(self) -> str:
        pairs = zip(self.values.tolist(), self.labels.tolist(), strict=True)
        return "x,label\n" + "".join(f"{value},{label}\n" for value, label in pairs)


@dataclass(frozen=True)
class Source:
    family: str  # As it is declared to efda.
    parameters: tuple[float, float]  # Of class 0, and of class 1.
    prior: float  # Of class 1.
    sample: Callable[[Any, Array], Array]  # From a generator and each row's parameter.

    def draw(self, rows: int, random: Any) -> Rows:
        labels = (random.random(rows) < self.prior).astype(int)
        return Rows(self.sample(random, np.array(self.parameters)[labels]), labels)

    def efda(self) -> list[str]:
        return ["--kind", "efda", "--feature", f"x={self.family}"]


def weibull(shape: int) -> Source:
    return Source(
        f"weibull(shape={shape})",
        (4, 2),
        0.7,
        lambda random, scales: scales * random.weibull(shape, len(scales)),
    )


def weibull_log_odds(shape: int, values: Array) -> Array:
    """The true ones."""
    return np.log(0.7 / 0.3) + shape * np.log(4 / 2) + values**shape * (4.0**-shape - 2.0**-shape)


def efda_log_odds(spec: Sequence[str], training: Rows, values: Array) -> Array:
    """Those of class 1 at each value, from `efda evaluate` with estimate=mle."""
    with tempfile.TemporaryDirectory(prefix="efda-") as folder:
        test, predictions = Path(folder, "test.csv"), Path(folder, "predictions.jsonl")
        test.write_text(Rows(values, np.zeros(len(values), int)).csv())

        command = [str(EFDA), "evaluate", "-", f"--test={test}", f"--predictions={predictions}"]
        command += ["--set=estimate=mle", "--set=outputs=scores", *spec]
        result = subprocess.run(command, input=training.csv(), capture_output=True, text=True)
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        rows = json.loads("[" + ",".join(predictions.read_text().splitlines()) + "]")

    return np.array([row["scores"]["1"] - row["scores"]["0"] for row in rows])


def logistic_log_odds(training: Rows, values: Array) -> Array:
    """From scikit-learn's batch fit, with its default settings."""
    model = LogisticRegression().fit(training.values[:, None], training.labels)
    return model.decision_function(values[:, None])


def repeat(trial: Callable[[Any], Array], count: int, seed: int) -> Array:
    """Stacks the results of trials, each of which has a generator of its own."""
    generators = [np.random.default_rng([seed, number]) for number in range(count)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.array(list(pool.map(trial, generators)))


def mean_and_error(results: Array) -> tuple[Array, Array]:
    return results.mean(axis=0), results.std(axis=0, ddof=1) / np.sqrt(len(results))
