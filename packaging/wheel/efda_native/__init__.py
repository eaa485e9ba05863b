"""efda's compiled parts: the module `engine`, and the programs efda and efdad."""

import os
import signal
import sys


def program(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), "bin", name)


def _become(name: str) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program(name), [name, *sys.argv[1:]])


def efda() -> None:
    _become("efda")


def efdad() -> None:
    _become("efdad")
