"""CURVE and the allow-list, on loopback. Other addresses are only ever given to be refused."""

import stat

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from support import raw
from support.cli import Cli, run
from support.daemon import ON_LOOPBACK, SOCKETS
from support.data import blobs, csv
from support.waiting import wait_until

ELSEWHERE = "tcp://192.0.2.1:5555"  # Reserved for documentation.
ROWS = csv(*blobs(10))
SECURITY = """
[security]
key = "server.key"
read = ["reader.pub"]
write = ["writer.pub"]
admin = ["admin.pub"]
"""


class Keys:
    def __init__(self, folder):
        self.folder = folder
        for name in ("server", "reader", "writer", "admin", "stranger"):
            run("efda", "keygen", folder / name)

    def public(self, name):
        return (self.folder / f"{name}.pub").read_bytes().strip()

    def secret(self, name):
        return (self.folder / f"{name}.key").read_bytes().split()[1]

    def options(self, name, server="server"):
        return ["--key", self.folder / f"{name}.key", "--server-key", self.folder / f"{server}.pub"]

    def curve(self, name):
        return {
            "curve_serverkey": self.public("server"),
            "curve_publickey": self.public(name),
            "curve_secretkey": self.secret(name),
        }


@pytest.fixture
def keys(folder):
    return Keys(folder)


@pytest.fixture
def configured(make_daemon, folder):
    def make(text, *options, **keywords):
        (folder / "efdad.toml").write_text(text)
        return make_daemon("--config", folder / "efdad.toml", *options, **keywords)

    return make


@pytest.fixture
def daemon(configured, keys):
    return configured(SECURITY, *ON_LOOPBACK, client_options=keys.options("admin"))


def test_keygen(folder):
    made = Cli().json("keygen", folder / "me", umask=0)
    secret = (folder / "me.key").read_bytes()
    assert stat.S_IMODE((folder / "me.key").stat().st_mode) == 0o600
    assert zmq.curve_public(secret.split()[1]).decode() == made["public_key"]
    assert (folder / "me.pub").read_text().strip() == made["public_key"]

    assert "exists" in run("efda", "keygen", folder / "me", status=1).err
    assert (folder / "me.key").read_bytes() == secret


@pytest.mark.parametrize(("name", "level"), [("reader", 0), ("writer", 1), ("admin", 2)])
def test_a_key_may_read_write_or_administer(daemon, keys, name, level):
    efda = Cli("--control", daemon.status()["control"], *keys.options(name))
    daemon.efda("create", "default", "--kind", "lda")
    file = daemon.efda("export", "-").data

    with efda.subscribe("--count", 10) as subscriber:
        daemon.efda("publish", "-", stdin=ROWS)
        subscriber.finish()

    for needed, commands in enumerate(
        [
            [
                "status",
                "list",
                "show",
                "refusals",
                "predict -",
                "predict - --set top=1",
                "project -",
            ],
            ["learn -", "publish -"],
            [
                "create m",
                "reset m",
                "delete m",
                "export -",
                "backup -",
                "import - --model m",
                "set top=1",
            ],
        ]
    ):
        for command in commands:
            stdin = file if command.startswith("import") else ROWS
            result = efda(*command.split(), stdin=stdin, status=0 if level >= needed else 1)
            assert ("this key may not" in result.err) == (level < needed), command

    learned = [model["learned"] for model in daemon.status()["models"]]
    assert learned == [[10], [30], [30, 0]][level]


@pytest.mark.parametrize(("name", "level"), [("reader", 0), ("writer", 1), ("admin", 2)])
def test_labels_need_a_writer_and_changes_of_shape_an_admin(daemon, keys, name, level):
    efda = Cli("--control", daemon.status()["control"], *keys.options(name))
    daemon.efda("create", "default", "--kind", "lda")
    daemon.efda("learn", "-", stdin=csv(*blobs(12, classes=4), id=range(12)))
    inputs = {"label": "id,label\n0,c1\n", "merge": daemon.efda("export", "-").data}

    for needed, commands in enumerate(
        [
            ["quality", "predict - --explain"],
            ["label -", "retract 1"],
            [
                "merge - --model m",
                "add-feature x2=normal",
                "rename-class c0 first",
                "merge-classes c1 c2 --into both",
                "drop-class c3",
            ],
        ]
    ):
        for words in map(str.split, commands):
            stdin = inputs.get(words[0], ROWS)
            result = efda(*words, stdin=stdin, status=0 if level >= needed else 1)
            assert ("this key may not" in result.err) == (level < needed), words

    learned = [model["learned"] for model in daemon.status()["models"]]
    assert learned == [[12], [11], [8, 12]][level]


