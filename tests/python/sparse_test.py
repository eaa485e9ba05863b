"""Sparse matrices stay sparse, unless the model has their columns as features."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import efda


def counts(rows=300, width=50, seed=0):
    """Each row has 5 random entries, and one for its class in one of the last two columns."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    columns = np.c_[random.integers(0, width - 2, (rows, 5)), width - 1 - y].ravel()
    values = random.integers(1, 4, len(columns))
    entries = (values, (np.arange(rows).repeat(6), columns))
    return scipy.sparse.csr_array(entries, shape=(rows, width)), y


def as_dictionaries(X):
    return [{j: value for j, value in enumerate(row) if value} for row in X.toarray().tolist()]


FORMS = {
    **{name: lambda X, name=name: X.asformat(name) for name in ("csc", "coo", "lil", "dok", "bsr")},
    "matrix": scipy.sparse.csr_matrix,
    "float32": lambda X: X.astype("f4"),
    "frame": pd.DataFrame.sparse.from_spmatrix,
    "frame of floats": lambda X: pd.DataFrame.sparse.from_spmatrix(X.astype(float)),
    "named": lambda X: {"x": X},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_is_as_dictionaries_of_its_entries(client, form):
    X, y = counts()
    written = {"x": as_dictionaries(X)}
    expected = client.create("written", "efda", {"x": "sparse"}).partial_fit(written, y)
    assert_array_equal(expected.predict(written), y)

    model = client.create("m", "efda").partial_fit(form(X), y)
    assert model.summary()["features"] == {"x": "sparse"}
    assert_allclose(model.predict_proba(form(X)), expected.predict_proba(written), atol=1e-6)


@pytest.mark.parametrize("kind", ["lda", "auto"])
def test_any_width(client, kind):
    width = 2**40  # No dense row would fit in memory.
    (X, y), (later, truth) = counts(2000, width), counts(100, width, seed=1)
    model = client.create("m", kind).partial_fit(X, y)
    assert_array_equal(model.predict(later), truth)
    assert str(width - 1 - truth[0]) in [term.text for term in model.explain(later[:1]).terms[0]]

    classifier = efda.Classifier(kind, state_dir=getattr(client, "state_dir", None)).fit(X, y)
    assert_array_equal(classifier.predict(later), truth)


def test_more_entries_than_a_message_can_hold(model):
    rows, each = 150, 20_000
    y = np.arange(rows) % 2
    indices = (10**9 + y[:, None] * each + np.arange(each)).ravel()
    values = np.random.default_rng(0).random(len(indices))
    values[77 * each] = np.inf
    X = scipy.sparse.csr_array((values, indices, np.arange(rows + 1) * each))

    with pytest.raises(efda.RefusedRows, match="1 of 150 rows refused\n  row 77, x: "):
        model.partial_fit(X, y)
    assert_array_equal(model.predict(X[:4]), y[:4])


def test_a_model_of_a_sparse_matrix_takes_its_rows_in_dense_forms(client):
    X, y = counts()
    model = client.create("m", "efda").partial_fit(X, y)
    expected = model.predict_proba(X)

    dense = X.toarray()
    for form in (dense, dense.tolist(), pd.DataFrame(dense), as_dictionaries(X)):
        assert_allclose(client.model("m").predict_proba(form), expected, atol=1e-6)
    one = model.predict_proba_one(as_dictionaries(X)[0])
    assert_allclose(list(one.values()), expected[0], atol=1e-6)
    assert model.partial_fit(dense, y).summary()["features"] == {"x": "sparse"}


@pytest.mark.parametrize("declared", [None, {f"count {j}": "normal" for j in range(50)}])
def test_a_model_of_numeric_features_takes_a_sparse_matrix_as_those(client, declared):
    X, y = counts()
    dense = client.create("dense", "efda", declared).partial_fit(X.toarray(), y)
    dense.partial_fit(X.toarray(), y)

    older = client.create("m", "efda", declared)
    client.model("m").partial_fit(X.toarray(), y)
    older.partial_fit(X, y)
    assert older.summary()["features"] == dense.summary()["features"]
    assert_allclose(older.predict_proba(X), dense.predict_proba(X.toarray()), atol=1e-6)

    with pytest.raises(efda.Invalid, match="a name of its own"):
        older.predict(counts(width=5000)[0])


def test_a_matrix_goes_to_the_feature_that_is_declared_sparse(client):
    model = client.create("m", "lda", {"words": "sparse"}).partial_fit(*counts())
    assert model.summary()["features"] == {"words": "sparse"}
    assert model.predict_one({"words": {48: 1}}) == 1


def test_a_reset_model_is_not_taken_for_its_past(client):
    X, y = counts()
    model = client.create("m", "efda").partial_fit(X, y)
    client.reset("m")
    assert len(model.partial_fit(X.toarray(), y).summary()["features"]) == 50


def test_the_sparse_columns_of_a_frame_keep_their_names(client):
    frame = pd.DataFrame({"amount": [1.0, 2.0] * 20, "city": ["New York", "a:1"] * 20})
    dummies = pd.get_dummies(frame, sparse=True)
    model = client.create("m", "efda").partial_fit(dummies, [0, 1] * 20)

    assert list(model.summary()["features"]) == ["amount", "x"]
    named = [terms[0].text for terms in model.explain(dummies[:2]).terms]
    assert named == ["city_New York", "city_a:1"]
