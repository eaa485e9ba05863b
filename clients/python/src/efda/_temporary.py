"""A model that lasts as long as its Python object, and is pickled by value."""

import functools
import importlib.util
import os
import secrets
from collections.abc import Mapping
from typing import Any

from efda._client import Client
from efda._embedded import Embedded
from efda._engine import shared_engine
from efda._model import Model
from efda._private import find_program, start
from efda._target import default_state_dir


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
        model._connection.delete_with(self, model.name)
        return model


def new_name() -> str:
    return f"temporary-{secrets.token_hex(8)}"


def _client_for(where: Mapping[str, Any]) -> Client:
    if not any(where.values()) and importlib.util.find_spec("efda_native"):
        return Embedded._of(shared_engine())
    if any(where.values()) or os.environ.get("EFDA_STATE_DIR") or not find_program():
        return _shared_client(**{**where, "state_dir": where["state_dir"] or default_state_dir()})
    return _shared_daemon(os.getpid())


# An ensemble of a thousand models must not take a thousand sockets.
_shared_client = functools.lru_cache(maxsize=8)(Client)


@functools.cache
def _shared_daemon(process: int) -> Client:
    return start()
