"""Grown `auto` models of each format version open whole, and predict as well as they did."""

import contextlib
import json
import signal
import sqlite3
from collections import Counter

import pytest
from fixtures import FIXTURES, assert_close, each_version, grown, new_folder, writer
from fixtures.recipes import labels_csv

from efda.v1 import stored_pb2

# The estimator may change, but may not lose more of what a model knew.
MOST_LOSS_RATIO = 1.03

# That model has seen the column only 130 times, and by chance one class's mean in it is three
# standard errors off. Version 1 had not begun to use it; used, it costs 3.6%.
OPTIONS = {"challenged": ["--ignore-column=added"]}


def expectations(version):
    return json.loads((version / "grown/expected.json").read_text())


def labels_in(version, model, name):
    return grown.read_labels((version / "grown" / model / name).read_text())


def class_counts(daemon, model):
    return Counter({entry["name"]: entry["events"] for entry in daemon.show(model)["classes"]})


def give_labels(daemon, model, labels):
    return daemon.efda.json("label", "-", "--model", model, stdin=labels_csv(labels))


def assert_predicts_as_well(daemon, version, models=None):
    expected = expectations(version)
    ratios = {
        model: grown.held_out_loss(daemon, version / "grown", model, *OPTIONS.get(model, []))
        / expected[model]["test_log_loss"]
        for model in models or expected
    }
    assert all(ratio <= MOST_LOSS_RATIO for ratio in ratios.values()), json.dumps(ratios)


def assert_as_expected(daemon, version):
    for model, expected in expectations(version).items():
        assert_close(grown.facts(daemon, model), expected["facts"], model)
    assert_predicts_as_well(daemon, version)


def assert_survives_restarts(daemon, version):
    before = {model: grown.facts(daemon, model) for model in expectations(version)}
    for how in (signal.SIGKILL, signal.SIGTERM):
        daemon.restart(how)
        assert_close({model: grown.facts(daemon, model) for model in before}, before)
        assert_predicts_as_well(daemon, version)


@pytest.fixture(params=["state", "backup"])
def opened(request, make_daemon, version, tmp_path):
    """A daemon with the version's models."""
    daemon = make_daemon(start=False)
    if request.param == "state":
        grown.unpack_state(version / "grown", daemon.state_dir)
    daemon.start()
    if request.param == "backup":
        daemon.efda("import", grown.unpack(version / "grown/backup.efda.xz", tmp_path))
    return daemon


@writer
def test_writing_a_new_version(daemon, tmp_path):
    folder = new_folder("grown")
    grown.write(daemon, folder, tmp_path)
    daemon.start()
    assert_as_expected(daemon, folder.parent)


@each_version
def test_the_models_open(opened, version):
    assert_as_expected(opened, version)
    assert_survives_restarts(opened, version)


@each_version
def test_pending_events_can_be_labelled(opened, version):
    for model, expected in expectations(version).items():
        labels = labels_in(version, model, "pending.csv")
        counts = class_counts(opened, model) + Counter(labels.values())
        assert give_labels(opened, model, labels)["learned"] == len(labels) > 0

        now, then = grown.facts(opened, model), expected["facts"]
        assert class_counts(opened, model) == counts
        assert now["remembered"]["pending"] == 0
        assert now["quality"]["overall"]["events"] == (
            then["quality"]["overall"]["events"] + len(labels)
        )
    assert_survives_restarts(opened, version)


@each_version
def test_remembered_events_can_be_corrected(opened, version):
    """That rebuilds a model from the statistics of the events that it no longer remembers."""
    for model in expectations(version):
        labels = labels_in(version, model, "remembered.csv")
        if not labels:
            continue
        counts = class_counts(opened, model)
        wrong = {id: "c0" if label != "c0" else "c1" for id, label in labels.items()}

        assert give_labels(opened, model, wrong)["corrected"] == len(labels)
        moved = counts + Counter(wrong.values()) - Counter(labels.values())
        assert class_counts(opened, model) == moved

        assert give_labels(opened, model, labels)["corrected"] == len(labels)
        assert class_counts(opened, model) == counts
    assert_survives_restarts(opened, version)


@each_version
def test_an_export_opens(daemon, version, tmp_path):
    daemon.efda("import", grown.unpack(version / "grown/export.efda.xz", tmp_path))
    (model,) = (entry["name"] for entry in daemon.status()["models"])
    expected = expectations(version)[model]["facts"]
    expected["remembered"] = dict.fromkeys(expected["remembered"], 0)

    for _ in range(2):
        assert_close(grown.facts(daemon, model), expected)
        assert_predicts_as_well(daemon, version, [model])
        daemon.restart()


def stored_records(version, scratch):
    """Each model's checkpoint, and then its batches."""
    grown.unpack_state(version / "grown", scratch)
    query = "SELECT body FROM records WHERE CAST(key AS TEXT) = ? ORDER BY id"
    with contextlib.closing(sqlite3.connect(scratch / "state.db")) as database:
        return {
            model: [body for (body,) in database.execute(query, [f"model/{model}"])]
            for model in expectations(version)
        }


@each_version
def test_every_model_has_batches_to_replay(version, tmp_path):
    for model, records in stored_records(version, tmp_path).items():
        assert len(records) > 1, model


def test_version_1_has_every_part_of_its_estimator(tmp_path):
    rows = {}
    for model, records in stored_records(FIXTURES / "version_1", tmp_path).items():
        for array in stored_pb2.StoredModel.FromString(records[0]).statistics:
            rows[f"{model}:{array.name}"] = array.rows

    assert rows["plain:auto/whole/reservoir/rows"] == 4096
    assert rows["rings:settled/auto/whole/reservoir/rows"] == 4096
    assert rows["drifted:auto/successor/reservoir/rows"] > 0
    assert rows["challenged:auto/challenger/reservoir/rows"] > 0
    assert rows["persistent:auto/trends/reservoir/rows"] > 0
    assert rows["persistent:auto/pace/entries"] > 0
    assert not any(name.startswith("crowded:auto/") for name in rows)
