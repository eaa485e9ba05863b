"""Raw events: `efda evaluate FILE` with no option, beside Vowpal Wabbit's command.

VW gets the same rows already cut into tokens: words, a time's hour, weekday, month and day, and
standardised numbers with their deciles. It has logistic loss and its default learning rate. Rates
are by the clock, for the whole process. VW's command starts Python, so `x net` leaves out the time
that each takes on a file of a few rows.
"""

import csv
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from report import Target
from servers import EFDA, WABBIT, new_path
from ways.files import time_of

from sections.plan import Findings, Plan

CLICK_IDS = 5_000_000
CLICK_EVENTS = 20_000_000
CLICK_BITS = 26  # VW keeps 16 bytes a weight, so that is 1 GiB.
CLICK_PARTS = 10


def _tokens_of(values: list[str]) -> list[str]:
    try:
        numbers = np.array([float(value or "nan") for value in values])
    except ValueError:
        pass
    else:
        standard = (numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1)
        deciles = np.searchsorted(np.nanquantile(numbers, np.arange(1, 10) / 10), numbers)
        pairs = zip(standard, deciles, strict=True)
        return ["" if np.isnan(z) else f"z:{z:.4f} d{decile}" for z, decile in pairs]

    try:
        return [f"{datetime.fromisoformat(value):h%H w%w m%m %F}" for value in values]
    except ValueError:
        pass

    if median(value.count(" ") for value in values) < 3:
        return [re.sub(r"[\s:|]", "_", value) for value in values]
    return [" ".join(re.findall(r"\w+|[!?$£]", value.lower())) for value in values]


def _prepare(path: Path) -> tuple[Path, list[str], int]:
    """VW's file, its options, and the number of rows."""
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    labels = columns.pop("label")
    numbers = {name: k for k, name in enumerate(dict.fromkeys(labels), 1)}
    is_binary = len(numbers) == 2

    lines = (
        f"{2 * numbers[label] - 3 if is_binary else numbers[label]} "
        + " ".join(f"|c{j} {text}" for j, text in enumerate(cells))
        for label, *cells in zip(labels, *map(_tokens_of, columns.values()), strict=True)
    )
    prepared = new_path(".vw")
    prepared.write_text("\n".join(lines) + "\n")

    classes = ["--link=logistic"] if is_binary else [f"--oaa={len(numbers)}", "--probabilities"]
    return prepared, ["--loss_function=logistic", "-b", "22", *classes], len(rows)


def _whole_and_net(command: Callable[[Path], list[str]], path: Path, runs: int) -> list[float]:
    start = new_path(path.suffix)
    with path.open() as file:
        start.write_text("".join(file.readline() for _ in range(3)))

    def seconds(rows: Path) -> float:
        return median(time_of(command(rows)) for _ in range(runs))

    whole = seconds(path)
    return [whole, max(whole - seconds(start), 1e-3)]


def _evaluate(path: Path, *options: str) -> list[str]:
    return [EFDA, "evaluate", str(path), "--json", *options]


def _log_loss(path: Path, delay: int) -> float:
    command = _evaluate(path, *(["--label-delay", str(delay)] if delay else []))
    result = subprocess.run(command, capture_output=True, check=True)
    return float(json.loads(result.stdout)["log_loss"])


def logs(plan: Plan) -> Findings:
    """auto on the raw CSV files of --streams, beside Vowpal Wabbit's command."""
    paths = sorted(plan.streams.glob("*.csv")) if plan.streams else []
    if not paths:
        raise SystemExit("the section logs needs --streams, a folder of CSV files")

    ratios = []
    for path in paths:
        prepared, options, rows = _prepare(path)

        def wabbit(file: Path, options: list[str] = options) -> list[str]:
            return [*WABBIT, *options, "-d", str(file)]

        ours, our_net = _whole_and_net(_evaluate, path, plan.effort.runs)
        theirs, their_net = _whole_and_net(wabbit, prepared, plan.effort.runs)
        ratios.append(theirs / ours)
        yield {
            "stream": path.stem,
            "ours/s": rows / ours,
            "VW/s": rows / theirs,
            "ratio": ratios[-1],
            "x net": their_net / our_net,
        } | {f"loss, {delay} late": _log_loss(path, delay) for delay in plan.label_delays}
    yield Target(
        "auto on raw files / VW's command, geometric mean", geometric_mean(ratios), ">=", 2
    )


