"""The way in: a daemon, and its models."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, overload

from efda._connection import Connection
from efda._daemon import DaemonConnection
from efda._errors import AlreadyExists, Invalid
from efda._files import Destination, ModelFile, writing
from efda._keys import Keys, StrPath
from efda._model import DEFAULT, Model
from efda._reports import Report, plain, summary_of
from efda._settings import declarations_of, settings_of
from efda._target import Target, default_state_dir
from efda.v1.control_pb2 import Request
from efda.v1.model_pb2 import Spec


class Client:
    """A running daemon. Threads can share a client and its models, and both can be pickled."""

    _connection: Connection

    def __init__(
        self,
        state_dir: StrPath | None = None,
        *,
        control: str | None = None,
        key: StrPath | None = None,
        server_key: StrPath | None = None,
        connect_timeout: float = 2,
        timeout: float = 60,
    ) -> None:
        """Finds the daemon at `control`, in `state_dir`, or in the default state directory.

        `key` is a secret key's file, and `server_key` the daemon's public key or its file.
        It looks for `connect_timeout` seconds. After that, the daemon may be busy, restarting or
        unable to store for `timeout` seconds.
        """
        if state_dir is not None and "://" in str(state_dir):
            raise Invalid(f"{state_dir} is an endpoint: give it as control=")
        folder = Path(state_dir or default_state_dir()).expanduser().absolute()
        target = Target(folder, control, Keys.of(key, server_key), connect_timeout, timeout)
        self._connection = DaemonConnection(target)
        self._connection.channel()

    @classmethod
    def _of(cls, connection: Connection) -> Self:
        client = cls.__new__(cls)
        client._connection = connection
        return client

    def create(
        self,
        name: str,
        kind: str | None = None,
        features: Mapping[str, str] | None = None,
        *,
        exist_ok: bool = False,
        **settings: Any,
    ) -> Model:
        """As in create("wear", "efda", {"hours": "weibull(shape=3)"}, half_life=500).

        With `exist_ok`, a model of that name is taken as it is.
        """
        spec = Spec(kind=kind, features=declarations_of(features), settings=settings_of(settings))
        try:
            self._connection.command("create", {"model": name, "spec": spec})
        except AlreadyExists:
            if not exist_ok:
                raise
        return self.model(name)

    def model(self, name: str = DEFAULT, *, labels: Callable[[str], Any] | None = None) -> Model:
        """One that exists. `labels`, such as str, reads its classes, in place of a guess."""
        return Model(self._connection, name or DEFAULT, labels)

    def models(self, prefix: str = "") -> list[str]:
        """The names that start with `prefix`, in order."""
        names: list[str] = []
        while True:
            page = {"prefix": prefix, "after": names[-1] if names else ""}
            status = self._connection.ask(status=page).status
            names += [model.name for model in status.models]
            if not (status.more_models and status.models):
                return names

    def status(self) -> Report:
        """Health, endpoints, resources, counters, and summaries of the first 4,096 models."""
        status = self._connection.ask(status={}).status
        return plain(status) | {"models": [summary_of(model) for model in status.models]}

    def refusals(self, count: int = 20) -> list[Report]:
        """The latest, from any sender."""
        outcome = self._connection.ask(refusals={"count": count}).outcome
        return [plain(refusal) for refusal in outcome.refusals]

    def reset(self, name: str) -> None:
        """Makes a model forget all that it has learned."""
        self._connection.command("reset", {"model": name})

    def delete(self, name: str) -> None:
        self._connection.command("delete", {"model": name})

    @overload
    def backup(self, path: None = None) -> bytes: ...

    @overload
    def backup(self, path: Destination) -> None: ...

    def backup(self, path: Destination | None = None) -> bytes | None:
        """Every model with the events that it remembers.

        It is streamed to a path or an open binary file. Without either, it is returned.
        """
        pieces = self._connection.download(Request.Export(all_models=True))
        if path is None:
            return b"".join(pieces)
        with writing(path) as file:
            file.writelines(pieces)
        return None

    def load(self, file: ModelFile, name: str, *, replace: bool = False) -> Model:
        """Creates a model from an export."""
        self._connection.upload("import", {"model": name, "replace": replace}, file)
        return self.model(name)

    def restore(self, file: ModelFile, *, replace: bool = False) -> None:
        """Creates the models of a backup or an export, under their own names."""
        self._connection.upload("import", {"replace": replace}, file)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<efda.{type(self).__name__} {self._connection}>"
