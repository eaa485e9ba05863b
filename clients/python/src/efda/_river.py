"""River's interface: one event at a time, as a dictionary."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from efda._connection import Connection
from efda._errors import Refusal, RefusedRows, error_of
from efda._labels import Classes, Labels
from efda._posteriors import Posteriors
from efda._reader import Reader
from efda._sender import Receipt
from efda.v1.control_pb2 import Reply


class OneByOne(ABC):
    # River reads these.
    _supervised = True
    _multiclass = True

    name: str
    _connection: Connection
    _labels: Labels
    _spell: Callable[[Any], str]
    _learning: Reader
    _scoring: Reader

    def __new__(cls, *_: Any) -> Any:
        _introduce_to_river()
        return super().__new__(cls)

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: float | None = None) -> None:
        """With a daemon, it returns once the event is on disk. A Trainer is quicker for many."""
        if not self._learn_directly(x, y, w):
            self.learn(self._learning.read_one(x), [y], sample_weight=None if w is None else [w])

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Any, float]:
        if (direct := self._predict_directly(x)) is None:
            (event,) = self.posteriors(self._scoring.read_one(x), top=0)
            return event.posterior

        classes, probabilities, _ = direct
        posterior = dict.fromkeys(classes.labels, 0.0)
        posterior.update(zip(classes.arrived, probabilities))  # noqa: B905
        return posterior

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        """None until two classes are known, and where the model abstains."""
        if (direct := self._predict_directly(x)) is None:
            (event,) = self.posteriors(self._scoring.read_one(x))
            return event.predicted

        classes, _, decision = direct
        return None if decision is None else classes.arrived[decision]

    def _learn_directly(self, x: Mapping[Any, Any], y: Any, w: float | None) -> bool:
        """An engine in this process reads plain values itself, which saves most of the time."""
        engine = self._connection.engine
        if not engine or self._connection.is_heard or self._learning.schema.may_pool():
            return False
        try:
            answer = engine.learn_one(self.name, x, self._spell(y), w)
        except TypeError:  # The usual way says what is wrong with the label or the weight.
            return False
        if not answer:
            return answer is not None

        reply = Reply.FromString(answer)
        if reply.HasField("error"):
            raise error_of(reply.error)
        raise RefusedRows([Refusal.of(one, 0) for one in reply.outcome.refusals], 1, 1)

    def _predict_directly(
        self, x: Mapping[Any, Any]
    ) -> tuple[Classes, list[float], int | None] | None:
        engine = self._connection.engine
        if not engine or self._scoring.schema.may_pool():
            return None
        answer = engine.predict_one(self.name, x)
        return answer and (self._labels.classes(answer[0]), answer[1], answer[2])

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
