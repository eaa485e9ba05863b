import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import efda
from support.kinds import KINDS
from support.marks import needs_daemon


@estimator_checks.parametrize_with_checks([efda.Classifier(), efda.Classifier("lda")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_feature_names_are_checked():
    estimator_checks.check_dataframe_column_names_consistency("Classifier", efda.Classifier("lda"))


def test_a_pipeline_scores_as_scikit_learns_own_lda(blobs):
    X, y = blobs()
    ours, theirs = (
        cross_val_score(make_pipeline(StandardScaler(), last), X, y, scoring="neg_log_loss")
        for last in (
            efda.Classifier("lda", settings={"estimate": "mle"}),
            LinearDiscriminantAnalysis(solver="lsqr"),
        )
    )
    assert_allclose(ours, theirs, atol=1e-5)


def test_a_search_over_kinds_on_a_frame_with_text():
    random = np.random.default_rng(0)
    y = random.choice(["calm", "wild"], 400)
    frame = pd.DataFrame(
        {"x": random.normal(0, np.where(y == "calm", 1, 9)), "c": ["u", None] * 200}
    )

    search = GridSearchCV(efda.Classifier(), {"kind": ["lda", "qda"]}, cv=2).fit(frame, y)
    assert search.best_params_ == {"kind": "qda"}
    assert search.best_estimator_.model_.summary()["features"] == {
        "x": "normal",
        "c": "categorical",
    }


def test_a_search_over_single_settings():
    random = np.random.default_rng(0)
    y = random.choice(["calm", "wild"], 400)
    X = random.normal(0, np.where(y == "calm", 1, 9))[:, None]

    given = {"estimate": "mle"}
    classifier = efda.Classifier("rda", settings=given)
    best = GridSearchCV(classifier, {"settings__alpha": [0, 1]}, cv=2).fit(X, y).best_estimator_
    assert best.get_params()["settings__alpha"] == 1
    assert best.model_.summary()["settings"].items() >= {("alpha", "1"), ("estimate", "mle")}

    classifier.set_params(features__x0="normal", settings__alpha=0.5)
    assert (classifier.features, given) == ({"x0": "normal"}, {"estimate": "mle"})


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.DataFrame, pa.table, lambda X: pd.DataFrame(X).to_dict("records")]
)
def test_raw_events_in_a_cross_validation(messages, form):
    texts, y = messages()
    X = form({"body": texts, "card": [{"country": "NO"}] * len(y)})
    assert cross_val_score(efda.Classifier("lda"), X, y, cv=2).min() > 0.95

    fitted = efda.Classifier("lda").fit(X, y)
    assert fitted.model_.summary()["features"] == {"body": "text", "card.country": "categorical"}


def test_two_spellings_of_one_class_are_refused():
    with pytest.raises(efda.Invalid, match="'1' and 'true' are one class"):
        efda.Classifier("lda").fit([[0], [1]], ["1", "true"])


@needs_daemon
def test_each_fit_has_a_model_that_goes_with_it(client, blobs):
    X, y = blobs()
    first = efda.Classifier("lda", state_dir=client.state_dir).fit(X, y).fit(X[:50], y[:50])
    second = clone(first).fit(X, y)
    assert sorted(model["learned"] for model in client.status()["models"]) == [50, 300]

    del first, second
    assert client.models() == []


@needs_daemon
def test_a_pickle_holds_the_model(client, blobs):
    X, y = blobs()
    y = y.astype(str)
    original = efda.Classifier("lda", state_dir=client.state_dir).fit(X, y)
    saved, expected = pickle.dumps(original), original.predict(X)
    del original

    copy = pickle.loads(pickle.dumps(pickle.loads(saved)))
    assert client.models() == []
    assert_array_equal(copy.predict(X), expected, strict=True)
    assert copy.partial_fit(X, y).model_.summary()["learned"] == 600


def test_partial_fit_meets_new_classes(blobs):
    X, y = blobs()
    classifier = efda.Classifier("lda").partial_fit(X[y == 2], y[y == 2])
    assert set(classifier.predict(X)) == {2}

    classifier.partial_fit(X[y < 2], y[y < 2])
    whole = efda.Classifier("lda").fit(X, y)
    assert_allclose(classifier.predict_proba(X), whole.predict_proba(X), atol=1e-5)
    assert np.isfinite(classifier.predict_log_proba(1000 * X)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_weights_that_sum_to_one_are_relative(blobs, kind):
    X, y = blobs()
    expected = efda.Classifier(kind).fit(X, y).predict_proba(X)
    for weights in (np.full(len(y), 1 / len(y)), 1e-30):
        weighted = efda.Classifier(kind).fit(X, y, sample_weight=weights)
        assert_allclose(weighted.predict_proba(X), expected, atol=1e-5)


def test_a_weight_of_three_stays_three_copies(blobs):
    X, y = blobs(30)
    weighted = efda.Classifier("lda").fit(X, y, sample_weight=3)
    copied = efda.Classifier("lda").fit(X.repeat(3, axis=0), y.repeat(3))
    assert_allclose(weighted.predict_proba(X), copied.predict_proba(X), atol=1e-5)


def test_later_weights_are_relative_to_the_first(blobs):
    X, y = blobs()
    parts = efda.Classifier("lda").fit(X[:100], y[:100], sample_weight=0.01)
    parts.partial_fit(X[100:], y[100:], sample_weight=np.repeat([0.03, 1e-40], 100))
    whole = efda.Classifier("lda").fit(X, y, sample_weight=np.repeat([1, 3, 0], 100))
    assert_allclose(parts.predict_proba(X), whole.predict_proba(X), atol=1e-5)


def test_inside_adaboost():
    X, y = load_iris(return_X_y=True)
    boosted = AdaBoostClassifier(efda.Classifier("lda"), n_estimators=10, random_state=0)
    assert boosted.fit(X, y).score(X, y) >= 0.98


def test_a_fit_with_refused_rows_leaves_it_unfitted(blobs):
    X, y = blobs()
    classifier = efda.Classifier("efda", features={"x0": "gamma"})
    with pytest.raises(ValueError, match="x0: gamma needs"):
        classifier.fit(X, y)
    assert not hasattr(classifier, "classes_")


def test_fit_does_not_depend_on_the_order_of_raw_rows(messages):
    texts, y = messages()
    frame = pd.DataFrame({"text": texts, "shop": ["a", "b"] * 100, "x": np.cos(np.arange(200))})
    frame.loc[7, "x"] = np.nan
    order = np.argsort(y, kind="stable")
    first, second = (
        efda.Classifier().fit(frame.iloc[rows], y[rows]) for rows in (order, order[::-1])
    )
    assert_array_equal(first.predict_proba(frame), second.predict_proba(frame))

    frame.loc[7, "x"] = 1e200
    with pytest.raises(efda.RefusedRows, match="row 7, x"):
        efda.Classifier().fit(frame, y)


def test_fit_keeps_an_order_that_a_column_shows(blobs):
    X, y = blobs()
    X[:, 0] = np.arange(len(X))
    ours, in_order = efda.Classifier().fit(X, y), efda.Classifier().partial_fit(X, y)
    assert_array_equal(ours.predict_proba(X), in_order.predict_proba(X))
