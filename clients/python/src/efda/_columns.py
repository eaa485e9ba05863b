"""Warns of columns that a prediction leaves out."""

import difflib
import inspect
import warnings
from collections.abc import Callable

from efda._features import Features
from efda._reports import Report


class ColumnCheck:
    """For one model. It asks the daemon only about names that it has not met before."""

    def __init__(self) -> None:
        self._met: set[bytes] = set()

    def warn_of_unknown(self, features: Features, summary: Callable[[], Report]) -> None:
        names = features.given_names()
        fresh = [name for name in names if name not in self._met]
        known = summary()["features"] if fresh else {}
        if not known:
            return

        texts = [name.decode(errors="replace") for name in fresh]
        unknown = [text for text in texts if text not in known]
        if unknown:
            absent = sorted(known.keys() - {name.decode(errors="replace") for name in names})
            listed = ", ".join(_with_hint(name, absent) for name in unknown[:10])
            more = ", ..." if len(unknown) > 10 else ""
            message = f"left out, since the model has no such feature: {listed}{more}"
            warnings.warn(message, stacklevel=_callers_level())
        self._met.update(fresh)


def _with_hint(name: str, features: list[str]) -> str:
    close = difflib.get_close_matches(name.lower(), features, n=1)
    return f"{name!r} (did you mean {close[0]!r}?)" if close else repr(name)


def _callers_level() -> int:
    """The `stacklevel` of the first frame outside this package."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
