"""efda export, backup and import."""

import os
import socket
import stat

import pytest

from support.data import blobs, csv

ROWS = csv(*blobs(100), site=["north", "south", "east", "east"] * 25)


@pytest.fixture
def efda(efda):
    for kind in ("lda", "efda"):
        efda("create", kind, "--kind", kind)
        efda("learn", "-", "--model", kind, stdin=ROWS)
    return efda


def behaviour(efda, model):
    shown = efda.json("show", "--model", model)
    del shown["name"], shown["shards"]  # A copy holds its original as a shard.
    return shown, efda("predict", "-", "--json", "--model", model, stdin=ROWS).out


@pytest.mark.parametrize("model", ["lda", "efda"])
def test_an_imported_model_is_the_exported_one_and_learns_on(efda, make_daemon, model):
    other = make_daemon().efda
    file = efda("export", "-", "--model", model).data
    assert other.json("import", "-", "--model", "copy", stdin=file) == {"imported": ["copy"]}
    assert behaviour(other, "copy") == behaviour(efda, model)

    other("learn", "-", "--model", "copy", stdin=ROWS)
    assert other.json("show", "--model", "copy")["learned"] == 200


def test_a_backup_holds_every_model(efda, make_daemon, folder):
    assert efda.json("backup", folder / "all.efda") == {"exported": ["efda", "lda"]}
    other = make_daemon().efda
    other("import", folder / "all.efda")
    assert all(behaviour(other, model) == behaviour(efda, model) for model in ("lda", "efda"))


@pytest.mark.parametrize("command", [["export", "--model", "lda"], ["backup"]], ids=lambda c: c[0])
def test_files_are_private_even_in_place_of_a_public_one(efda, folder, command):
    path = folder / "model.efda"
    path.touch()
    path.chmod(0o644)
    efda(*command, path, umask=0)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_import_replaces_nothing_unless_asked(efda, folder):
    efda("backup", folder / "all.efda")
    efda("delete", "efda")
    efda("reset", "lda")

    assert "--replace" in efda("import", folder / "all.efda", status=1).err
    assert [model["learned"] for model in efda.json("list")["models"]] == [0]
    efda("import", folder / "all.efda", "--replace")
    assert [model["learned"] for model in efda.json("list")["models"]] == [100, 100]


def test_a_model_goes_into_a_named_pipe_and_comes_from_a_socket(efda, folder):
    os.mkfifo(folder / "pipe")
    with open(os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        efda("export", folder / "pipe", "--model", "lda")
        file = pipe.read()
    assert (folder / "pipe").is_fifo()

    ours, theirs = socket.socketpair()
    with theirs, efda.start("import", "-", "--model", "copy", stdin=theirs) as importer:
        with ours:
            ours.sendall(file)
        importer.finish()
    assert behaviour(efda, "copy") == behaviour(efda, "lda")


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


def test_a_damaged_or_newer_file_is_refused_by_name(efda, folder):
    good = efda("export", "-", "--model", "lda").data
    efda("learn", "-", "--model", "lda", stdin=ROWS)
    before = behaviour(efda, "lda")

    for content, message in [
        (good[:-40], "cut short"),
        (good + b"\n", "too long"),
        (flipped(good, len(good) // 2), "checksum"),
        (good[:8] + (1000).to_bytes(4, "little") + good[12:], "newer release"),
        (b"", "not an efda model file"),
        *((flipped(good, place), "model file") for place in range(0, 40, 3)),
    ]:
        path = folder / "faulty.efda"
        path.write_bytes(content)
        refusal = efda("import", path, "--replace", status=1).err
        assert str(path) in refusal and message in refusal
        assert path.read_bytes() == content
    assert behaviour(efda, "lda") == before


def test_a_failed_export_leaves_the_earlier_file(efda, folder):
    (folder / "model.efda").write_text("EFDAMODL earlier")
    assert "no model" in efda("export", folder / "model.efda", "--model", "absent", status=1).err
    assert (folder / "model.efda").read_text() == "EFDAMODL earlier"
