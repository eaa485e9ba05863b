"""Many publishers, many models and large files."""

import io
import stat
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import efda
from support.daemon import Daemon, MakeDaemon
from support.usage import MIB
from support.waiting import PATIENCE_SECONDS

PUBLISHING = """
import resource, sys
import efda

state_dir, *numbers = sys.argv[1:]
soft, hard, count = map(int, numbers)
resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

model = efda.Client(state_dir).create("m", kind="lda")
publishers = []
try:
    while len(publishers) < count:
        publishers.append(model.publisher())
except efda.Unavailable as error:
    print(error)

for publisher in publishers:
    publisher.send([[1.0]], ["a"])
for publisher in publishers:
    publisher.flush()
"""


def publish(daemon: Daemon, soft_limit: int, hard_limit: int, publishers: int) -> str:
    """Sends a row from each, in a process with these limits on open files. Returns its error."""
    arguments = map(str, [daemon.state_dir, soft_limit, hard_limit, publishers])
    command = [sys.executable, "-c", PUBLISHING, *arguments]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS)


@pytest.mark.parametrize(("soft", "hard", "count"), [(1024, 1024, 400), (128, 4096, 1100)])
def test_many_publishers_in_one_process(daemon: Daemon, soft: int, hard: int, count: int) -> None:
    assert publish(daemon, soft, hard, count) == ""
    assert daemon.show("m")["learned"] == count


def test_the_hard_limit_is_named_and_earlier_publishers_work(daemon: Daemon) -> None:
    assert "limit of 128 open files" in publish(daemon, 64, 128, 100)
    assert daemon.show("m")["learned"] > 30


def test_a_backup_streams(daemon: Daemon, folder: Path) -> None:
    client = efda.Client(daemon.state_dir)
    model = client.create("m", kind="lda")
    rows = np.random.default_rng(0).random((40_000, 256))
    model.learn(rows[:10], np.arange(10) % 2)
    model.learn(rows, ids=np.arange(len(rows)))

    path = folder / "all.efda"
    tracemalloc.start()
    try:
        client.backup(path)
        client.delete("m")
        client.restore(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 32 * MIB < path.stat().st_size / 2
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert model.summary()["remembered"]["pending"] == len(rows)


def test_open_files_and_failures(client: efda.Client, model: efda.Model, folder: Path) -> None:
    model.learn([[1.0], [2.0]], ["a", "b"])
    file = io.BytesIO()
    client.backup(file)
    file.seek(0)
    assert client.load(file, "copy").summary()["learned"] == 2

    path = folder / "m.efda"
    exported = model.export(path)
    client.delete("m")
    with pytest.raises(efda.NotFound):
        model.export(path)
    assert path.read_bytes() == exported


def test_all_models_are_listed(make_daemon: MakeDaemon, folder: Path) -> None:
    names = [f"m{number:04}" for number in range(4200)]
    config = folder / "efda.toml"
    config.write_text("".join(f'[models.{name}]\nkind = "lda"\n' for name in names))

    client = efda.Client(make_daemon("--config", config).state_dir)
    assert client.status()["more_models"]
    assert client.models() == names
    assert client.models("m41") == names[4100:]


def test_a_template_makes_a_model_on_first_use(make_daemon: MakeDaemon, folder: Path) -> None:
    config = folder / "efda.toml"
    config.write_text('[models."customer-*"]\nkind = "lda"\n')

    client = efda.Client(make_daemon("--config", config).state_dir)
    model = client.model("customer-1")
    assert client.models() == []
    model.learn([[1.0], [2.0]], ["a", "b"])
    assert client.models() == ["customer-1"]
