"""The temporary models that River's ensembles make of a model."""

from collections.abc import Callable
from typing import Any, SupportsIndex

from efda._connection import Connection
from efda._model import Model
from efda._temporary import new_name


class Clone(Model):
    """Its model lasts as long as it does, and is copied with it."""

    def __init__(
        self, connection: Connection, file: bytes, parse: Callable[[str], Any] | None
    ) -> None:
        name = new_name()
        connection.upload("import", {"model": name}, file)
        connection.delete_with(self, name)
        super().__init__(connection, name, parse)

    @classmethod
    def of(cls, original: Model, is_empty: bool) -> "Clone":
        """Only the daemon knows which features were declared, so an empty one is a reset copy."""
        clone = cls(original._connection, original.export(), original._labels.parse)
        if clone.summary()["settings"].get("shadow_of"):
            clone.set(shadow_of=None)
        if is_empty:
            clone._command("reset")
            clone._attach(original._labels.parse)
        return clone

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return by_value(self)


def by_value(model: Model) -> tuple[Any, ...]:
    """For pickle and deepcopy."""
    state = {"_labels": model._labels, "_spell": model._spell}
    return Clone, (model._connection, model.export(), None), state
