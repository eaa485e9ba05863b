"""What each format version stored still opens, whole.

A version's folder holds a state as a crash left it, with batches after its checkpoints; a backup
of the same models; and what they said then. fixtures/__init__.py says how to add a version.
"""

import gzip
import json
import math
import signal

import numpy as np
import pytest
from fixtures import VERSIONS, each_version, new_folder, writer

from support.data import blobs, csv

KINDS = ["auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm"]


def events(rows, seed, labelled=True):
    numbers, labels = blobs(rows, features=3, classes=3, seed=seed)
    numbers[::7, 1] = np.nan
    ids = [f"{seed}/{row}" for row in range(rows)]
    wear = [math.exp(x / 3) for x in numbers[:, 0]]  # NumPy's last digit depends on the processor.
    colour = np.array(["red", "green"])[(numbers[:, 2] > 1).astype(int)]
    return csv(numbers, labels if labelled else None, wear=wear, colour=colour, id=ids)


def what_it_says(daemon, queries):
    return {
        kind: {
            "classes": daemon.show(kind)["classes"],
            "overall": daemon.efda.json("quality", "--model", kind)["overall"],
            "posteriors": [
                row["posterior"]
                for row in daemon.efda(
                    "predict", "-", "--model", kind, "--json", stdin=queries
                ).json_lines
            ],
        }
        for kind in KINDS
    }


def assert_as_expected(daemon, version):
    expected = json.loads((version / "expected.json").read_text())
    for kind, said in what_it_says(daemon, (version / "queries.csv").read_text()).items():
        assert said["classes"] == expected[kind]["classes"]
        assert said["overall"]["log_loss"] == pytest.approx(expected[kind]["overall"]["log_loss"])
        # Version 1's auto was another estimator. grown_fixtures_test.py bounds what that costs.
        is_migrated = kind == "auto" and version.name == "version_1"
        for now, then in zip(said["posteriors"], expected[kind]["posteriors"], strict=True):
            assert max(now, key=now.get) == max(then, key=then.get), kind
            assert is_migrated or now == pytest.approx(then, abs=1e-4), kind


def assert_remembers_its_events(daemon):
    for kind in KINDS:
        labels = "id,label\n5/0,c0\n1/0,other\n"
        answer = daemon.efda.json("label", "-", "--model", kind, stdin=labels)
        assert (answer["learned"], answer["corrected"]) == (1, 1)


@writer
def test_writing_a_new_version(daemon, tmp_path):
    for kind in KINDS:
        daemon.efda("create", kind, "--kind", kind, "--set=priors=c0:0.5", "--set=memory_age=9999w")
        daemon.efda("learn", "-", "--model", kind, "--resume", kind, stdin=events(70, seed=1))
    daemon.efda("create", "shard", "--kind", "lda")
    daemon.efda("learn", "-", "--model", "shard", stdin=events(20, seed=4))
    daemon.efda("export", tmp_path / "shard.efda", "--model", "shard")
    daemon.efda("merge", tmp_path / "shard.efda", "--model", "lda")
    daemon.restart()
    for kind in KINDS:
        daemon.efda("learn", "-", "--model", kind, stdin=events(2, seed=5, labelled=False))
        daemon.efda("learn", "-", "--model", kind, stdin=events(3, seed=2))

    version = new_folder()
    queries = events(5, seed=3, labelled=False)
    (version / "queries.csv").write_text(queries)
    (version / "expected.json").write_text(json.dumps(what_it_says(daemon, queries), indent=1))
    daemon.efda("backup", version / "backup.efda")
    daemon.stop(signal.SIGKILL)
    for file in daemon.state_dir.glob("state.db*"):
        (version / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))

    daemon.start()
    assert_as_expected(daemon, version)


def test_there_is_a_fixture():
    assert VERSIONS


@each_version
def test_a_stored_state_opens(make_daemon, version):
    daemon = make_daemon(start=False)
    daemon.state_dir.mkdir()
    for file in version.glob("state.db*.gz"):
        (daemon.state_dir / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    daemon.start()
    assert_as_expected(daemon, version)

    again = daemon.efda.json("learn", "-", "--model=lda", "--resume=lda", stdin=events(70, seed=1))
    assert again["skipped"] == 70
    assert_remembers_its_events(daemon)


@each_version
def test_a_model_file_opens(daemon, version):
    daemon.efda("import", version / "backup.efda")
    assert_as_expected(daemon, version)
    assert_remembers_its_events(daemon)
