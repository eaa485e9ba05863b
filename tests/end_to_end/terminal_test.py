"""Progress, tables and `efda watch`, as a terminal shows them."""

import gzip
import itertools
import re
import signal

import pytest

from support.data import blobs, csv
from support.terminal import Terminal
from support.waiting import wait_until

ROWS = 60_000
BAR = r"([█░]{10,}) +(\d+)%  ([\d,]+) rows  [\d.]+[kM]? rows/s  [\d.]+ \w+ left"


@pytest.fixture
def terminal():
    with Terminal() as made:
        yield made


@pytest.fixture(scope="module")
def large_text():
    return csv(*blobs(ROWS))


@pytest.mark.parametrize(
    "save",
    [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")],
    ids=["plain", "gzip", "crlf"],
)
def test_a_bar_shows_the_share_of_rows_that_are_done(efda, terminal, folder, large_text, save):
    efda("learn", "-", stdin=csv(*blobs(100)))
    (folder / "rows").write_bytes(save(large_text.encode()))
    options = {"stderr": terminal.device, "env": terminal.environment, "cwd": folder}

    with efda.start("predict", "rows", "--json", **options) as process:
        # Reading its output slowly keeps it busy for as long as need be.
        def drawn():
            assert process.stdout.read(8192), "it ended without a bar"
            return re.search(BAR, terminal.output())

        bar, percent, rows = wait_until(drawn).groups()
        process.stdout.read()
        assert process.wait() == 0

    share = int(rows.replace(",", "")) / ROWS
    assert int(percent) / 100 == pytest.approx(share, abs=0.02)
    assert bar.count("█") == pytest.approx(share * len(bar), abs=1.5)
    assert terminal.lines() == [""]


def test_a_pipe_shows_a_count_and_messages_get_lines_of_their_own(efda, terminal):
    with efda.start("learn", "-", stderr=terminal.device, env=terminal.environment) as process:
        process.write("x,label\n1,a\n2,b\n3,a\n")
        terminal.wait_for(r"standard input  3 rows  [\d.]+ rows/s")
        assert process.communicate(b"oops,a\n")[0] == b"acknowledged 3 rows, refused 1\n"

    message, rest = terminal.lines()
    assert message.startswith('efda: standard input: line 5, x: "oops" is not a number')
    assert rest == ""


def test_without_a_terminal_there_is_no_progress(daemon, terminal):
    """The run with a terminal tells when progress would have been due."""
    shown = {"stderr": terminal.device, "env": terminal.environment}
    with daemon.efda.start("learn", "-") as quiet:
        quiet.write("x,label\n1,a\n")
        daemon.wait_for("learned", 1)
        with daemon.efda.start("learn", "-", **shown) as other:
            other.write("x,label\n1,a\n")
            terminal.wait_for("rows/s")
        assert quiet.finish("2,b\n").err == ""


def test_tables_align_wide_characters_and_have_bold_headings_on_a_terminal(efda, terminal):
    efda("learn", "-", stdin="x,label\n1,正常\n2,fraud\n")
    plain = efda("show").out
    assert "\n正常        1" in plain and "\nfraud       1" in plain
    assert "\x1b" not in plain

    efda("list", stdout=terminal.device, env=terminal.environment)
    assert terminal.output().startswith("\x1b[1mname ")


def test_watch_follows_the_daemon_through_a_restart(daemon, terminal):
    efda = daemon.efda
    streams = {"stdout": terminal.device, "stderr": terminal.device, "env": terminal.environment}

    def shows(pattern):
        wait_until(lambda: re.search(pattern, "\n".join(terminal.lines()), re.MULTILINE))

    with efda.start("watch", "--interval", 0.05, **streams) as process:
        shows("^no models")
        efda("learn", "-", stdin=csv(*blobs(1500)))
        accuracy = efda.json("quality")["recent"]["accuracy"]
        shows(rf"^default +\w+ +1,500 +\S+ +{accuracy:.3f}(.|\n)*^loss +[▁-█]+")

        efda("learn", "-", stdin="x\x1b[2J,label\n1e200,a\n", status=1)
        shows(r"^refused +1 (.|\n)*^default, x\\u001b\[2J: needs a finite value")
        assert "\x1b[2J" not in terminal.output()

        daemon.stop()
        shows(r"\Aefda: the daemon does not answer")
        daemon.start()
        shows(r"^received +0 (.|\n)*^default +\w+ +1,500")

        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def test_watch_gives_rates_that_add_up_to_the_counts(efda):
    efda("create", "watched")
    efda("create", "other")
    with efda.start("watch", "--json", "--interval", 0.02, "--model", "watched") as process:
        views = [process.read_json()]
        efda("learn", "-", "--model", "watched", stdin=csv(*blobs(300)))
        efda("learn", "-", "--model", "other", stdin=csv(*blobs(200)))
        while views[-1]["learned"] < 500:
            views.append(process.read_json())

    def integral(rate):
        pairs = itertools.pairwise(views)
        return sum(rate(b) * (b["uptime_seconds"] - a["uptime_seconds"]) for a, b in pairs)

    assert views[0]["learned_per_second"] is None
    assert [model["name"] for model in views[-1]["models"]] == ["watched"]
    assert integral(lambda view: view["learned_per_second"]) == pytest.approx(500)
    assert integral(lambda view: view["models"][0]["learned_per_second"]) == pytest.approx(300)


def test_watch_prints_plain_views_to_a_file_and_gives_up_in_the_end(daemon):
    text = daemon.efda("watch", "--count", 2, "--interval", 0.01).out
    assert text.count("storage ok") == 2 and "\x1b" not in text

    with daemon.efda.start("watch", "--json", "--timeout", 0.5, "--interval", 0.01) as process:
        process.read_json()
        daemon.stop()
        assert "has not answered for 0.5 s" in process.finish(status=1).err
