import contextlib
import itertools
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402
from support.raw import Sockets  # noqa: E402


@pytest.fixture
def folder():
    """Like tmp_path, but short enough for ipc sockets."""
    with tempfile.TemporaryDirectory(prefix="efda-", dir="/tmp") as path:
        yield Path(path)


@pytest.fixture(autouse=True)
def _no_default_daemon(folder, monkeypatch):
    """Keeps every test away from the user's own state directory."""
    monkeypatch.delenv("EFDA_STATE_DIR", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "xdg"))


@pytest.fixture
def make_daemon(folder):
    """Makes daemons from efdad's options. Those that run at the end must stop with status 0."""
    numbers = itertools.count()

    def make(*options, client_options=(), start=True):
        daemon = Daemon(folder / f"state{next(numbers)}", options, client_options)
        stack.callback(lambda: daemon.process and daemon.stop())
        if start:
            daemon.start()
        return daemon

    with contextlib.ExitStack() as stack:
        yield make


@pytest.fixture
def daemon(make_daemon):
    return make_daemon()


@pytest.fixture
def efda(daemon):
    return daemon.efda


@pytest.fixture
def sockets():
    with contextlib.closing(Sockets()) as made:
        yield made
