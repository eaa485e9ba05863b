"""The default kind beside River and Vowpal Wabbit, on CSV files whose class is in `label`.

Each system scores a row and then learns it. Rates are by processor time: for `efda evaluate` that
of the whole process, reading included, and for a peer that of its loop over rows in memory.
"""

import csv
import itertools
import json
import math
import resource
import subprocess
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

from peers import FOREST, PEERS, Stream, evaluate
from report import Record, Target
from river.datasets import synth
from servers import EFDA, new_path

from sections.plan import Findings, Plan

Figures = dict[str, float]

RATE = "events_per_second"

GENERATORS: dict[str, Callable[[], Iterable[Any]]] = {
    "agrawal": lambda: synth.Agrawal(classification_function=2, perturbation=0.05, seed=1),
    "hyperplane": lambda: synth.Hyperplane(seed=1, mag_change=0.001),
    "rbf-drift": lambda: synth.RandomRBFDrift(1, 1, n_classes=4, change_speed=0.0001),
    "waveform": lambda: synth.Waveform(seed=1),
}


def generated(name: str, rows: int) -> Path:
    path = new_path(".csv")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for number, (row, label) in enumerate(itertools.islice(GENERATORS[name](), rows)):
            if number == 0:
                writer.writerow([*(f"x{key}" for key in row), "label"])
            writer.writerow([*(f"{value:.6g}" for value in row.values()), label])
    return path


def prefix_of(source: Path, rows: int) -> Path:
    path = new_path(".csv")
    with source.open(newline="") as whole, path.open("w", newline="") as file:
        csv.writer(file).writerows(itertools.islice(csv.reader(whole), rows + 1))
    return path


def files_of(plan: Plan) -> Iterator[tuple[str, Path]]:
    """Every system gets the same first rows of each stream."""
    if not plan.streams:
        rows = plan.prefix or (5000 if plan.quick else 20_000)
        return ((name, generated(name, rows)) for name in GENERATORS)

    paths = sorted(plan.streams.glob("*.csv"))
    if not paths:
        raise SystemExit(f"no CSV files in {plan.streams}")
    rows = plan.prefix or (10_000 if plan.quick else 50_000)
    return ((path.stem, prefix_of(path, rows)) for path in paths)


def ours(path: Path, delay: int) -> Figures:
    """The time is the processor's, for the whole process."""

    def seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [str(EFDA), "evaluate", str(path), "--json"]
    command += ["--label-delay", str(delay)] if delay else []
    start = seconds()
    figures: Figures = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    )
    return figures | {RATE: figures["events"] / (seconds() - start)}


def theirs(stream: Stream, delay: int) -> dict[str, Figures]:
    """Where the last label says something of the next, each peer also runs with it as a feature."""
    results = {name: evaluate(make(stream), stream, delay) for name, make in PEERS.items()}
    if delay == 0 and stream.is_in_time_order():
        stream = stream.with_last_label()
        for name, make in PEERS.items():
            results[f"{name} + last label"] = evaluate(make(stream), stream, delay)
    return results


def record(name: str, delay: int, own: Figures, peers: dict[str, Figures]) -> Record:
    """The best peer is chosen for each stream and figure."""
    best = min(peers, key=lambda peer: peers[peer]["log_loss"])
    return {
        "stream": name,
        "delay": delay,
        "loss": own["log_loss"],
        "peer loss": peers[best]["log_loss"],
        "ratio": own["log_loss"] / peers[best]["log_loss"],
        "accuracy": own["accuracy"],
        "peer accuracy": max(figures["accuracy"] for figures in peers.values()),
        "ECE": own["ece"],
        "events/s": own[RATE],
        "x forest": own[RATE] / peers[FOREST][RATE],
        "peer": best,
    }


def summary(records: list[Record]) -> Record:
    """Geometric means of ratios and rates, and plain means of the rest."""
    result: Record = {"stream": "mean", "delay": records[0]["delay"]}
    for key in list(records[0])[2:]:
        values = [value for row in records if isinstance(value := row[key], float) and value > 0]
        mean = geometric_mean if key in ("ratio", "events/s", "x forest") else fmean
        result[key] = mean(values) if values else None
    return result


def accuracy(plan: Plan) -> Findings:
    """auto's log loss and accuracy beside those of the best of seven peers, at each label delay."""
    streams = [(name, path, Stream.read(path)) for name, path in files_of(plan)]
    for delay in plan.label_delays:
        records = []
        for name, path, stream in streams:
            peers = theirs(stream, delay)
            if not math.isnan(peers[FOREST]["log_loss"]):  # Some label came in time.
                records.append(record(name, delay, ours(path, delay), peers))
                yield records[-1]
        if records:
            yield summary(records)


def auto(plan: Plan) -> Findings:
    """auto beside River's adaptive random forest, on generated streams or those of --streams."""
    ratios = []
    for name, path in files_of(plan):
        stream = Stream.read(path)
        runs = sorted((ours(path, 0) for _ in range(plan.effort.runs)), key=itemgetter(RATE))
        own, peer = runs[(len(runs) - 1) // 2], evaluate(PEERS[FOREST](stream), stream, 0)
        ratios.append(own[RATE] / peer[RATE])
        yield {
            "stream": name,
            "rows": len(stream.rows),
            "auto/s": own[RATE],
            "forest/s": peer[RATE],
            "ratio": ratios[-1],
            "log loss": own["log_loss"],
            "forest log loss": peer["log_loss"],
        }

    source = plan.streams.name if plan.streams else "generated streams"
    yield Target(f"auto / River's forest, mean over {source}", geometric_mean(ratios), ">=", 10)
