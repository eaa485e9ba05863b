"""A kill at any moment of the first start on a state of version 1 loses nothing."""

import gzip
import random
import signal
import time

from fixtures import FIXTURES
from fixtures_test import assert_as_expected, assert_remembers_its_events

from support.daemon import Daemon, MakeDaemon
from support.usage import written_bytes
from support.waiting import PATIENCE_SECONDS

VERSION = FIXTURES / "version_1"
STAGES = 6


def with_old_state(daemon: Daemon) -> Daemon:
    daemon.state_dir.mkdir()
    for file in VERSION.glob("state.db*.gz"):
        (daemon.state_dir / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    return daemon


def kill_after_writing(daemon: Daemon, size: float) -> None:
    """Or once it has started, if that takes less."""
    started = daemon.state_dir / "control.endpoint"
    started.unlink(missing_ok=True)
    daemon.launch()

    deadline = time.monotonic() + PATIENCE_SECONDS
    while written_bytes(daemon.process.pid) < size and not started.exists():
        assert daemon.process.poll() is None and time.monotonic() < deadline, daemon.log
    daemon.stop(signal.SIGKILL)


def test_a_kill_during_the_migration_loses_nothing(make_daemon: MakeDaemon) -> None:
    undisturbed = with_old_state(make_daemon(start=False))
    undisturbed.start()
    whole = written_bytes(undisturbed.process.pid)
    undisturbed.stop()

    chance = random.Random(0)
    for stage in range(STAGES):
        daemon = with_old_state(make_daemon(start=False))
        kill_after_writing(daemon, whole * (stage + chance.random()) / STAGES)
        kill_after_writing(daemon, whole * chance.random())  # While it recovers from that.

        daemon.start()
        assert_as_expected(daemon, VERSION)
        assert_remembers_its_events(daemon)
        daemon.stop()
