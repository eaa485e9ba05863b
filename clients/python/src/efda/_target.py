"""Which daemon a client talks to, as whom, and how patiently."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path

import zmq

from efda._errors import Forbidden, Invalid, Unavailable
from efda._keys import Keys

_TCP = re.compile(r"tcp://(.+):(\d+)")
_EVERY_INTERFACE = ("0.0.0.0", "[::]")


def default_state_dir() -> Path:
    if given := os.environ.get("EFDA_STATE_DIR"):
        return Path(given)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "efda"


def host_of(endpoint: str) -> str | None:
    """None for ipc."""
    if endpoint.startswith("ipc://"):
        return None
    if match := _TCP.fullmatch(endpoint):
        return match[1]
    raise Invalid(f"{endpoint!r} is not an endpoint such as ipc://PATH or tcp://127.0.0.1:5555")


def seen_from(control: str, bound: str) -> str:
    """Where to reach a socket that the daemon has bound, perhaps to every interface."""
    host, control_host = host_of(bound), host_of(control)
    if host not in _EVERY_INTERFACE:
        return bound
    reachable = "127.0.0.1" if control_host in (None, host) else control_host
    return f"tcp://{reachable}:{bound.rpartition(':')[2]}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Target:
    state_dir: Path
    control: str | None = None  # In place of the state directory's.
    keys: Keys | None = None
    connect_timeout: float = 2
    timeout: float = 60

    def find_control(self) -> str | None:
        """None if no daemon has been started in the state directory yet."""
        if self.control is not None:
            return self.control.replace("tcp://localhost:", "tcp://127.0.0.1:")
        try:
            noted = (self.state_dir / "control.endpoint").read_text()
        except FileNotFoundError:
            return None
        return seen_from(noted, noted)

    def connect(self, socket: "zmq.Socket[bytes]", endpoint: str) -> None:
        if (host := host_of(endpoint)) is not None:
            socket.ipv6 = host.startswith("[")
            if self.keys:
                self.keys.secure(socket)
            elif not _is_loopback(host):
                raise Forbidden(
                    f"{endpoint} is beyond ipc and loopback, so it needs key and server_key"
                )

            # A host that has vanished is noticed in about a minute.
            socket.tcp_keepalive, socket.tcp_keepalive_cnt = 1, 3
            socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 30, 10

        socket.reconnect_ivl = 20
        socket.reconnect_ivl_max = 250
        try:
            socket.connect(endpoint)
        except zmq.ZMQError as error:
            raise Invalid(f"cannot connect to {endpoint}: {error.strerror}") from None

    def no_daemon(self) -> Unavailable:
        option = f"--control {self.control}" if self.control else f"--state-dir {self.state_dir}"
        return Unavailable(
            f"no daemon answers {self}; start one with `efdad {option}`, "
            "or a private one with efda.start()"
        )

    def __str__(self) -> str:
        return f"at {self.control}" if self.control else f"in {self.state_dir}"
