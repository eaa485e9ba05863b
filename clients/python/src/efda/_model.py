"""A handle on a model, in a daemon or in this process."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from efda._columns import ColumnCheck
from efda._connection import Connection
from efda._daemon import DaemonConnection
from efda._errors import Invalid, NotFound
from efda._events import Batch
from efda._features import Features
from efda._files import Destination, ModelFile, writing
from efda._labels import Labels
from efda._posteriors import Posteriors
from efda._publisher import Publisher
from efda._reader import Reader
from efda._reports import Report, plain, report_of, summary_of
from efda._river import OneByOne
from efda._schema import Schema
from efda._sender import Receipt
from efda._settings import declarations_of, settings_of
from efda._subscription import AlarmSubscription, Subscription
from efda._texts import text_of
from efda._trainer import Trainer
from efda._unnamed import prepare_for_feed
from efda.v1 import posteriors_pb2
from efda.v1.control_pb2 import Request

DEFAULT = "default"  # The one model that is created on first use.


class Model(OneByOne):
    """From Client.create or Client.model. It has no `fit`, so nothing wipes a model by accident.

    X is an array, a frame, a sparse matrix, a list of rows, of dictionaries or of texts, or a
    dictionary of columns. If rows are refused, RefusedRows is raised once the others are taken.
    """

    def __init__(
        self, connection: Connection, name: str, parse: Callable[[str], Any] | None
    ) -> None:
        self.name = name
        self._connection = connection
        self._attach(parse)

    def _attach(self, parse: Callable[[str], Any] | None) -> None:
        """Finds the model's classes and features."""
        self._columns = ColumnCheck()
        probe = self._probe()
        schema = Schema(self._connection, self.name)
        self._learning = Reader(schema, is_learned=True)
        self._scoring = Reader(schema, is_learned=False)
        self._labels = Labels(list(probe.classes), parse)

        # A regression's labels are endless, and do not come back.
        is_regression = any(table.name == "prediction" for table in probe.extras)
        self._spell: Callable[[Any], str] = text_of if is_regression else self._labels.spell

    def __repr__(self) -> str:
        return f"<efda.Model {self.name!r} {self._connection}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A daemon's model goes by its name. One in this process is copied."""
        from efda._clone import by_value

        return by_value(self) if self._connection.engine else super().__reduce_ex__(protocol)

    # Learning

    def partial_fit(
        self, X: Any, y: Any, classes: Iterable[Any] | None = None, sample_weight: Any = None
    ) -> "Model":
        """As in scikit-learn, but classes need no announcing. Returns once the rows are on disk."""
        if y is None:
            raise Invalid("partial_fit needs y; learn takes rows without labels")
        if classes is not None:
            self._labels.announce(classes)
        self.learn(X, y, sample_weight=sample_weight)
        return self

    def learn(
        self,
        X: Any,
        y: Any = None,
        *,
        ids: Any = None,
        sample_weight: Any = None,
        times: Any = None,
        soft_labels: Any = None,
    ) -> Receipt:
        """Scores each row, and then learns it if it has a label. Returns once all are on disk.

        A row with an id is remembered, for `label` and `retract`. `times` are datetimes or Unix
        seconds. `soft_labels` is a frame or dictionary, with each class's share of each row.
        """
        trainer = Trainer(self._connection.channel(), self.name, self._learning, self._spell)
        trainer.send(
            X, y, ids=ids, sample_weight=sample_weight, times=times, soft_labels=soft_labels
        )
        return trainer.flush()

    def serve(self, X: Any, ids: Any, *, times: Any = None) -> Posteriors:
        """Scores events, publishes their posteriors, and remembers them until their labels come.

        An event that the model has already gets the posterior that it was served then.
        """
        features = self._learning.read(X)
        messages: list[posteriors_pb2.Posteriors] = []
        trainer = Trainer(
            self._connection.channel(), self.name, self._learning, self._spell, messages
        )
        trainer.send(features, ids=ids, times=times)
        trainer.flush()

        # A request that had to be sent again has none for events that were not remembered.
        if not messages or sum(message.rows for message in messages) < len(features):
            return self._predict(Batch.of(self.name, self._spell, features, ids=ids), {})
        return Posteriors(messages, self._labels, features.index)

    def label(self, ids: Any, y: Any, *, sample_weight: Any = None) -> Receipt:
        """Gives or corrects the labels of earlier events."""
        return self.learn(None, y, ids=ids, sample_weight=sample_weight)

    def retract(self, ids: Any) -> Receipt:
        """Unlearns and erases events."""
        batch = Batch.of(self.name, self._spell, None, ids=ids)
        batch.retract = True
        trainer = Trainer(self._connection.channel(), self.name, self._learning, self._spell)
        trainer.send_batch(batch)
        return trainer.flush()

    def retract_where(self, column: str, value: Any) -> Report:
        """Retracts every remembered event that has this value, such as a customer's."""
        done = plain(self._command("retract", column=column, value=text_of(value)))
        return {key: done[key] for key in ("retracted", "others_remain", "approximate")}

    def trainer(self) -> Trainer:
        """For a stream of blocks: as `learn`, without waiting for the disk after each."""
        return Trainer(self._connection.new_channel(), self.name, self._learning, self._spell)

    def publisher(self) -> Publisher | Trainer:
        """For a stream of blocks to the feed. A model in this process gives its trainer."""
        if not isinstance(self._connection, DaemonConnection):
            return self.trainer()
        prepare_for_feed(self._learning.schema)
        return Publisher(self._connection, self.name, self._learning, self._spell)

    # Predicting

    @property
    def classes_(self) -> NDArray[Any]:
        """Sorted, as of now."""
        return Posteriors([self._probe()], self._labels).classes

    def predict(self, X: Any) -> NDArray[Any]:
        """None until two classes are known, and where the model abstains."""
        return self.posteriors(X).predicted

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        probabilities = self.posteriors(X, top=0).probabilities.astype(float)

        # They travel as float32, and scikit-learn's metrics check the sums as float64.
        totals = probabilities.sum(axis=1, keepdims=True)
        np.divide(probabilities, totals, out=probabilities, where=totals > 0)
        return probabilities

    def posteriors(self, X: Any, **settings: Any) -> Posteriors:
        """Scores rows and changes nothing. The settings are as for `set`, for these rows alone."""
        features = self._scoring.read(X)
        posteriors = self._predict(Batch(self.name, features), settings)
        if features is not X:  # Classifier checks names itself, and in River new ones are usual.
            self._columns.warn_of_unknown(features, self.summary)
        return posteriors

    def explain(self, X: Any, **settings: Any) -> Posteriors:
        """With the extras "explanation", "contributions" and "novelty", and with `terms`."""
        return self.posteriors(X, **{"outputs": "explanation,novelty"} | settings)

    def project(self, X: Any) -> NDArray[np.float64]:
        """Each row's coordinates along Fisher's directions."""
        extras = self.posteriors(X, outputs="coordinates").extras
        return extras["coordinates"].values if extras else np.empty((0, 0))

    def subscribe(self, timeout: float | None = None) -> Subscription:
        """Returns once it is live. Iterating over it ends after `timeout` seconds of silence."""
        return Subscription(self._connection, self.name, self._labels, timeout)

    def subscribe_alarms(self, timeout: float | None = None) -> AlarmSubscription:
        return AlarmSubscription(self._connection, self.name, timeout)

    # Looking

    def summary(self) -> Report:
        """The kind, settings, features and counts."""
        reply = self._connection.ask(show={"model": self.name, "summary_only": True})
        return summary_of(reply.report.summary)

    def show(self) -> Report:
        """The summary, with the "classes", and the "tables" of statistics and parameters."""
        return report_of(self._connection.ask(show={"model": self.name}).report)

    def quality(self, by: str = "") -> Report:
        """How good the served posteriors were, with drift alarms. "shadows" has theirs, by name.

        With a column `by`, "levels" has the same for each of its commonest values.
        """
        reply = self._connection.ask(quality={"model": self.name, "by": by})
        own, *shadows = reply.qualities.models
        return plain(own) | {"shadows": {shadow.model: plain(shadow) for shadow in shadows}}

    def event(self, id: Any) -> Report:
        """Its "features" and "label"; the Posterior that it was "served"; and the one of "now".

        Only the last has an explanation, which is that of today's model.
        """
        event = self._connection.ask(event={"model": self.name, "id": text_of(id)}).event
        shares = dict(zip(map(self._label_of, event.label), event.label.values(), strict=True))
        served, now = (
            next(iter(Posteriors([message], self._labels)), None)
            for message in (event.served, event.now)
        )
        return {
            "id": event.id,
            "unix_seconds": event.unix_seconds,
            "features": dict(sorted({**event.numbers, **event.texts}.items())),
            "label": shares if len(shares) > 1 else next(iter(shares), None),
            "label_is_default": event.label_is_default,
            "weight": event.weight,
            "served": served,
            "now": now,
        }

    def pending(self, count: int = 20, of_class: Any = None) -> list[Report]:
        """The pending events of which the model is least sure, or most probably of a class."""
        self._labels.meet(self._probe().classes)
        name = "" if of_class is None else self._spell(of_class)
        reply = self._connection.ask(pending={"model": self.name, "count": count, "of_class": name})
        events = [plain(event) for event in reply.pending.events]
        for event in events:
            text = event.pop("class_name")
            event["class"] = self._label_of(text) if text else None
        return events

    def snapshots(self) -> list[Report]:
        """The oldest first."""
        reply = self._connection.ask(snapshots={"model": self.name})
        return [plain(snapshot) for snapshot in reply.snapshots.snapshots]

    # Administering

    def set(self, **settings: Any) -> None:
        """Changes settings that do not touch what is learned. None takes one back."""
        self._labels.meet(self._probe().classes)
        done = self._command("set", settings=settings_of(settings, self._spell))
        if done.unknown_classes:
            unknown = ", ".join(map(repr, done.unknown_classes))
            warnings.warn(f"the model {self.name} has not seen {unknown} yet", stacklevel=2)

    def snapshot(self, name: str) -> None:
        """Keeps what the model has learned so far, for `rollback`."""
        self._command("snapshot", name=name)

    def delete_snapshot(self, name: str) -> None:
        self._command("snapshot", name=name, remove=True)

    def rollback(self, to: str | datetime) -> Report:
        """To a snapshot's name; or to the last one by a time, or by a time ago such as "2h".

        Says what it undid. A rollback to its "undo" takes it back.
        """
        done = self._command("rollback", to=to if isinstance(to, str) else str(to.timestamp()))
        self._learning.schema.refresh()
        return plain(done.undone)

    def promote(self) -> None:
        """For a shadow: it and its source change places. Handles stay with the names."""
        self._command("promote")
        self._learning.schema.refresh()

    def add_features(self, features: Mapping[str, str]) -> None:
        self._command("add_features", features=declarations_of(features))
        self._learning.schema.refresh()

    def rename_classes(self, names: Mapping[Any, Any], *, join: bool = False) -> bool:
        """With `join`, classes of the same name become one. True if the result is exact."""
        self._labels.meet(self._probe().classes)
        texts = {self._spell(old): self._spell(new) for old, new in names.items()}
        return not self._command("change_classes", names=texts, join=join).approximate

    def drop_classes(self, *labels: Any) -> bool:
        """Unlearns classes and their events. True if the result is exact."""
        return self.rename_classes(dict.fromkeys(labels))

    def export(self, path: Destination | None = None) -> bytes:
        """The model file, for `merge` and Client.load. It is also written to `path`, if given."""
        data = b"".join(self._connection.download(Request.Export(model=self.name)))
        if path is not None:
            with writing(path) as file:
                file.write(data)
        return data

    def merge(self, other: "Model | ModelFile") -> Report:
        """Adds the statistics of a model or model file. Those that it has already count once."""
        file = other.export() if isinstance(other, Model) else other
        done = plain(self._connection.upload("merge", {"model": self.name}, file))
        return {key: done[key] for key in done if key.endswith("_shards") or key == "approximate"}

    def clone(
        self, new_params: Mapping[str, Any] | None = None, include_attributes: bool = False
    ) -> "Model":
        """As in River: an empty model like this one, which is deleted with the handle.

        `new_params` are as for `set`. With `include_attributes`, it keeps what has been learned.
        """
        from efda._clone import Clone

        clone = Clone.of(self, is_empty=not include_attributes)
        if new_params:
            clone.set(**new_params)
        return clone

    def _command(self, command: str, **arguments: Any) -> Any:
        return self._connection.command(command, {"model": self.name, **arguments})

    def _label_of(self, text: str) -> Any:
        classes = self._labels.classes(self._probe().classes)
        return classes.labels[classes.places[text]]

    def _predict(self, batch: Batch, settings: dict[str, Any]) -> Posteriors:
        first_draw = settings.pop("first_draw", None)
        messages = self._score(batch, settings_of(settings, self._spell), first_draw)
        if not messages:  # No rows still have their columns.
            messages = [posteriors_pb2.Posteriors(classes=self._probe().classes)]
        return Posteriors(messages, self._labels, batch.features.index)

    def _probe(self) -> posteriors_pb2.Posteriors:
        """The posterior of a row without features, which names the classes far sooner than show."""
        return self._score(Batch(self.name, Features(np.empty((1, 0)))), {}, 0)[0]

    def _score(
        self, batch: Batch, settings: dict[str, str], first_draw: int | None
    ) -> list[posteriors_pb2.Posteriors]:
        try:
            return self._connection.predict(batch, settings, first_draw)
        except NotFound:
            if self.name != DEFAULT:
                raise
            return [posteriors_pb2.Posteriors(rows=len(batch), coverage=[{"rows": len(batch)}])]
