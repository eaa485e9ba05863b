"""A daemon of one's own, for a notebook or a test."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
import weakref
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from efda._client import Client
from efda._daemon import DaemonConnection
from efda._errors import AlreadyExists, Unavailable
from efda._keys import StrPath
from efda._socket_channel import SocketChannel
from efda._target import Target

# Runs the daemon until a line comes on standard input, or that closes, as it does however the
# interpreter dies. Then it removes the folder $1, if there is one.
_WARDEN = """
folder=$1; shift
exec 3<&0
"$@" 3<&- & daemon=$!
{ read -r _ <&3; kill "$daemon"; } & watcher=$!
wait "$daemon"
kill "$watcher" 2>/dev/null
[ -z "$folder" ] || rm -rf -- "$folder"
"""

_START_SECONDS = 60
_LONGEST_FOLDER = 64  # The path of a socket holds 107 bytes.


def find_program() -> str | None:
    if given := os.environ.get("EFDAD"):
        return shutil.which(given)
    with contextlib.suppress(ModuleNotFoundError):
        import efda_native

        if bundled := shutil.which(efda_native.program("efdad")):
            return bundled
    return shutil.which("efdad")


class _Process:
    """Stops the daemon when it is dropped, if not before."""

    def __init__(self, program: str, state_dir: Path, is_temporary: bool) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [program, "--state-dir", str(state_dir), "--log-level", "error"]
        self._warden = subprocess.Popen(
            ["/bin/sh", "-c", _WARDEN, "efda", state_dir if is_temporary else "", *command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,  # Interrupting a notebook's cell must not reach it.
        )
        self.stop = weakref.finalize(self, _stop, self._warden, self._log, os.getpid())

    def await_start(self, target: Target) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(target):
            if self._warden.poll() is not None or time.monotonic() > deadline:
                log = os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace")
                self.stop()
                raise Unavailable(f"efdad did not start: {log.strip()}")


def _answers(target: Target) -> bool:
    try:
        SocketChannel(replace(target, connect_timeout=0.05)).close()
    except Unavailable:
        return False
    return True


def _stop(warden: "subprocess.Popen[bytes]", log: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:  # A forked child leaves it running.
        warden.communicate(b"\n")
    log.close()


class PrivateDaemon(Client):
    """A client whose daemon ends with it, or with the interpreter. See `start`."""

    def __init__(self, state_dir: StrPath | None = None, program: StrPath | None = None) -> None:
        found = shutil.which(program) if program else find_program()
        if found is None:
            raise Unavailable(
                f"cannot find {program or os.environ.get('EFDAD') or 'efdad'}: install it, "
                "put its folder on PATH, or set EFDAD to its path"
            )

        is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        folder = state_dir or tempfile.mkdtemp(prefix="efda-", dir=None if is_short else "/tmp")
        self.state_dir = Path(folder).expanduser().absolute()

        target = Target(self.state_dir)
        if state_dir and _answers(target):
            raise AlreadyExists(f"a daemon is running {target} already; use efda.Client for it")

        self._process = _Process(found, self.state_dir, is_temporary=not state_dir)
        self._process.await_start(target)
        self._connection = DaemonConnection(target, self._process)

    def close(self) -> None:
        """Stops the daemon."""
        super().close()
        self._process.stop()

    def __reduce__(self) -> tuple[Any, ...]:
        return Client, (self.state_dir,)


def start(state_dir: StrPath | None = None, *, program: StrPath | None = None) -> PrivateDaemon:
    """Starts a daemon, and returns its client.

    It runs until `close`, until the client and all its models are dropped, or until the interpreter
    ends in any way. Its models go with it, unless `state_dir` is given. The program is `program`,
    $EFDAD, the wheel's own, or efdad on PATH.
    """
    return PrivateDaemon(state_dir, program)
