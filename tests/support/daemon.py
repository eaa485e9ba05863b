"""A real efdad process, which a test can stop, kill and start again."""

import signal
import subprocess
from collections.abc import Callable

from support import usage
from support.cli import Cli, Process, run
from support.waiting import PATIENCE_SECONDS, wait_until

SOCKETS = ("feed", "posteriors", "control")
FATES = ("learned", "scored", "corrected", "retracted", "waiting", "duplicates", "shed")
ON_LOOPBACK = [word for name in SOCKETS for word in (f"--{name}", "tcp://127.0.0.1:*")]


class Daemon:
    def __init__(self, state_dir, options=(), client_options=()):
        self.state_dir = state_dir
        self.options = ["--state-dir", state_dir, *options]
        self.efda = Cli("--state-dir", state_dir, *client_options)
        self.process = None
        self.process_options = {}  # For Popen, from the next start on.
        self._log_path = state_dir.with_suffix(".log")

    def launch(self):
        with self._log_path.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = Process("efdad", *self.options, **streams, **self.process_options)

    def start(self):
        """Returns once the daemon answers."""
        self.launch()
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, self.log
        return self.efda("status", "--wait", 0, status=None).status == 0

    def refusal_to_start(self):
        """Why it does not start."""
        return run("efdad", *self.options, status=1).err

    def stop(self, how=signal.SIGTERM):
        """It must end with status 0 or, for SIGKILL, have been running until now."""
        process, self.process = self.process, None
        with process:
            process.send_signal(signal.SIGCONT)
            process.send_signal(how)
            status = process.wait(PATIENCE_SECONDS)
        assert status == (-how if how == signal.SIGKILL else 0), f"status {status}:\n{self.log}"

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    @property
    def log(self):
        return self._log_path.read_text()

    def resident_bytes(self):
        assert self.process.poll() is None, self.log
        return usage.resident_bytes(self.process.pid)

    def stored_bytes(self, folder=""):
        """The size of the state directory, or of a folder in it."""
        return usage.folder_bytes(self.state_dir / folder)

    def assert_within_budget(self):
        """Its resident memory has never passed the budget by more than a tenth."""
        budget = self.status()["resources"]["memory_budget_bytes"]
        usage.assert_peak_below(self.process.pid, 1.1 * budget)

    def status(self):
        return self.efda.json("status")

    def show(self, model="default"):
        return self.efda.json("show", "--model", model)

    def quality(self, model="default"):
        return self.efda.json("quality", "--model", model)

    def counters(self):
        """Checks that they add up."""
        counters = self.status()["counters"]
        fates = [counters[name] for name in FATES]
        assert counters["received"] == sum(fates) + sum(counters["refused"].values())
        return counters

    def wait_for(self, counter, value):
        """Returns all counters, once this one has reached exactly that value."""
        wait_until(lambda: self.counters()[counter] >= value)
        counters = self.counters()
        assert counters[counter] == value
        return counters


MakeDaemon = Callable[..., Daemon]  # The fixture make_daemon.