def _clicks(events: int, ids: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Users and ads come and go: each is drawn from a window that moves through its ids."""
    random = np.random.default_rng(1)
    counts = (ids * 49 // 50, ids // 50 - 1000, 1000)
    effects = [random.normal(0, 0.7, count) for count in counts]
    block = 200_000
    for first in range(0, events, block):
        progress = (first + np.arange(block)) / events
        ages = [random.random(block) ** 3 for _ in counts]
        columns = [
            ((0.95 * progress + 0.05 * (1 - age)) * (count - 1)).astype(int)
            for age, count in zip(ages[:2], counts, strict=False)
        ]
        columns.append((ages[2] * counts[2]).astype(int))
        logits = sum(effect[column] for effect, column in zip(effects, columns, strict=True)) - 2
        yield *columns, random.logistic(size=block) < logits


def _follow(command: list[str], source: Path) -> tuple[bytes, list[float], list[float]]:
    """Its output; and after each tenth of its input, the seconds so far and its peak megabytes."""
    seconds, megabytes = [], []
    start, part = time.perf_counter(), source.stat().st_size // CLICK_PARTS
    pipes = subprocess.PIPE
    with source.open("rb") as file, subprocess.Popen(command, stdin=pipes, stdout=pipes) as process:
        assert process.stdin and process.stdout
        for number in range(1, CLICK_PARTS + 1):
            process.stdin.write(file.read(part if number < CLICK_PARTS else -1))
            seconds.append(time.perf_counter() - start)
            status = Path(f"/proc/{process.pid}/status").read_text()
            megabytes.append(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)
        process.stdin.close()
        return process.stdout.read(), seconds, megabytes


def clicks(plan: Plan) -> Findings:
    """auto on a generated click log of 20M events and 5M ids, beside Vowpal Wabbit with 1 GiB."""
    events = plan.events or CLICK_EVENTS // (10 if plan.quick else 1)
    ours, theirs, predictions = new_path(".csv"), new_path(".vw"), new_path()
    labels = []
    with ours.open("w") as table, theirs.open("w") as prepared:
        table.write("user,ad,site,label\n")
        for block in _clicks(events, CLICK_IDS * events // CLICK_EVENTS):
            rows = list(zip(*(column.tolist() for column in block), strict=True))
            table.writelines(f"u{u},a{a},s{s},{y:d}\n" for u, a, s, y in rows)
            prepared.writelines(f"{2 * y - 1} | u{u} a{a} s{s}\n" for u, a, s, y in rows)
            labels.append(block[-1])

    output, seconds, megabytes = _follow(_evaluate(Path("-")), ours)
    for part, interval in enumerate(np.diff(seconds, prepend=0)):
        rate = events / CLICK_PARTS / float(interval)
        yield {"tenth": part + 1, "ours/s": rate, "peak MB": megabytes[part]}

    loss, losses = json.loads(output)["log_loss"], {}
    for setting in ("-l0.5", "-l0.1", "-l2"):
        options = ["--loss_function=logistic", "--link=logistic", "-b", str(CLICK_BITS), setting]
        lasted = time_of([*WABBIT, *options, "-d", str(theirs), "-p", str(predictions)])
        chances = np.fromfile(predictions, sep=os.linesep)
        truths = np.where(np.concatenate(labels), chances, 1 - chances)
        losses[setting] = float(-np.log(truths.clip(1e-15)).mean())
        yield {"VW": setting, "VW/s": events / lasted, "log loss": loss, "VW's": losses[setting]}

    yield Target("click log: peak memory, MiB", megabytes[-1] / 1.048576, "<=", 1024)
    yield Target("click log: log loss / VW's best", loss / min(losses.values()), "<=", 1)
