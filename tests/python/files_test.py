"""A file and Python's objects of the same values teach one model, and get the same answers."""

import json
from collections import Counter
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from support.cli import Cli
from support.marks import needs_daemon

START = datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=2)))


@pytest.fixture
def events(messages):
    texts, y = messages(300)
    random = np.random.default_rng(1)

    def event(text, is_billing):
        return {
            "body": text if random.random() < 0.3 else None,
            "at": START + timedelta(hours=int(random.integers(30) * 24 + 3 * is_billing)),
            "amount": round(random.normal(is_billing), 3),
            "price": f"${random.integers(900, 1200) + 50 * is_billing:,}.50",
            "user_id": int(random.integers(20) + 5 * is_billing),
            "merchant": 2**62 + int(random.integers(4)) + is_billing,
            "new": bool(random.random() < 0.3 + 0.3 * is_billing),
            "country": str(random.choice(["Österreich", "UK", "UK" if is_billing else "NO"])),
        }

    return [event(text, int(label == "billing")) for text, label in zip(texts, y, strict=True)], y


def nest(event):
    return event | {
        "card": {"issuer": {"country": event["country"]}, "limit": event["amount"] ** 2},
        "tags": ["new user", "web:2"] if event["new"] else ["app"],
        "items": [{"sku": f"part {event['user_id']}", "count": 2, "shop_id": 7, "gift": False}],
        "place": [event["amount"] ** 3, float(event["user_id"] % 3)],
    }


def write_json_lines(file, rows, y):
    lines = [row | {"label": label} for row, label in zip(rows, y, strict=True)]
    file.write_text("".join(json.dumps(line, default=datetime.isoformat) + "\n" for line in lines))


def assert_same_both_ways(client, file, X, y):
    cli = Cli("--state-dir", client.state_dir)
    of_python = client.create("python", "lda").partial_fit(X, y)
    of_file = client.create("file", "lda")
    cli("learn", file, "--model", "file")
    assert of_python.summary()["features"] == of_file.summary()["features"]

    expected = of_file.predict_proba(X)[:, 0]
    assert_allclose(of_python.predict_proba(X)[:, 0], expected, atol=1e-4)
    for name in ("python", "file"):
        lines = cli("predict", file, "--model", name, "--json").json_lines
        assert_allclose([line["posterior"]["billing"] for line in lines], expected, atol=1e-4)
    return of_python.summary()["features"]


FORMS = {
    "records": list,
    "pandas": pd.DataFrame,
    "arrow": pa.Table.from_pylist,
    "polars": lambda rows: pl.DataFrame(rows).with_columns(
        pl.col("at").dt.convert_time_zone("Etc/GMT-2")
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@needs_daemon
def test_csv(client, folder, events, form):
    rows, y = events
    pd.DataFrame(rows).assign(label=y).to_csv(folder / "rows.csv", index=False)

    features = assert_same_both_ways(client, folder / "rows.csv", form(rows), y)
    assert features.items() >= {("body", "text"), ("at", "time"), ("price", "normal")}
    assert features["user_id"] == features["merchant"] == "categorical"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@needs_daemon
def test_json_lines(client, folder, events, form):
    rows, y = list(map(nest, events[0])), events[1]
    write_json_lines(folder / "rows.jsonl", rows, y)

    features = assert_same_both_ways(client, folder / "rows.jsonl", form(rows), y)
    assert features.items() >= {("card.issuer.country", "categorical"), ("tags", "sparse")}
    assert features["place[1]"] == "normal"


@needs_daemon
def test_keys_that_are_words(client, folder, messages):
    texts, y = messages()
    rows = [{"counts": Counter([*text.split(), f"w{row}"])} for row, text in enumerate(texts)]
    write_json_lines(folder / "rows.jsonl", rows, y)
    assert assert_same_both_ways(client, folder / "rows.jsonl", rows, y) == {"counts": "sparse"}
