"""The client of efdad, an online classifier.

client = efda.Client()  # Or efda.embedded(), with no daemon.
model = client.create("fruit", kind="lda")
model.partial_fit(X, y)
model.predict_proba(X)
"""

from typing import TYPE_CHECKING

from efda._client import Client
from efda._embedded import Embedded, embedded
from efda._errors import (
    AlreadyExists,
    Error,
    Forbidden,
    Invalid,
    NotFound,
    Refusal,
    RefusedRows,
    Unavailable,
)
from efda._model import Model
from efda._posteriors import Posterior, Posteriors, Term
from efda._private import PrivateDaemon, start
from efda._publisher import Publisher
from efda._reports import Table
from efda._sender import Receipt
from efda._subscription import AlarmSubscription, Subscription
from efda._trainer import Trainer

__version__ = "0.1.0"

# Without Classifier, so that `from efda import *` does not need scikit-learn.
__all__ = [
    "AlarmSubscription",
    "AlreadyExists",
    "Client",
    "Embedded",
    "Error",
    "Forbidden",
    "Invalid",
    "Model",
    "NotFound",
    "Posterior",
    "Posteriors",
    "PrivateDaemon",
    "Publisher",
    "Receipt",
    "Refusal",
    "RefusedRows",
    "Subscription",
    "Table",
    "Term",
    "Trainer",
    "Unavailable",
    "embedded",
    "start",
]

if TYPE_CHECKING:
    from efda._classifier import Classifier as Classifier
else:

    def __getattr__(name: str) -> type:
        if name != "Classifier":
            raise AttributeError(f"module 'efda' has no attribute {name!r}")
        try:
            from efda._classifier import Classifier
        except ImportError as error:
            raise ImportError("efda.Classifier needs scikit-learn 1.6 or later") from error
        return Classifier
