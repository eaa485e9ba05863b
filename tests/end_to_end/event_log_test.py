"""Remembered events and large models on disk, and on their way through backups."""

import shutil
import signal
import stat
from pathlib import Path

import numpy as np

from support import raw
from support.daemon import Daemon, MakeDaemon
from support.data import blobs, event_ids
from support.usage import MIB, assert_peak_below
from support.waiting import wait_until

FEATURES = 256
BLOCK_ROWS = 1024  # 2 MiB.
CLIENT_BYTES = 96 * MIB


def fill(daemon: Daemon, sockets: raw.Sockets, model: str, mebibytes: int) -> list[str]:
    """Creates a model with pending events of that size, and returns their ids."""
    control = sockets.control(daemon)
    control.call(create={"model": model, "spec": {"kind": "lda"}})
    control.learn(raw.events(*blobs(10, FEATURES), model=model))

    random = np.random.default_rng(0)
    ids = event_ids(mebibytes // 2 * BLOCK_ROWS).tolist()
    for first in range(0, len(ids), BLOCK_ROWS):
        numbers = random.random((BLOCK_ROWS, FEATURES))
        control.learn(raw.events(numbers, ids=ids[first : first + BLOCK_ROWS], model=model))
    return ids


def test_the_state_shrinks_after_a_delete(daemon: Daemon, sockets: raw.Sockets) -> None:
    fill(daemon, sockets, "m", 64)
    daemon.restart()
    assert daemon.stored_bytes("blobs") > 32 * MIB
    assert daemon.status()["resources"]["log_bytes"] > 32 * MIB

    daemon.efda("delete", "m")
    wait_until(lambda: daemon.stored_bytes() < 16 * MIB)
    assert daemon.status()["resources"]["log_bytes"] == 0


def test_a_large_model_is_stored_and_deleted(daemon: Daemon, sockets: raw.Sockets) -> None:
    """A covariance for each class makes about 40 MiB."""
    control = sockets.control(daemon)
    control.call(create={"model": "large", "spec": {"kind": "qda"}})
    assert control.learn(raw.events(*blobs(100, 500, classes=20), model="large")).learned == 100
    assert control.call(set={"model": "large", "settings": {"top": "3"}}).HasField("done")
    assert control.learn(raw.events(*blobs(10))).learned == 10

    for how in (signal.SIGKILL, signal.SIGTERM):
        daemon.restart(how)
        models = daemon.efda.json("list")["models"]
        assert {one["name"]: one["learned"] for one in models} == {"default": 10, "large": 100}

    daemon.efda("delete", "large")
    wait_until(lambda: daemon.stored_bytes() < 16 * MIB)


def test_evicted_pending_events_are_logged_and_counted(
    daemon: Daemon, sockets: raw.Sockets
) -> None:
    daemon.efda("create", "default", "--kind=lda", "--set=memory_events=100")
    sockets.control(daemon).learn(raw.events(blobs(250)[0], ids=event_ids(250)))

    wait_until(lambda: "evicted" in daemon.log)
    resources = daemon.status()["resources"]
    assert (resources["pending"], resources["evicted_pending"]) == (100, 150)
    assert "100 pending, 150 evicted" in daemon.efda("status").out

    daemon.efda("create", "other", "--kind=lda", "--set=memory_events=10")
    sockets.control(daemon).learn(raw.events(blobs(30)[0], ids=event_ids(30), model="other"))
    daemon.stop()
    assert "other has evicted 20 events" in daemon.log


def test_a_backup_larger_than_the_budget_streams_both_ways(
    make_daemon: MakeDaemon, sockets: raw.Sockets, folder: Path
) -> None:
    source, target = (make_daemon("--memory", "256MiB", "--threads", "2") for _ in range(2))
    ids = {model: fill(source, sockets, model, 160) for model in ("a", "b")}

    backup = folder / "all.efda"
    with source.efda.start("backup", "-") as writer, backup.open("wb") as file:
        while file.tell() < 256 * MIB:
            assert file.write(writer.stdout.read(MIB)), writer.stderr.read()
        assert_peak_below(writer.pid, CLIENT_BYTES)
        file.write(writer.finish().data)

    with target.efda.start("import", "-", "--json") as reader, backup.open("rb") as file:
        with open(reader.stdin.fileno(), "wb", closefd=False) as pipe:
            shutil.copyfileobj(file, pipe)
        assert_peak_below(reader.pid, CLIENT_BYTES)
        assert reader.finish().json == {"imported": ["a", "b"]}

    source.assert_within_budget()
    target.assert_within_budget()
    target.restart(signal.SIGKILL)
    for model, pending in ids.items():
        assert target.show(model)["remembered"]["pending"] == len(pending)
        some = pending[::1000]
        labels = raw.late_labels(some, ["c0"] * len(some), model=model)
        assert sockets.control(target).learn(labels).learned == len(some)


def test_a_backup_in_pieces_is_one_private_file(
    daemon: Daemon, sockets: raw.Sockets, folder: Path
) -> None:
    ids = fill(daemon, sockets, "m", 16)
    (folder / "out").mkdir()
    backup = folder / "out/all.efda"
    daemon.efda("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    size = backup.stat().st_size
    daemon.efda("export", backup, "--model=absent", status=1)
    assert list(backup.parent.iterdir()) == [backup] and backup.stat().st_size == size

    daemon.efda("delete", "m")
    daemon.efda("import", backup)
    assert daemon.show("m")["remembered"]["pending"] == len(ids)


def test_a_restart_breaks_transfers_off(daemon: Daemon, sockets: raw.Sockets) -> None:
    fill(daemon, sockets, "m", 48)
    file = daemon.efda("backup", "-").data

    with (
        daemon.efda.start("backup", "-") as writer,
        daemon.efda.start("import", "-", "--model=copy") as reader,
    ):
        assert writer.stdout.read(1)
        with open(reader.stdin.fileno(), "wb", closefd=False) as pipe:
            pipe.write(file[: 14 * MIB])
        daemon.restart()

        assert "broke off" in writer.finish(status=1).err
        assert "broke off" in reader.finish(file[14 * MIB :], status=1).err
    assert [model["name"] for model in daemon.efda.json("list")["models"]] == ["m"]


def test_finished_transfers_do_not_break_off_a_backup(daemon: Daemon, sockets: raw.Sockets) -> None:
    fill(daemon, sockets, "m", 24)
    control = sockets.control(daemon)
    with daemon.efda.start("backup", "-") as writer:
        assert writer.stdout.read(1)
        for transfer in range(1, 40):
            assert control.download(transfer, model="default")[0].HasField("done")
        assert len(writer.finish().data) > 20 * MIB


def test_an_import_that_cannot_be_stored_is_refused(
    make_daemon: MakeDaemon, sockets: raw.Sockets, folder: Path
) -> None:
    source, target = make_daemon(), make_daemon()
    fill(source, sockets, "m", 8)
    source.efda("backup", folder / "all.efda")

    (target.state_dir / "blobs").touch()
    assert "blobs" in target.efda("import", folder / "all.efda", status=1).err
    assert target.efda.json("list")["models"] == []