def test_the_client_says_why_it_is_not_let_in(daemon, keys):
    def refusal(*options):
        return run("efda", "status", "--state-dir", daemon.state_dir, *options, status=1).err

    assert "does not accept this key" in refusal(*keys.options("stranger"))
    assert "server's key is wrong" in refusal(*keys.options("admin", server="stranger"))
    assert "may need a key" in refusal()
    assert "go together" in refusal(*keys.options("admin")[:2])


@pytest.mark.parametrize("who", ["stranger", "nobody"])
@pytest.mark.parametrize(
    ("name", "kind"), [("feed", zmq.XPUB), ("posteriors", zmq.SUB), ("control", zmq.DEALER)]
)
def test_each_socket_turns_away_whoever_is_not_listed(daemon, keys, sockets, name, kind, who):
    socket = sockets.open(kind, **(keys.curve(who) if who == "stranger" else {}))
    outcomes = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
    with socket.get_monitor_socket(outcomes) as monitor:
        socket.connect(daemon.status()[name])
        assert recv_monitor_message(monitor)["event"] == zmq.EVENT_DISCONNECTED
        socket.disable_monitor()

    if who == "stranger":
        assert daemon.counters()["denied_connections"] > 0
        assert keys.public(who).decode() in daemon.log


def test_plain_clients_with_keys_are_served(daemon, keys, sockets):
    subscriber = sockets.subscriber(daemon, **keys.curve("reader"))
    sockets.feed(daemon, **keys.curve("writer")).send(raw.events(*blobs(10)))
    subscriber.take(10)

    control = sockets.control(daemon, zmq.REQ, **keys.curve("reader"))
    assert raw.cause(control.call(learn={"events": raw.events(*blobs(4))}).error) == "forbidden"
    assert daemon.counters()["refused"] == {"forbidden": 4}


def test_an_empty_allow_list_admits_nobody_over_tcp(configured, keys):
    text = '[security]\nkey = "server.key"'
    daemon = configured(text, "--feed", "tcp://127.0.0.1:*", client_options=keys.options("admin"))
    assert "may not write" in daemon.efda("publish", "-", stdin=ROWS, status=1).err
    assert daemon.counters()["received"] == 0


@pytest.mark.parametrize("text", ["", '[security]\nkey = "server.key"'], ids=["open", "no_list"])
@pytest.mark.parametrize("option", [*SOCKETS, "feed-connect"])
def test_other_addresses_need_authentication(configured, keys, option, text):
    daemon = configured(text, f"--{option}", ELSEWHERE, start=False)
    assert "needs authentication" in daemon.refusal_to_start()
    assert not daemon.state_dir.exists()


def test_the_client_does_not_go_elsewhere_in_the_clear():
    assert "needs a key" in run("efda", "status", "--control", ELSEWHERE, status=1).err


def test_faulty_keys_keep_the_daemon_from_starting(configured, keys, folder):
    def refusal(text):
        return configured(text, *ON_LOOPBACK, start=False).refusal_to_start()

    assert "absent.pub" in refusal(SECURITY.replace("reader.pub", "absent.pub"))
    assert "not a secret key" in refusal(SECURITY.replace("server.key", "server.pub"))
    mistaken = refusal(SECURITY.replace("reader.pub", "reader.key"))
    assert "not a public key" in mistaken
    assert keys.secret("reader").decode() not in mistaken

    (folder / "server.key").chmod(0o644)
    assert "0600" in refusal(SECURITY)


def test_an_upstream_with_curve(configured, keys, sockets):
    socket = sockets.open(zmq.XPUB, curve_server=True, curve_secretkey=keys.secret("writer"))
    port = socket.bind_to_random_port("tcp://127.0.0.1")
    upstream = f'[[upstream]]\nendpoint = "tcp://127.0.0.1:{port}"\nserver_key = "writer.pub"\n'
    assert "needs a key of its own" in configured(upstream, start=False).refusal_to_start()

    daemon = configured(SECURITY + upstream)
    raw.Feed(socket).send(raw.events(*blobs(10)))
    daemon.wait_for("learned", 10)
    wait_until(lambda: daemon.status()["upstreams"][0]["connected"])
