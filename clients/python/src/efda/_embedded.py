"""A client whose models live in this process."""

from typing import Any

from efda._client import Client
from efda._engine import EngineConnection


class Embedded(Client):
    """See `embedded`."""

    def __init__(self, backup: bytes | None = None) -> None:
        self._connection = EngineConnection()
        if backup is not None:
            self.restore(backup)

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedded, (self.backup(),)


def embedded() -> Embedded:
    """Returns a client that needs no daemon: the C++ engine runs in this process.

    Its models are in memory alone. To keep them, use `backup` or `export`, or pickle it.
    """
    return Embedded()
