"""A model that lasts as long as its Python object, and is pickled by value."""

import contextlib
import functools
import os
import secrets
import weakref
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from efda._client import Client
from efda._connection import Connection
from efda._errors import Error
from efda._model import Model
from efda._private import find_program, start
from efda._target import Target, default_state_dir


class TemporaryModel:
    def __init__(self, where: Mapping[str, Any], file: bytes | None = None) -> None:
        """`where` has the arguments of a Client."""
        self._where = where
        self._file = file  # Until it is first used after unpickling.
        self._model: Model | None = None

    def create(self, kind: str | None, features: Any, settings: Mapping[str, Any]) -> None:
        self._adopt(_client_for(self._where).create(new_name(), kind, features, **settings))

    def get(self) -> Model:
        if self._model is None:
            assert self._file is not None
            return self._adopt(_client_for(self._where).load(self._file, new_name()))
        return self._model

    def __reduce__(self) -> tuple[Any, ...]:
        return TemporaryModel, (self._where, self._file or self.get().export())

    def _adopt(self, model: Model) -> Model:
        self._model, self._file = model, None
        delete_with(self, model._connection.target, model.name)
        return model


def new_name() -> str:
    return f"temporary-{secrets.token_hex(8)}"


def delete_with(owner: object, target: Target, name: str) -> None:
    """Deletes the model when `owner` goes."""
    weakref.finalize(owner, _delete, target, name, os.getpid())


def _client_for(where: Mapping[str, Any]) -> Client:
    if any(where.values()) or os.environ.get("EFDA_STATE_DIR") or not find_program():
        return _shared_client(**{**where, "state_dir": where["state_dir"] or default_state_dir()})
    return _shared_daemon(os.getpid())


# An ensemble of a thousand models must not take a thousand sockets.
_shared_client = functools.lru_cache(maxsize=8)(Client)


@functools.cache
def _shared_daemon(process: int) -> Client:
    return start()


def _delete(target: Target, name: str, creator: int) -> None:
    """On a connection of its own, since the collector can run in the midst of a request."""
    if os.getpid() == creator and target.find_control():
        with contextlib.suppress(Error, OSError):
            brief = replace(target, connect_timeout=0.5, timeout=5)
            Connection(brief).command("delete", {"model": name})
