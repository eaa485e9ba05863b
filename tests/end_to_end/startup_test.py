"""How the daemon starts and is found: its state directory, its options and its TOML file."""

import signal
import stat

import pytest

from support.cli import Cli, Process, run
from support.daemon import SOCKETS

CONFIG = """
state_dir = "kept"
control = "tcp://127.0.0.1:*"
feed = "tcp://127.0.0.1:*"

[models.wear]
kind = "efda"
features = ["hours=weibull(shape=3)", "site=categorical"]
estimate = "mle"
"""


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("variable", ["XDG_STATE_HOME", "EFDA_STATE_DIR"])
def test_with_no_options(folder, monkeypatch, variable, how):
    monkeypatch.setenv(variable, str(folder / "new"))
    state_dir = folder / ("new/efda" if variable == "XDG_STATE_HOME" else "new")

    with Cli().start("status", "--wait", 100, "--json") as waiting, Process("efdad") as daemon:
        status = waiting.finish().json
        assert all(status[name].startswith(f"ipc://{state_dir}/") for name in SOCKETS)
        assert stat.S_IMODE(state_dir.stat().st_mode) == 0o700
        assert all(path.stat().st_mode & 0o077 == 0 for path in state_dir.iterdir())

        daemon.send_signal(how)
        daemon.finish()


def test_a_file_configures_the_daemon_and_options_override_it(folder):
    (folder / "efdad.toml").write_text(CONFIG)
    efda = Cli("--state-dir", folder / "kept")
    feed = f"ipc://{folder}/feed"

    with Process("efdad", "--config", folder / "efdad.toml", "--feed", feed) as daemon:
        status = efda.json("status", "--wait", 100)
        shown = efda.json("show", "--model", "wear")
        daemon.terminate()
        daemon.finish()

    assert status["control"].startswith("tcp://127.0.0.1:")
    assert status["feed"] == feed
    assert (shown["kind"], shown["settings"]["estimate"]) == ("efda", "mle")
    assert [feature["type"] for feature in shown["features"]] == ["weibull(shape=3)", "categorical"]


def test_a_configured_model_keeps_what_it_has_learned(make_daemon, folder):
    config = folder / "efdad.toml"
    config.write_text(CONFIG)
    daemon = make_daemon("--config", config)
    daemon.efda("learn", "-", "--model", "wear", stdin="hours,site,label\n1,north,a\n")
    daemon.stop()

    config.write_text(CONFIG.replace("shape=3", "shape=4"))
    assert "wear was created with another specification" in daemon.refusal_to_start()

    config.write_text(CONFIG)
    daemon.start()
    assert daemon.show("wear")["learned"] == 1


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('\nfeed = "ipc://unclosed\n', 2, ""),
        ('\n\nfeeed = "ipc://x"', 3, 'no key "feeed"'),
        ("control = 5555", 1, "expected text"),
        ('control = "127.0.0.1:5555"', 1, "is not an endpoint"),
        ('\nlog_level = "loud"', 2, "loud"),
        ('[upstream]\nendpoint = "ipc://x"', 1, "[[upstream]]"),
        ("\n[[upstream]]\ncleartext = true", 2, "needs endpoint"),
        ('[security]\nkey = "absent.key"', 2, "absent.key"),
        ('\n[models.m]\nkind = "forest"', 2, 'no kind "forest"'),
        ('[models.m]\nestimat = "mle"', 1, "estimat"),
        ('[models."a/b"]', 1, "a model's name"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(make_daemon, folder, text, line, message):
    (folder / "efdad.toml").write_text(text)
    daemon = make_daemon("--config", folder / "efdad.toml", start=False)

    refusal = daemon.refusal_to_start()
    assert f"efdad.toml, line {line}: " in refusal
    assert message in refusal
    assert not daemon.state_dir.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", "/nonexistent.toml"], "/nonexistent.toml"),
        (["--feed", "tcp://127.0.0.1:99999"], "is not an endpoint"),
        (["--feed", "ipc:///tmp/" + "x" * 103], "longer than 107 bytes"),
        (["--log-level", "loud"], "loud"),
        (["--feed-connect", "ipc://x", "--feed-connect", "ipc://x"], "given twice"),
    ],
)
def test_a_wrong_option_is_named(make_daemon, options, message):
    assert message in make_daemon(*options, start=False).refusal_to_start()


def test_a_second_daemon_on_the_same_directory_is_refused(daemon):
    assert f"{daemon.state_dir} is in use by another daemon" in daemon.refusal_to_start()
    assert daemon.status()["healthy"]


@pytest.mark.parametrize("name", SOCKETS)
def test_a_second_daemon_on_the_same_path_is_refused(make_daemon, daemon, name):
    endpoint = daemon.status()[name]
    refusal = make_daemon(f"--{name}", endpoint, start=False).refusal_to_start()
    assert f"{endpoint.removeprefix('ipc://')}: it is in use" in refusal

    with daemon.efda.subscribe("--count", 1) as subscriber:
        daemon.efda("publish", "-", stdin="x,label\n1,a\n")
        subscriber.finish()


def test_a_port_that_is_taken_is_refused(make_daemon):
    endpoint = make_daemon("--control", "tcp://127.0.0.1:*").status()["control"]
    assert (
        f"cannot bind {endpoint}" in make_daemon("--feed", endpoint, start=False).refusal_to_start()
    )


def test_a_file_at_a_socket_path_is_left_alone(make_daemon, folder):
    (folder / "notes").write_text("precious")
    daemon = make_daemon("--feed", f"ipc://{folder}/notes", start=False)
    assert "no socket" in daemon.refusal_to_start()
    assert (folder / "notes").read_text() == "precious"


def test_without_a_daemon_the_client_says_how_to_start_one(daemon, folder):
    control = daemon.status()["control"]
    daemon.stop()

    for option, value in [
        ("--state-dir", daemon.state_dir),
        ("--state-dir", folder / "never"),
        ("--control", control),
    ]:
        result = run("efda", "status", "--wait", 0, option, value, status=1)
        assert f"start one with: efdad {option} {value}" in result.err
    assert "no daemon" in daemon.efda("learn", "-", stdin="x,label\n1,a\n", status=1).err
