"""Measures efda beside Vowpal Wabbit, River and scikit-learn, and holds it to its targets."""

import argparse
import inspect
import os
import signal
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import method
from cell import KINDS, OPERATIONS, ROWS, Failure, Shape
from report import Printer, Target
from sections import (
    chargebacks,
    contests,
    cuts,
    embedded,
    growth,
    headline,
    isolation,
    kafka,
    latency,
    logs,
    scale,
    slowdowns,
    streams,
    web,
)
from sections.plan import Findings, Plan
from servers import efdad
from ways.catalogue import INTERFACES

import efda

Section = Callable[[Plan], Findings]

BY_DEFAULT: dict[str, Section] = {
    "headline": headline.headline,
    "throughput": contests.throughput,
    "latency": latency.latency,
    "isolation": isolation.isolation,
    "families": contests.families,
    "labels": contests.labels,
    "files": contests.files,
    "python": contests.python,
    "embedded": embedded.embedded,
    "http": web.http,
    "auto": streams.auto,
    "slowdowns": slowdowns.slowdowns,
    "growth": growth.growth,
    "interfaces": cuts.interfaces,
    "kinds": cuts.kinds,
    "shapes": cuts.shapes,
    "models": cuts.models,
}
ON_REQUEST: dict[str, Section] = {
    "cells": cuts.cells,
    "accuracy": streams.accuracy,
    "logs": logs.logs,
    "clicks": logs.clicks,
    "pending": scale.pending,
    "customers": scale.customers,
    "products": cuts.products,
    "chargebacks": chargebacks.chargebacks,
    "kafka-cost": kafka.cost,
    "kafka-scaling": kafka.scaling,
    "kafka-upkeep": kafka.upkeep,
}
SECTIONS = BY_DEFAULT | ON_REQUEST
AXES = ("kind", "operation", "interface", "shape", "models", "block", "taught")


def glossary() -> str:
    def first_lines(sections: dict[str, Section]) -> dict[str, str]:
        return {name: str(inspect.getdoc(run)).split("\n")[0] for name, run in sections.items()}

    lists = {
        "sections": first_lines(BY_DEFAULT),
        "sections on request": first_lines(ON_REQUEST),
        "operations": OPERATIONS,
        "interfaces": {name: interface.about for name, interface in INTERFACES.items()},
    }
    paragraphs = [
        "\n".join([f"{title}:", *(f"  {name:15}{text}" for name, text in entries.items())])
        for title, entries in lists.items()
    ]
    methods = (
        str(module.__doc__).strip()
        for module in (
            method,
            headline,
            latency,
            isolation,
            embedded,
            web,
            growth,
            scale,
            streams,
            logs,
        )
    )
    return "\n\n".join([*paragraphs, *methods])


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def block(text: str) -> int:
    if count(text) > ROWS:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=glossary(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--only", action="extend", nargs="+", choices=SECTIONS, metavar="SECTION")
    add("--quick", action="store_true", help="one short run of each, and smaller sizes")
    add("--seconds", type=float, help="of a run [1, or 0.5 with --quick]")
    add("--runs", type=count, help="of which the median counts [3, or 1 with --quick]")
    add("--json", action="store_true", help="one object a line")

    add = parser.add_argument_group(
        "cells", "Each takes several values. Without --only, they choose the section `cells`."
    ).add_argument
    for name, choices in (("kind", KINDS), ("operation", OPERATIONS), ("interface", INTERFACES)):
        add(f"--{name}", action="extend", nargs="+", choices=choices, metavar=name.upper())
    add("--shape", action="extend", nargs="+", type=Shape.parse, help="FEATURESxCLASSES")
    add("--models", action="extend", nargs="+", type=count)
    add("--block", action="extend", nargs="+", type=block, help="events a message [1024]")
    add("--taught", action="extend", nargs="+", type=int, help=f"events beforehand [{ROWS}]")
    add("--events", type=count, help="of a run, in place of --seconds")

    add = parser.add_argument_group(
        "the sections headline, embedded, auto, accuracy and logs"
    ).add_argument
    add("--streams", metavar="FOLDER", help="CSV files, in place of generated streams")
    add("--prefix", type=count, metavar="ROWS", help="of each file [50000, or 10000 with --quick]")
    add("--label-delay", action="extend", nargs="+", type=int, help="not for auto [0 100 1000]")
    return parser.parse_args()


def plan_of(arguments: argparse.Namespace) -> Plan:
    seconds, runs = (0.5, 1) if arguments.quick else (1, 3)
    caller_dir = os.environ.get("EFDA_CALLER_DIR", "")
    return Plan(
        effort=method.Effort(arguments.seconds or seconds, arguments.runs or runs),
        quick=arguments.quick,
        axes={axis: values for axis in AXES if (values := getattr(arguments, axis))},
        events=arguments.events,
        streams=Path(caller_dir, arguments.streams) if arguments.streams else None,
        prefix=arguments.prefix,
        label_delays=arguments.label_delay or [0, 100, 1000],
    )


def run_section(name: str, plan: Plan, printer: Printer, targets: list[Target]) -> None:
    start = time.perf_counter()
    try:
        for finding in SECTIONS[name](plan):
            if isinstance(finding, Target):
                targets.append(finding)
            else:
                printer.print(name, finding)
    except (Failure, efda.Error) as failure:
        printer.print(name, {"failure": str(failure)})
    print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


def main() -> int:
    arguments = parse_arguments()
    plan, printer = plan_of(arguments), Printer(arguments.json)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with efdad() as daemon:
        peers = {name: version(name) for name in ("vowpalwabbit", "river", "scikit-learn")}
        cores = len(os.sched_getaffinity(0))
        printer.print(
            "setting", {"cores": cores, "kernels": daemon.client.status()["kernels"], **peers}
        )

    targets: list[Target] = []
    try:
        for name in arguments.only or (["cells"] if plan.axes else BY_DEFAULT):
            run_section(name, plan, printer, targets)
    except KeyboardInterrupt:
        return 130
    finally:
        for target in targets:
            printer.print("targets", target.record())
    return 1 if printer.has_failures else 0


if __name__ == "__main__":
    sys.exit(main())
