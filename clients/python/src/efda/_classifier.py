"""The scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from efda import _arrow, _shuffle
from efda._errors import Invalid, RefusedRows
from efda._features import Features
from efda._keys import StrPath
from efda._labels import usual_spelling
from efda._model import Model
from efda._reader import Names, is_records, is_texts
from efda._schema import number_of
from efda._temporary import TemporaryModel
from efda._texts import Texts, text_of, vector_of

_LEAST_WEIGHT = 1e-15  # The daemon refuses less, which boosting reaches.
_GROUPS = ("features", "settings")


def _unit_of(weights: NDArray[np.float64]) -> float | None:
    """Makes the rows count at least as Kish's effective sample size. For counts it is 1."""
    valid = weights[np.isfinite(weights) & (weights > 0)]
    if len(valid) == 0:
        return None

    shares = valid / valid.max()  # So equal weights become exactly 1.
    return min(1.0, float(valid.max() * np.average(shares, weights=shares)))


def _check_distinct(classes: Iterable[Any]) -> None:
    labels: dict[str, str] = {}
    for text in map(text_of, classes):
        if (first := labels.setdefault(usual_spelling(text), text)) != text:
            raise Invalid(f"the labels {first!r} and {text!r} are one class; keep one spelling")


def _learn_shuffled(model: Model, features: Features, y: Any, classes: Any, weights: Any) -> None:
    rows, weights = _shuffle.shuffled(features, Texts.of(y, "y"), weights)
    try:
        model.partial_fit(_shuffle.taken(features, rows), y[rows], classes, weights)
    except RefusedRows as error:
        given = {int(rows[refusal.row]): refusal for refusal in error.refusals}
        refusals = [replace(given[row], row=row) for row in sorted(given)]
        raise RefusedRows(refusals, error.refused, error.total) from None


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An efda model as a scikit-learn classifier. Each `fit` gets a temporary model of its own.

    Parameters
    ----------
    kind : str, optional
        Such as "lda" or "efda". The default is the daemon's.
    features : dict, optional
        Types by feature name, such as {"wear": "weibull(shape=3)"}.
    settings : dict, optional
        Such as {"estimate": "mle"}.
    state_dir, control, key, server_key : optional
        A daemon, as for Client. Without these the model is in this process; or, for the pure
        client, in the daemon of $EFDA_STATE_DIR or in a private one.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As usual.
    model_ : Model
        The temporary model, for `explain`, `show` and `export`.
    """

    classes_: NDArray[Any]
    _temporary: TemporaryModel
    _weight_unit: float | None = None  # The sample weight that counts as one row.

    def __init__(
        self,
        kind: str | None = None,
        *,
        features: Mapping[str, str] | None = None,
        settings: Mapping[str, Any] | None = None,
        state_dir: StrPath | None = None,
        control: str | None = None,
        key: StrPath | None = None,
        server_key: StrPath | None = None,
    ) -> None:
        self.kind = kind
        self.features = features
        self.settings = settings
        self.state_dir = state_dir
        self.control = control
        self.key = key
        self.server_key = server_key

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Classifier":
        """Starts from an empty model.

        A weight of 3 is as three copies of the row. Weights too small to be counts, such as
        shares that sum to 1, are relative. The default kind gets the rows in a shuffled order,
        unless a column or a half-life shows that theirs means something.
        """
        if self.__sklearn_is_fitted__():
            del self.classes_, self._temporary
        return self._learn(X, y, None, sample_weight, may_shuffle=True)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "Classifier":
        """A class need not be announced in `classes`. The first weights set the unit of all."""
        return self._learn(X, y, classes, sample_weight, may_shuffle=False)

    def _learn(
        self, X: Any, y: Any, classes: Any, sample_weight: Any, may_shuffle: bool
    ) -> "Classifier":
        is_first = not self.__sklearn_is_fitted__()
        if y is None:
            raise Invalid("Classifier requires y to be passed, but the target y is None")
        X, names = self._checked(X, reset=is_first)
        y = column_or_1d(_arrow.unwrapped(y), warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        if y.dtype.kind in "OU" and (y == "").any():
            raise Invalid("y has an empty text, which is no label")
        weights = self._counts_of(sample_weight, len(y), reset=is_first)

        known = [
            labels for labels in (classes, getattr(self, "classes_", None)) if labels is not None
        ]
        all_classes = unique_labels(y, *known)
        _check_distinct(all_classes)
        temporary = self._create() if is_first else self._temporary
        features = temporary.get()._learning.read(X, names)
        forgets = any("half_life" in key for key in self.settings or ())
        is_shuffled = may_shuffle and self.kind in (None, "auto") and not forgets
        learn = (
            _learn_shuffled
            if is_shuffled and not _shuffle.is_in_order(features)
            else Model.partial_fit
        )
        try:
            learn(temporary.get(), features, y, all_classes, weights)
        finally:  # Some rows may have been learned, though others were refused.
            if not is_first:
                self.classes_ = all_classes
        self.classes_, self._temporary = all_classes, temporary
        return self

    @property
    def model_(self) -> Model:
        check_is_fitted(self)
        model = self._temporary.get()
        model._labels.announce(self.classes_)  # Unpickling makes a new handle.
        return model

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self.model_.predict_proba(self._features_of(X))

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Finite even where a probability rounds to 0."""
        posteriors = self.model_.posteriors(self._features_of(X), outputs="log_posteriors", top=0)
        logs = posteriors.extras["log_posteriors"].values
        return np.where(np.isnan(logs), -np.inf, logs)

    def predict(self, X: Any) -> NDArray[Any]:
        """Follows the settings' costs. Where the model decides nothing, the most probable class."""
        posteriors = self.model_.posteriors(self._features_of(X))
        decisions = posteriors.decisions
        return self.classes_[np.where(decisions < 0, posteriors.probabilities.argmax(1), decisions)]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, each setting and feature is a parameter too, such as settings__alpha."""
        params: dict[str, Any] = super().get_params(deep)
        for group in _GROUPS if deep else ():
            if isinstance(params[group], Mapping):
                params |= {f"{group}__{key}": value for key, value in params[group].items()}
        return params

    def set_params(self, **params: Any) -> "Classifier":
        """settings__alpha and features__wear change one entry, so a grid can search over them."""
        entries = [key for key in params if key.startswith(tuple(f"{one}__" for one in _GROUPS))]
        super().set_params(**{key: params[key] for key in params if key not in entries})
        for key in entries:
            group, _, name = key.partition("__")
            setattr(self, group, {**(getattr(self, group) or {}), name: params[key]})
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def _create(self) -> TemporaryModel:
        where = {
            name: getattr(self, name) for name in ("state_dir", "control", "key", "server_key")
        }
        temporary = TemporaryModel(where)
        temporary.create(self.kind, self.features, self.settings or {})
        return temporary

    def _counts_of(self, sample_weight: Any, rows: int, reset: bool) -> NDArray[np.float64] | None:
        """scikit-learn's weights are relative, and the model's are numbers of rows."""
        if reset:
            self._weight_unit = None
        if sample_weight is None:
            return None

        if np.isscalar(sample_weight):
            sample_weight = np.full(rows, sample_weight)
        weights = vector_of(sample_weight, "sample_weight").astype(float)
        if reset and not weights.any():
            raise Invalid("sample_weight needs a weight that is not zero")

        if self._weight_unit is None:
            self._weight_unit = _unit_of(weights)
        counts = weights / (self._weight_unit or 1)
        return np.where((counts > 0) & (counts < _LEAST_WEIGHT), 0.0, counts)

    def _features_of(self, X: Any) -> Features:
        return self.model_._scoring.read(*self._checked(X))

    def _checked(self, X: Any, reset: bool = False) -> tuple[Any, Names]:
        """A frame keeps its types. Columns go by position, under the names that `fit` saw."""
        if isinstance(X, Mapping) and not hasattr(X, "tocsr"):
            return self._without_columns(X, reset)
        if (is_records(X) and len(X) > 0) or is_texts(X):
            return self._without_columns(X, reset)

        is_frame = hasattr(X, "columns")
        if not is_frame or 0 in X.shape:
            if isinstance(X, list | tuple):
                X = np.array(X, dtype=object)
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)

        if hasattr(self, "feature_names_in_"):
            return X, list(self.feature_names_in_)
        if not hasattr(self, "n_features_in_"):  # It was fitted on dictionaries.
            return X, None

        # An array's columns are x0, x1, ..., unless `features` declares all under other names.
        is_numbered = any(number_of(name) is not None for name in self.features or ["x0"])
        return X, range(X.shape[1]) if is_frame or is_numbered else None

    def _without_columns(self, X: Any, reset: bool) -> tuple[Any, Names]:
        """Dictionaries and texts have no fixed columns, as for scikit-learn's vectorisers."""
        for name in ("n_features_in_", "feature_names_in_"):
            if reset and hasattr(self, name):
                delattr(self, name)
        return X, None
