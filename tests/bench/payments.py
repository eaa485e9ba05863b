"""Generated payments, of which few are fraud, and the days on which their labels come."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DAY = 86_400
START = 1_700_000_000


@dataclass
class Payments:
    """Each array has a row for each day."""

    numbers: NDArray[Any]
    is_fraud: NDArray[Any]
    ids: NDArray[Any]
    times: NDArray[Any]
    chargeback_day: NDArray[Any]  # After 1 to 30 days.


def payments(
    days: int, daily: int, rate: float, seed: int = 0, new_pattern_from: int | None = None
) -> Payments:
    """Fraud stands out in two of four numbers. Of a new pattern, half does in the others."""
    random = np.random.default_rng(seed)
    day = np.arange(days)[:, None]
    is_fraud = random.random((days, daily)) < rate
    is_new = (day >= (new_pattern_from or days)) & (random.random((days, daily)) < 0.5)

    numbers = random.normal(size=(days, daily, 4))
    numbers[is_fraud & ~is_new, :2] += 1.5
    numbers[is_fraud & is_new, 2:] += 2
    return Payments(
        numbers,
        is_fraud,
        np.char.add("p", np.arange(days * daily).astype(str)).reshape(days, daily),
        START + DAY * (day + np.arange(daily) / daily),
        day + random.integers(1, 31, (days, daily)),
    )


def replay(model: Any, stream: Payments, reporting: str) -> NDArray[np.float64]:
    """Serves each day, and then sends its file of labels. Returns each payment's P(fraud).

    `reporting` is "at once", "held" for all on day 30, "chargebacks", or "both" for those with "ok"
    on day 30.
    """
    labels = np.where(stream.is_fraud, "fraud", "ok")
    day = np.broadcast_to(np.arange(len(labels))[:, None], labels.shape)
    of_ok = {"at once": day, "chargebacks": day - len(labels)}.get(reporting, day + 30)
    of_fraud = {"at once": day, "held": day + 30}.get(reporting, stream.chargeback_day)
    due = np.where(stream.is_fraud, of_fraud, of_ok)

    served = np.zeros(labels.shape)
    for today in range(len(labels)):
        scores = model.serve(stream.numbers[today], stream.ids[today], times=stream.times[today])
        if "fraud" in scores.classes:
            served[today] = scores.probabilities[:, list(scores.classes).index("fraud")]
        if (due == today).any():
            model.label(stream.ids[due == today], labels[due == today])
    return served


def log_loss(served: NDArray[np.float64], is_fraud: NDArray[np.bool_]) -> float:
    return float(-np.log(np.clip(np.where(is_fraud, served, 1 - served), 1e-15, 1)).mean())
