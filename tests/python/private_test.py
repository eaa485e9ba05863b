"""A private daemon leaves nothing behind."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import efda
from support.waiting import wait_until


def is_gone(state_dir):
    """The folder is removed only once the daemon has ended."""
    return not Path(state_dir).exists()


def test_it_lasts_as_long_as_a_handle_on_it():
    client = efda.start()
    state_dir, model = client.state_dir, client.create("m", "lda")
    del client
    assert model.learn([[1]], ["a"]).learned == 1
    del model
    assert is_gone(state_dir)


@pytest.mark.parametrize("ending", ["pass", "os.killpg(0, 9)"])
def test_it_ends_with_the_interpreter(ending):
    script = f"import efda, os; c = efda.start(); print(c.state_dir, flush=True); input(); {ending}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as child:
        state_dir = child.stdout.readline().decode().strip()
        assert efda.Client(state_dir).models() == []
        child.communicate(b"\n")

    assert child.returncode == (0 if ending == "pass" else -signal.SIGKILL)
    wait_until(lambda: is_gone(state_dir))


def test_a_given_directory_keeps_the_models(folder):
    with efda.start(folder / "a b") as client:
        client.create("m", "lda")
        with pytest.raises(efda.AlreadyExists, match="is running"):
            efda.start(folder / "a b")
    with pytest.raises(efda.Unavailable):
        efda.Client(folder / "a b", connect_timeout=0.05)
    with efda.start(folder / "a b") as client:
        assert client.models() == ["m"]


def test_a_failure_to_start_is_explained(folder):
    with pytest.raises(efda.Unavailable, match=r"cannot find .*absent"):
        efda.start(program=folder / "absent")
    with pytest.raises(efda.Unavailable, match=r"did not start: .*longer than 107 bytes"):
        efda.start(folder / ("long" * 30))
