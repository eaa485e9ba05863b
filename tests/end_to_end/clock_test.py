"""A wall clock that jumps does no lasting harm."""

import os
import signal
from pathlib import Path

import pytest

from support import raw
from support.daemon import Daemon, MakeDaemon
from support.data import blobs, event_ids
from support.usage import is_sanitized
from support.waiting import wait_until

ROWS = 100

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitizer intercepts the clock too")


class Clock:
    """The wall clock of one daemon, from its next start on."""

    def __init__(self, daemon: Daemon) -> None:
        self._file = daemon.state_dir.with_suffix(".clock")
        self.shift(days=0)

        libraries = sorted(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "install libfaketime"
        daemon.process_options["env"] = os.environ | {
            "LD_PRELOAD": str(libraries[0]),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "DONT_FAKE_MONOTONIC": "1",
        }

    def shift(self, days: int) -> None:
        """From the true time."""
        draft = self._file.with_suffix(".draft")
        draft.write_text(f"{days:+}d\n")
        draft.replace(self._file)


@pytest.mark.parametrize("days", [365, -365], ids=["ahead", "back"])
@pytest.mark.parametrize("restart", [None, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_jump_is_logged_and_ignored(
    make_daemon: MakeDaemon, sockets: raw.Sockets, days: int, restart: signal.Signals | None
) -> None:
    daemon = make_daemon(start=False)
    clock = Clock(daemon)
    daemon.start()
    daemon.efda("create", "default", "--kind=lda", "--set=half_life=1d")

    def learn(name: str, labelled: bool = True) -> tuple[int, int]:
        numbers, labels = blobs(ROWS)
        ids = [f"{name}/{one}" for one in event_ids(ROWS)]
        message = raw.events(numbers, labels if labelled else None, ids=ids)
        outcome = sockets.control(daemon).learn(message)
        return outcome.learned, outcome.repeated_events

    assert learn("before") == (ROWS, 0)
    learn("pending", labelled=False)
    logged = len(daemon.log)

    clock.shift(days)
    if restart:
        daemon.restart(restart)
    assert learn("during") == (ROWS, 0)
    assert learn("before") == (0, ROWS)
    wait_until(lambda: "clock" in daemon.log[logged:])

    clock.shift(days=0)
    assert learn("after") == (ROWS, 0)
    for _ in range(2):
        assert learn("before") == learn("during") == (0, ROWS)
        shown = daemon.show()
        remembered = shown["remembered"]
        assert (remembered["pending"], remembered["labelled"]) == (ROWS, 3 * ROWS)
        assert (remembered["evicted_pending"], remembered["evicted_labelled"]) == (0, 0)
        assert sum(one["weight"] for one in shown["classes"]) == pytest.approx(3 * ROWS, rel=0.01)
        daemon.restart(signal.SIGKILL)
