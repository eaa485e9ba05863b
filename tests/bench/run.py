"""Measures efda beside Vowpal Wabbit, and prints the ratios. docs/speed.md has the method."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import kafka
import streams
from servers import BUILD, EFDA, LOAD, Daemon, Result, Shape, efdad, load, scratch, wabbit

# The targets for blocks of 1,024 and for one event a message, as multiples of the peer's rate.
TARGETS = {
    Shape(8, 2): (50, 4),
    Shape(32, 10): (90, 12),
    Shape(256, 100): (40, 25),
    Shape(768, 1000): (300, 200),
}
USUAL = Shape(32, 10)
KINDS = ["auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm"]

Record = dict[str, object]


@dataclass
class Bench:
    shapes: list[Shape]
    seconds: float
    repeats: int
    quick: bool

    def median(self, measure: Callable[[], Result], key: str = "events_per_second") -> Result:
        runs = sorted((measure() for _ in range(self.repeats)), key=lambda run: run[key])
        return runs[len(runs) // 2]

    def ours(self, task: str, shape: Shape, **options: object) -> Result:
        with efdad() as daemon:
            control = daemon.status["control"]
            result = load(task, shape, endpoint=control, seconds=self.seconds, **options)
            return result | {"megabytes": daemon.peak_megabytes()}

    def theirs(self, task: str, shape: Shape) -> Result:
        with wabbit(shape) as port:
            return load(task, shape, endpoint=port, seconds=self.seconds)

    def rate(self, task: str, shape: Shape, **options: object) -> Result:
        return self.median(lambda: self.ours(task, shape, **options))

    def throughput_of(self, shape: Shape) -> Iterator[Record]:
        peer = self.median(lambda: self.theirs("wabbit", shape))
        common = max(peer["log_loss"], key=int, default=None)

        for block, target in zip((1024, 1), TARGETS.get(shape, (None, None)), strict=True):
            feed = self.rate("feed", shape, block=block)
            stored = self.rate("acknowledged", shape, block=block)
            yield {
                "shape": str(shape),
                "block": block,
                "efda/s": feed["events_per_second"],
                "VW/s": peer["events_per_second"],
                "ratio": feed["events_per_second"] / peer["events_per_second"],
                "target": target,
                "from empty/s": feed["cold_events_per_second"],
                "acked/feed": stored["events_per_second"] / feed["events_per_second"],
                "MB": max(feed["megabytes"], stored["megabytes"]),
                "efda loss": feed["log_loss"].get(common),
                "VW loss": peer["log_loss"].get(common),
                "over events": common,
            }

    def throughput(self) -> Iterator[Record]:
        for shape in self.shapes:
            yield from self.throughput_of(shape)

    def latency(self) -> Iterator[Record]:
        for shape in self.shapes:
            ours = self.ours("round-trip", shape)
            yield {
                "shape": str(shape),
                "efda p50 us": ours["p50_us"],
                "efda p99 us": ours["p99_us"],
                "VW p50 us": self.theirs("wabbit-round-trip", shape)["p50_us"],
                "echo p50 us": load("echo", shape, seconds=self.seconds)["p50_us"],
                "flooded control p99 us": self.ours("feed", shape, probe=1)["control"]["p99_us"],
            }

    def kinds(self) -> Iterator[Record]:
        results = {kind: self.rate("feed", USUAL, kind=kind) for kind in KINDS}
        for kind, result in results.items():
            yield {
                "kind": kind,
                "shape": str(USUAL),
                "events/s": result["events_per_second"],
                "of lda": result["events_per_second"] / results["lda"]["events_per_second"],
                "loss": result["log_loss"].get("65536"),
                "MB": result["megabytes"],
            }

    def labels(self) -> Iterator[Record]:
        """Each event has an id, and gets its label 100,000 events later. The memory overflows."""
        peer = self.median(lambda: self.theirs("wabbit", USUAL))["events_per_second"]
        events = 1_500_000 if self.quick else 4_000_000
        for task in ("late-feed", "late-acknowledged"):
            result = self.rate(task, USUAL, events=events)
            yield {
                "way": task,
                "events/s": result["events_per_second"],
                "VW/s": peer,
                "ratio": result["events_per_second"] / peer,
                "target": 7,
                "MB": result["megabytes"],
            }

    def pending(self) -> Iterator[Record]:
        """What a million events without labels add to the peak memory, and the time to restart."""
        with efdad() as daemon:
            idle = daemon.peak_megabytes()
            result = load("pending", USUAL, endpoint=daemon.status["control"], events=1_000_000)
            added = daemon.peak_megabytes() - idle
            yield {
                "raw MB": result["raw_megabytes"],
                "added MB": added,
                "ratio": added / result["raw_megabytes"],
                "target": 2,
                "restart s": time_restart(daemon),
            }

    def files(self) -> Iterator[Record]:
        """Whole processes, on the same rows as text. Predictions are written as text too."""
        rows = 100_000 if self.quick else 400_000
        with scratch() as folder, efdad() as daemon:
            csv, text, model = (f"{folder}/{name}" for name in ("rows.csv", "rows.vw", "model"))
            for task, path in (("csv", csv), ("wabbit-text", text)):
                with Path(path).open("w") as file:
                    command = [str(LOAD), task, *USUAL.options(), f"--events={rows}"]
                    subprocess.run(command, stdout=file, check=True)

            subprocess.run(
                daemon.command("create", "default", "--kind", "lda"),
                capture_output=True,
                check=True,
            )
            train = [*USUAL.wabbit(), "-d", text, "-f", model]
            test = [*USUAL.wabbit()[:4], "-t", "-i", model, "-d", text, "-p", "/dev/stdout"]
            for name, ours, theirs in (
                ("evaluate", [str(EFDA), "evaluate", csv, "--kind", "lda"], train),
                ("learn", daemon.command("learn", csv), train),
                ("predict", daemon.command("predict", csv, "--json"), [*test, "--probabilities"]),
            ):
                our_rate, their_rate = (rows / self.time_of(command) for command in (ours, theirs))
                yield {
                    "command": name,
                    "efda rows/s": our_rate,
                    "VW rows/s": their_rate,
                    "ratio": our_rate / their_rate,
                    "target": 3,
                }

    def time_of(self, command: list[str]) -> float:
        def run() -> Result:
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            return {"seconds": time.perf_counter() - start}

        return float(self.median(run, "seconds")["seconds"])

    def python(self) -> Iterator[Record]:
        """In the environment that has the package. These variables would slow scikit-learn."""
        unset = ["env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
        script = [BUILD / "venv/bin/python", Path(__file__).with_name("python_client.py")]
        for shape in self.shapes:
            numbers = (shape.features, shape.classes, self.seconds, self.repeats)
            yield from json.loads(subprocess.check_output([*unset, *script, *map(str, numbers)]))

    def growth(self) -> Iterator[Record]:
        """Memory and stored size after many events, and the time to answer again after SIGKILL."""
        for events in (1_000_000, 10_000_000 if self.quick else 100_000_000):
            with efdad() as daemon:
                load("acknowledged", USUAL, endpoint=daemon.status["control"], events=events)
                megabytes = daemon.peak_megabytes()
                stored = sum(file.stat().st_size for file in Path(daemon.state_dir).iterdir())
                seconds = time_restart(daemon)
            yield {
                "events": events,
                "MB": megabytes,
                "stored MB": stored / 1e6,
                "restart s": seconds,
            }


def time_restart(daemon: Daemon) -> float:
    daemon.kill()
    start = time.perf_counter()
    Daemon(daemon.state_dir).kill()
    return time.perf_counter() - start


def cell(value: object) -> str:
    if not isinstance(value, float):
        return "-" if value is None else str(value)
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


def print_table(title: str, records: list[Record]) -> None:
    rows = [list(records[0]), *([cell(value) for value in record.values()] for record in records)]
    widths = [max(len(text) for text in column) for column in zip(*rows, strict=True)]
    print(f"\n{title}")
    for row in rows:
        print(
            "  ".join(text.rjust(width) for text, width in zip(row, widths, strict=True)),
            flush=True,
        )


def compare_on_streams(folder: Path, delays: list[int], *, as_json: bool) -> None:
    print(f"River {version('river')}; Vowpal Wabbit {version('vowpalwabbit')}", file=sys.stderr)
    records = list(streams.compare(folder, delays))
    if as_json:
        print(json.dumps({"streams": records}))
    elif records:
        print_table("streams", records)


def main() -> None:
    sections = ["throughput", "latency", "kinds", "labels", "pending", "files", "python", "growth"]
    sections += kafka.SECTIONS
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", action="append", choices=sections)
    parser.add_argument("--shape", action="append", metavar="FEATURESxCLASSES")
    parser.add_argument("--quick", action="store_true", help="one short run of each")
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--streams",
        metavar="FOLDER",
        help="in place of the rest: compare auto with River and VW on these CSV files",
    )
    parser.add_argument(
        "--label-delay",
        action="append",
        type=int,
        metavar="EVENTS",
        help="for --streams [0, 100 and 1000]",
    )
    arguments = parser.parse_args()
    if arguments.streams:
        folder = Path(os.environ.get("EFDA_CALLER_DIR", ""), arguments.streams)
        compare_on_streams(folder, arguments.label_delay or [0, 100, 1000], as_json=arguments.json)
        return

    shapes = [Shape(*map(int, text.split("x"))) for text in arguments.shape or []]
    seconds, repeats = (1, 1) if arguments.quick else (2, 3)
    bench = Bench(shapes or list(TARGETS), seconds, repeats, arguments.quick)
    with efdad() as daemon:
        kernels = daemon.status["kernels"]
    print(f"efda with {kernels} kernels; Vowpal Wabbit {version('vowpalwabbit')}", file=sys.stderr)

    results = {}
    for section in arguments.only or sections:
        on_kafka = kafka.SECTIONS.get(section)
        results[section] = list(on_kafka(bench.quick) if on_kafka else getattr(bench, section)())
        if not arguments.json:
            print_table(section, results[section])
    if arguments.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
