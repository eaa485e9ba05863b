"""Labels in the caller's own type. The daemon knows a class only by its text."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda._texts import text_of

_BOOLEANS = {"true": True, "false": False}
_WHOLE = re.compile(r"-?[0-9]+\.0")


@dataclass(frozen=True)
class Classes:
    """Sorted, as in scikit-learn."""

    labels: list[Any]
    places: dict[str, int]  # By text.
    array: NDArray[Any]
    arrived: list[Any]  # The labels in the order in which their texts were given.


def usual_spelling(text: str) -> str:
    """The daemon takes true, TRUE, 1 and 1.0 for one class, and names it as it first came."""
    if (truth := _BOOLEANS.get(text.lower())) is not None:
        return str(int(truth))
    return text[:-2] if _WHOLE.fullmatch(text) else text


class Labels:
    def __init__(self, known: Sequence[str], parse: Callable[[str], Any] | None = None) -> None:
        """`known` are the model's classes so far. `parse` reads those that are not given here."""
        self.parse = parse
        self._given: dict[str, Any] = {}  # By the usual spelling, as is the next.
        self._names: dict[str, str] = {}  # The model's own.
        self._spelt: dict[Any, tuple[str, str]] = {}  # A label's text, and its usual spelling.
        self._announced: tuple[str, ...] = ()
        self._latest: tuple[tuple[str, ...], Classes] | None = None
        self.meet(known)

    def meet(self, known: Sequence[str]) -> None:
        """Takes note of the model's classes, so that True in a setting names a class "TRUE"."""
        self._names = {usual_spelling(text): text for text in reversed(known)}
        labels = zip(self._read(known), known, strict=True)
        self._spelt = {label: (text, usual_spelling(text)) for label, text in labels}

    def spell(self, label: Any) -> str:
        """The label's text. From now on that text, in any spelling, reads as this label."""
        text, usual = self._spelt.get(label) or self._first_spelling(label)
        if text and type(self._given.get(usual)) is not type(label):
            self._given[usual] = label
            self._latest = None
        return text

    def announce(self, labels: Iterable[Any]) -> None:
        """Lists these among the classes, even before the model has met them."""
        self._announced = tuple(dict.fromkeys([*self._announced, *map(self.spell, labels)]))

    def classes(self, texts: Iterable[str]) -> Classes:
        known = tuple(texts)
        key = (*known, *self._announced)
        latest = self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = (key, self._sort(self._with_announced(known)))
        return latest[1]

    def _first_spelling(self, label: Any) -> tuple[str, str]:
        text = text_of(label)
        usual = usual_spelling(text)
        if not isinstance(label, str):
            text = self._names.get(usual, text)
        if text:  # Each NaN would be a new key.
            self._spelt[label] = (text, usual)
        return text, usual

    def _with_announced(self, known: Sequence[str]) -> list[str]:
        awaited = {usual_spelling(text): text for text in self._announced}
        for text in known:
            awaited.pop(usual_spelling(text), None)
        return [*dict.fromkeys(known), *awaited.values()]

    def _sort(self, texts: list[str]) -> Classes:
        by_text = dict(zip(texts, self._read(texts), strict=True))
        try:
            texts = sorted(texts, key=by_text.__getitem__)
        except TypeError:
            texts = sorted(texts)

        labels = [by_text[text] for text in texts]
        places = {text: k for k, text in enumerate(texts)}
        return Classes(labels, places, _array_of(labels), list(by_text.values()))

    def _read(self, texts: Sequence[str]) -> list[Any]:
        """Classes from elsewhere take the type of those given here, or else what they look like."""
        usuals = list(map(usual_spelling, texts))
        read = {
            text: self._given[usual]
            for text, usual in zip(texts, usuals, strict=True)
            if usual in self._given
        }
        foreign = [text for text in texts if text not in read]
        read |= zip(foreign, self._read_foreign(foreign), strict=True)

        # A model of release 0.1.0 can have both "TRUE" and "1". Only their texts tell those apart.
        labels = [read[text] for text in texts]
        return list(texts) if len(set(labels)) < len(labels) else labels

    def _read_foreign(self, texts: list[str]) -> list[Any]:
        if self.parse:
            return list(map(self.parse, texts))
        like = type(next(reversed(self._given.values()), None))
        return texts if issubclass(like, str) else [_cast(one, like) for one in _guess(texts)]


def _guess(texts: list[str]) -> list[Any]:
    """Booleans, integers or floats if all are written as Python writes those; else the texts."""
    usuals = list(map(usual_spelling, texts))
    if set(usuals) <= {"0", "1"} and any(text.lower() in _BOOLEANS for text in texts):
        return [usual == "1" for usual in usuals]

    numbers = [usual_spelling(text) if text.lower() in _BOOLEANS else text for text in texts]
    readers: list[Callable[[str], Any]] = [int, float]
    for read in readers:
        try:
            labels = [read(text) for text in numbers]
        except ValueError:
            continue
        if all(map(_is_spelt, labels, numbers)):
            return labels
    return texts


def _is_spelt(label: Any, text: str) -> bool:
    return bool(label == label and text in (str(label), text_of(label)))


def _cast(label: Any, like: type) -> Any:
    """Unless that would change its value."""
    if isinstance(label, str) or like not in (bool, int, float, *np.sctypeDict.values()):
        return label
    try:
        with np.errstate(all="ignore"):
            cast = like(label)
    except (OverflowError, TypeError, ValueError):
        return label
    return cast if usual_spelling(text_of(cast)) == usual_spelling(text_of(label)) else label


def _array_of(labels: list[Any]) -> NDArray[Any]:
    if all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
        array = np.array(labels)
        are_integers = bool(labels) and all(isinstance(one, int | np.integer) for one in labels)
        if not (are_integers and array.dtype.kind == "f"):  # As with both -1 and 2**63.
            return array
    return np.fromiter(labels, object, len(labels))
