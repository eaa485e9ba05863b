"""CURVE, on loopback."""

import pickle

import pytest

import efda
from support.cli import run
from support.daemon import ON_LOOPBACK
from support.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture
def connect(make_daemon, folder):
    for name in ("server", "reader", "admin", "stranger"):
        run("efda", "keygen", folder / name)
    config = folder / "efdad.toml"
    config.write_text('[security]\nkey="server.key"\nread=["reader.pub"]\nadmin=["admin.pub"]')

    options = ["--key", folder / "admin.key", "--server-key", folder / "server.pub"]
    daemon = make_daemon("--config", config, *ON_LOOPBACK, client_options=options)
    control = daemon.status()["control"]

    def make(name, server_key=folder / "server.pub", **options):
        key = name and folder / f"{name}.key"
        return efda.Client(control=control, key=key, server_key=server_key, **options)

    return make


def test_each_key_does_what_it_may(connect, folder):
    model = connect("admin").create("m", "lda")
    reader = connect("reader", (folder / "server.pub").read_text().strip()).model("m")
    with reader.subscribe(PATIENCE_SECONDS) as subscription, model.publisher() as feed:
        feed.send([[1]], ["a"], ids=["e1"])
        assert next(subscription).id == "e1"

    with pytest.raises(efda.Forbidden, match="may not write"):
        reader.partial_fit([[1]], ["a"])
    with pytest.raises(efda.Forbidden, match="may not write"):
        reader.publisher()
    assert (folder / "admin.key").read_bytes().split()[1] not in pickle.dumps(model)


def test_wrong_keys_are_named(connect, folder):
    with pytest.raises(efda.Forbidden, match="does not accept this key"):
        connect("stranger")
    with pytest.raises(efda.Forbidden, match="server's key is wrong"):
        connect("admin", folder / "stranger.pub", connect_timeout=0.5)
    with pytest.raises(efda.Forbidden, match="may need key"):
        connect(None, None, connect_timeout=0.5)
    with pytest.raises(efda.Invalid, match="not a public key file"):
        connect("admin", folder / "server.key")

    (folder / "admin.key").chmod(0o644)
    with pytest.raises(efda.Invalid, match="others can read"):
        connect("admin")


def test_a_trainer_whose_key_is_revoked_is_told_so(make_daemon, folder):
    for name in ("server", "admin", "writer"):
        run("efda", "keygen", folder / name)
    config = folder / "efdad.toml"
    others = '[security]\nkey="server.key"\nadmin=["admin.pub"]\n'
    config.write_text(others + 'write=["writer.pub"]')
    options = ["--key", folder / "admin.key", "--server-key", folder / "server.pub"]
    daemon = make_daemon("--config", config, *ON_LOOPBACK, client_options=options)
    control = daemon.status()["control"]
    client = efda.Client(control=control, key=folder / "writer.key", server_key=options[-1])

    with pytest.raises(efda.Forbidden), client.model().trainer() as trainer:
        config.write_text(others)
        daemon.options[-1] = control
        daemon.restart()
        wait_until(lambda: daemon.status()["counters"]["denied_connections"])
        for _ in range(10):
            trainer.send([[1]], ["a"])


def test_only_loopback_is_reached_without_keys():
    class Unconnected:
        """Stands in for a socket, so that a broken guard reaches nothing."""

    target = efda._target.Target(state_dir=None)
    with pytest.raises(efda.Forbidden, match="needs key and server_key"):
        target.connect(Unconnected(), "tcp://192.0.2.1:5555")
