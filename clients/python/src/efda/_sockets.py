"""ZeroMQ sockets, as many as the process's hard limit on open files allows."""

import contextlib
import errno
import functools
import os
import resource

import zmq

from efda._errors import Unavailable

# For a socket, its monitor and its connection. ZeroMQ opens that in the background, where a lack of
# descriptors would look like a daemon that does not answer.
_SPARE_DESCRIPTORS = 16


def open_socket(kind: int) -> "zmq.Socket[bytes]":
    """Raises the soft limit if descriptors are short."""
    while not _has_spare_descriptors():
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == hard:
            raise Unavailable(
                f"this process has reached its limit of {soft} open files; close some publishers "
                "or clients, or raise the hard limit (ulimit -Hn, or LimitNOFILE in a service)"
            )
        raised = 2 * soft if hard == resource.RLIM_INFINITY else min(2 * soft, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
    return _context_of(os.getpid()).socket(kind)


@functools.cache
def _context_of(process: int) -> "zmq.Context[zmq.Socket[bytes]]":
    """Not pyzmq's shared one, whose limit of 1,023 sockets is fixed once anyone has used it."""
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
    context.set(zmq.MAX_SOCKETS, context.get(zmq.SOCKET_LIMIT))
    return context


def _has_spare_descriptors() -> bool:
    with contextlib.ExitStack() as spares:
        try:
            for _ in range(_SPARE_DESCRIPTORS):
                spares.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        except OSError as error:
            return error.errno != errno.EMFILE
    return True
