"""Files whose figures would mislead get the right figure, or a message."""

import json

import numpy as np
import pytest

from support.cli import Cli
from support.data import blobs, csv, event_ids


def rare_class():
    labels = np.zeros(500, int)
    labels[[256, 300, 380, 450]] = 1
    return np.random.default_rng(0).normal(size=(500, 1)) + 8 * labels[:, None], labels


def noise(labels):
    return csv(np.random.default_rng(0).normal(size=(len(labels), 1)), labels)


@pytest.mark.parametrize("options", [[], ["--kind=lda"], ["--kind=lda", "--set=recalibrate=on"]])
def test_the_only_known_class_counts_as_right(options):
    result = Cli()("evaluate", "-", "--json", *options, stdin=csv(*rare_class()))
    assert json.loads(result.out)["accuracy"] >= 0.99
    assert result.err == ""


def test_live_quality_counts_it_too_and_takes_it_back(efda):
    efda("learn", "-", stdin=csv(np.arange(5.0)[:, None], ["ok"] * 5, id=event_ids(5)))
    assert efda.json("quality")["overall"]["accuracy"] == pytest.approx(4 / 5)

    efda("label", "-", stdin="id,label\ne3,fraud\n")
    assert efda.json("quality")["overall"]["accuracy"] == pytest.approx(3 / 5)


SORTED = np.repeat(np.arange(10), 300)


@pytest.mark.parametrize(
    ("labels", "is_sorted"),
    [
        (SORTED, True),
        (np.repeat(["b", "a"], [900, 30]), True),
        (np.repeat(["a", "b", "c"], 10), True),
        (np.r_[SORTED, SORTED], True),
        (np.r_[SORTED[:1000], 7, SORTED[1000:]], True),
        (np.random.default_rng(0).permutation(SORTED), False),
        (np.repeat(np.random.default_rng(0).integers(0, 40, 400), 10), False),
        (np.repeat(["ok", "down", "ok"], 200), False),
        (np.repeat(["ok", "fraud"], [499, 1]), False),
        (np.repeat(["ok"], 100), False),
    ],
    ids=["ten", "two", "few", "twice", "stray", "shuffled", "runs", "burst", "last", "one"],
)
def test_a_file_sorted_by_class_is_noted(labels, is_sorted):
    said = Cli()("evaluate", "-", "--kind=lda", stdin=noise(labels)).err
    assert ("gave the class away" in said) == is_sorted


def test_the_order_does_not_matter_with_a_test_file(folder):
    (folder / "rows.csv").write_text(noise(SORTED))
    files = [folder / "rows.csv", "--test", folder / "rows.csv"]
    assert Cli()("evaluate", *files, "--kind=lda").err == ""


def test_a_scored_file_that_lacks_a_feature_is_noted(efda, folder):
    numbers, labels = blobs(100)
    (folder / "rows.csv").write_text(csv(numbers, labels))
    efda("learn", folder / "rows.csv")

    for command in (["predict", "-"], ["evaluate", folder / "rows.csv", "--test", "-"]):
        (line,) = efda(*command, stdin=csv(numbers[:, :1], labels)).err.splitlines()
        assert 'lacks the model\'s feature "x1"' in line
        assert efda(*command, stdin=csv(numbers, labels)).err == ""
    assert efda("predict", "-", "--ignore-column=x1", stdin=csv(numbers)).err == ""


def test_hundreds_of_absent_keys_take_one_line(efda):
    efda("create", "default", "--kind=efda")
    events = [json.dumps({f"word{i}": 1, "label": "ab"[i % 2]}) + "\n" for i in range(300)]
    efda("learn", "-", stdin="".join(events))

    (line,) = efda("predict", "-", stdin="".join(events[:10])).err.splitlines()
    assert "lacks 290 of the model's 300 features" in line and len(line) < 400


def test_a_column_that_counts_the_rows_is_noted(efda):
    numbers, labels = blobs(100)
    rows = csv(numbers, labels, row_no=np.arange(100) * 3 + 7)

    for command in ("evaluate", "learn"):
        (line,) = efda(command, "-", stdin=rows).err.splitlines()
        assert '"row_no" only counts the rows' in line and "leaves it out" in line
    assert efda("learn", "-", stdin=rows).err == ""

    for kinds in ("lda", "auto,lda"):
        (line,) = efda("evaluate", "-", "--kind", kinds, stdin=rows).err.splitlines()
        assert '"row_no" only counts the rows' in line and "--ignore-column" in line


@pytest.mark.parametrize("column", [np.arange(100) // 2, np.arange(100) + 0.5, np.arange(10)])
def test_ties_fractions_and_few_rows_are_no_row_numbers(column):
    rows = csv(*blobs(len(column)), age=column)
    assert Cli()("evaluate", "-", "--kind=lda", stdin=rows).err == ""
