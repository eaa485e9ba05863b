"""A pseudo-terminal, for what programs show only to people."""

import os
import pty
import re
import select
import struct
import termios
from fcntl import ioctl

from support.waiting import wait_until


class Terminal:
    """Give `device` to a program as one of its streams, and `environment` as its environment."""

    def __init__(self, columns=100, rows=40):
        self._far_end, self.device = pty.openpty()
        ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
        self._received = b""

    def __enter__(self):
        return self

    def __exit__(self, *error):
        os.close(self._far_end)
        os.close(self.device)

    def type(self, keys):
        os.write(self._far_end, keys.encode())

    def output(self):
        """All that has been written to it so far."""
        while select.select([self._far_end], [], [], 0)[0]:
            self._received += os.read(self._far_end, 65536)
        return self._received.decode(errors="replace")

    def wait_for(self, pattern):
        return wait_until(lambda: re.search(pattern, self.output()))

    def lines(self):
        """What stays visible of programs that draw only by erasing a line, or the whole screen."""
        screen = self.output().split("\x1b[H")[-1]
        lines = [line.split("\r\x1b[K")[-1] for line in screen.split("\r\n")]
        return [re.sub(r"\x1b\[(\?7[hl]|[01]m|J)", "", line) for line in lines]
