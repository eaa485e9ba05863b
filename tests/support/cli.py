"""Runs the programs as a user does."""

import json
import os
import signal
import subprocess
from dataclasses import dataclass

from support import BIN_DIR
from support.waiting import PATIENCE_SECONDS


@dataclass
class Result:
    status: int
    data: bytes  # Standard output.
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.data.splitlines()]


class Process(subprocess.Popen):
    """A running program with a pipe on each side. Leaving a `with` block kills it."""

    def __init__(self, program, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        super().__init__([BIN_DIR / program, *map(str, arguments)], bufsize=0, **pipes | options)

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)

    def write(self, text):
        rest = memoryview(text.encode())
        while rest:
            rest = rest[self.stdin.write(rest) :]

    def read_json(self):
        return json.loads(self.stdout.readline())

    def pause(self):
        """Returns once all of its threads have stopped."""
        self.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOWAIT)

    def finish(self, stdin=b"", status=0):
        """Ends the input and checks the exit status, unless `status` is None."""
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        out, err = self.communicate(stdin, timeout=PATIENCE_SECONDS)
        result = Result(self.returncode, out, err.decode())

        assert "Sanitizer" not in result.err and "runtime error" not in result.err, result.err
        assert status in (None, result.status), f"status {result.status}: {result.err}"
        return result


def run(program, *arguments, stdin=b"", status=0, **options):
    with Process(program, *arguments, **options) as process:
        return process.finish(stdin, status)


class Cli:
    """`efda`, with the options that every command gets."""

    def __init__(self, *common):
        self.common = common

    def __call__(self, *arguments, **options):
        return run("efda", *arguments, *self.common, **options)

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options).json

    def start(self, *arguments, **options):
        return Process("efda", *arguments, *self.common, **options)

    def subscribe(self, *arguments, **options):
        """Returns once the subscription is live."""
        process = self.start("subscribe", *arguments, **options)
        assert b"subscribed" in process.stderr.readline()
        return process
