"""Settings and feature types, from Python's values to the daemon's texts."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from efda._texts import text_of
from efda.v1.model_pb2 import Spec


def settings_of(given: Mapping[str, Any], spell: Callable[[Any], str] = text_of) -> dict[str, str]:
    """A trailing underscore is dropped, as in lambda_."""
    return {
        key.removesuffix("_"): spell(value) if key == "default_label" else _text(value, spell)
        for key, value in given.items()
    }


def declarations_of(features: Mapping[str, str] | None) -> list[Spec.Feature]:
    return [Spec.Feature(name=name, type=kind) for name, kind in (features or {}).items()]


def _text(value: Any, spell: Callable[[Any], str]) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, timedelta):
        return f"{text_of(value.total_seconds())}s"
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    if isinstance(value, Mapping):
        return ",".join(_item(key, number, spell) for key, number in value.items())
    return text_of(value)


def _item(key: Any, number: float, spell: Callable[[Any], str]) -> str:
    """A class's prior, or the cost of a (true, decided) pair."""
    name = ">".join(map(spell, key if isinstance(key, tuple) else [key]))
    item = f"{name}:{text_of(number)}".replace("\\", "\\\\").replace('"', '\\"')
    return f'"{item}"' if "," in item else item
