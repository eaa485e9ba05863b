"""Labels in the caller's own type. The daemon knows a class only by its text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda._texts import text_of

_BOOLEANS = {"True": True, "False": False, "true": True, "false": False}


@dataclass(frozen=True)
class Classes:
    """Sorted, as in scikit-learn."""

    labels: list[Any]
    places: dict[str, int]  # By text.
    array: NDArray[Any]


class Labels:
    def __init__(self, known: Sequence[str], parse: Callable[[str], Any] | None = None) -> None:
        """`known` are the model's classes so far. `parse` reads those that are not given here."""
        self._parse = parse
        self._given: dict[str, Any] = {}
        self._announced: tuple[str, ...] = ()
        self._latest: tuple[tuple[str, ...], Classes] | None = None

        # So that True joins a class "true" that came from a file, and 1 a class "1.0".
        self._texts = dict(zip(self._read(known), known, strict=True))

    def spell(self, label: Any) -> str:
        """The label's text. From now on that text reads as this label."""
        text = self._texts.get(label) or text_of(label)
        if text and type(self._given.get(text)) is not type(label):
            self._given[text] = label
            self._texts[label] = text
            self._latest = None
        return text

    def announce(self, labels: Iterable[Any]) -> None:
        """Lists these among the classes, even before the model has met them."""
        self._announced = tuple(dict.fromkeys([*self._announced, *map(self.spell, labels)]))

    def classes(self, texts: Iterable[str]) -> Classes:
        key = (*texts, *self._announced)
        latest = self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = (key, self._sort(list(dict.fromkeys(key))))
        return latest[1]

    def _sort(self, texts: list[str]) -> Classes:
        by_text = dict(zip(texts, self._read(texts), strict=True))
        try:
            texts = sorted(texts, key=by_text.__getitem__)
        except TypeError:
            texts = sorted(texts)

        labels = [by_text[text] for text in texts]
        return Classes(labels, {text: k for k, text in enumerate(texts)}, _array_of(labels))

    def _read(self, texts: Sequence[str]) -> list[Any]:
        """Classes from elsewhere take the type of those given here, or else what they look like."""
        foreign = [text for text in texts if text not in self._given]
        like = type(next(reversed(self._given.values()), None))
        if self._parse:
            labels = list(map(self._parse, foreign))
        elif issubclass(like, str):
            labels = foreign
        else:
            labels = [_cast(label, like) for label in _guess(foreign)]

        read = dict(zip(foreign, labels, strict=True)) | self._given
        return [read[text] for text in texts]


def _guess(texts: list[str]) -> list[Any]:
    """Booleans, integers or floats if all are written as Python writes those; else the texts."""
    readers: list[Callable[[str], Any]] = [_BOOLEANS.__getitem__, int, float]
    for read in readers:
        try:
            labels = [read(text) for text in texts]
        except (KeyError, ValueError):
            continue
        if len(set(labels)) == len(labels) and all(map(_is_spelt, labels, texts)):
            return labels
    return texts


def _is_spelt(label: Any, text: str) -> bool:
    return text in _BOOLEANS or (label == label and text in (str(label), text_of(label)))


def _cast(label: Any, like: type) -> Any:
    if isinstance(label, str) or not issubclass(like, float | np.number | np.bool_):
        return label
    cast = np.array(label).astype(like)[()]
    return like(cast) if text_of(cast) == text_of(label) else label


def _array_of(labels: list[Any]) -> NDArray[Any]:
    if all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))
