"""River's interface: one event at a time, as a dictionary."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from efda._posteriors import Posteriors
from efda._reader import Reader
from efda._sender import Receipt


class OneByOne(ABC):
    # River reads these.
    _supervised = True
    _multiclass = True

    _learning: Reader
    _scoring: Reader

    def __new__(cls, *_: Any) -> Any:
        _introduce_to_river()
        return super().__new__(cls)

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: float | None = None) -> None:
        """Returns once the event is on disk. A Trainer is much quicker for many."""
        self.learn(self._learning.read_one(x), [y], sample_weight=None if w is None else [w])

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Any, float]:
        (event,) = self.posteriors(self._scoring.read_one(x), top=0)
        return event.posterior

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        """None until two classes are known, and where the model abstains."""
        (event,) = self.posteriors(self._scoring.read_one(x))
        return event.predicted

    def _get_params(self) -> dict[str, Any]:
        return {}

    @property
    def _raw_memory_usage(self) -> int:
        return int(self.summary()["memory_bytes"])

    @abstractmethod
    def learn(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Receipt: ...

    @abstractmethod
    def posteriors(self, X: Any, **settings: Any) -> Posteriors: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]: ...


@functools.cache
def _introduce_to_river() -> None:
    """Its metrics take only instances of its own base class."""
    with contextlib.suppress(ImportError):
        from river.base import Classifier

        Classifier.register(OneByOne)  # type: ignore[type-abstract]
