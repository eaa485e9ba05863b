"""JSON over HTTP, from a C++ client. Each connection waits for one reply before its next request.

The raw events are generated payments with ids: numbers, categories, a nested key and a list. Each
gets its label in a request of its own, in random order within the next 4,096 events.
"""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cell import TARGET_SHAPES, Cell, Failure
from lessons import lesson_of
from report import Target
from servers import Daemon, efdad
from ways import native
from ways.catalogue import as_run
from ways.load import Load, load
from workload import workload_of, write

from sections.latency import timed, warm
from sections.plan import Findings, Plan

Row = dict[str, Any]

CONNECTIONS = 64
TOKEN = secrets.token_hex(16)


def raw_rows(events: int) -> list[Row]:
    """The events and their labels, as they arrive."""
    random = np.random.default_rng(0)
    arrivals: list[tuple[float, Row]] = []
    for number in range(events):
        is_fraud = random.random() < 0.03
        event = {
            "id": f"p{number}",
            "amount": round(random.lognormal(3 + is_fraud), 2),
            "age_days": int(random.exponential(100 if is_fraud else 400)),
            "merchant_id": int(random.zipf(1.3) % 5000),
            "card": {"country": "BR" if random.random() < 0.05 + 0.4 * is_fraud else "DE"},
            "tags": ["web", "new"] if random.random() < 0.2 + 0.3 * is_fraud else ["app"],
        }
        label = {"id": event["id"], "label": "fraud" if is_fraud else "ok"}
        arrivals += [(number, event), (number + 4096 * random.random(), label)]
    return [row for _, row in sorted(arrivals, key=lambda arrival: arrival[0])]


def _bodies(rows: list[Row], block: int = 1) -> Path:
    groups = rows if block == 1 else [rows[i : i + block] for i in range(0, len(rows), block)]
    return write("\n".join(json.dumps(group) for group in groups).encode())


@contextmanager
def _client(cell: Cell, bodies: Path, connections: int) -> Iterator[tuple[Daemon, Load]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = write(TOKEN.encode())
    token.chmod(0o600)

    setup = {"values": bodies, "endpoint": str(port), "token": TOKEN, "connections": connections}
    with (
        efdad(f"--http=127.0.0.1:{port}", f"--http-write-token-file={token}") as daemon,
        load(replace(cell, interface="http", block=1), None, **setup) as client,
    ):
        yield daemon, client


def _rates(plan: Plan) -> Findings:
    rows = raw_rows(32_000 if plan.quick else 128_000)
    for kind in plan.axes.get("kind", ["auto", "lda"]):
        for block, connections in ((1, CONNECTIONS), (1000, 2)):
            cell = Cell(kind=kind)
            with _client(cell, _bodies(rows, block), connections) as (daemon, client):
                model = daemon.client.create(cell.names[0], kind)
                rate = len(rows) / client.run(len(rows) // block)
                if model.summary()["learned"] != len(rows) // 2:
                    raise Failure("not every label was learned")
            yield {
                "kind": kind,
                "rows a request": block,
                "connections": connections,
                "rows/s": rate,
            }
            if block == 1:
                yield Target(f"HTTP requests a second, acknowledged, {kind}", rate, ">=", 20_000)


def _round_trips(plan: Plan) -> Findings:
    for shape in plan.shapes(TARGET_SHAPES[:2]):
        cell = Cell(operation="predict", shape=shape)
        with native.wabbit_daemon(as_run(Cell(interface="vw-daemon", shape=shape))) as peer:
            theirs = timed(warm(peer), plan.effort)

        numbers = workload_of(cell).X[:4096].astype(float).round(6).tolist()
        rows = [{f"x{j}": value for j, value in enumerate(row)} for row in numbers]
        for kind in plan.axes.get("kind", ["auto", "lda"]):
            own = replace(cell, kind=kind)
            backup = lesson_of(own).backup
            with _client(own, _bodies(rows), 1) as (daemon, client):
                daemon.client.restore(backup)
                ours = timed(warm(client), plan.effort)
            figures = {"p50 us": ours.p50, "p99 us": ours.p99, "VW p50 us": theirs.p50}
            yield {"kind": kind, "shape": str(shape), **figures}
            if kind == "lda":
                yield Target(f"HTTP predict p50 / VW's, {shape}", ours.p50 / theirs.p50, "<=", 1.25)


def http(plan: Plan) -> Findings:
    """Raw events and late labels, acknowledged; and the round trip of predict beside VW's."""
    yield from _rates(plan)
    yield from _round_trips(plan)
