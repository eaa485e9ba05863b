"""Compares the default kind with River and Vowpal Wabbit on a folder of CSV files."""

import json
import math
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean

from peers import FOREST, PEERS, Stream, evaluate
from servers import EFDA

Record = dict[str, object]
Figures = dict[str, float]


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
    return figures | {"events_per_second": figures["events"] / (seconds() - start)}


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
        "events/s": own["events_per_second"],
        "x forest": own["events_per_second"] / peers[FOREST]["events_per_second"],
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


def compare(folder: Path, delays: list[int]) -> Iterator[Record]:
    streams = {path: Stream.read(path) for path in sorted(folder.glob("*.csv"))}
    if not streams:
        raise SystemExit(f"no CSV files in {folder}")

    for delay in delays:
        records = []
        for path, stream in streams.items():
            peers = theirs(stream, delay)
            if not math.isnan(peers[FOREST]["log_loss"]):  # Some label came in time.
                records.append(record(stream.name, delay, ours(path, delay), peers))
        yield from records
        if records:
            yield summary(records)
