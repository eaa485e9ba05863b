"""A value means the same in any of Python's types, and none is narrowed."""

import enum
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import efda

CODES = [2**62 + 1, 2**62 + 2]  # One double.

WITH_NULLS = {
    "list": list,
    "masked": lambda codes: np.ma.masked_equal([code or 0 for code in codes], 0),
    "pandas": lambda codes: pd.Series(codes, dtype="Int64"),
    "unsigned": lambda codes: pd.Series(codes, dtype="UInt64"),
    "categorical": lambda codes: pd.Series(codes, dtype="Int64").astype("category"),
    "arrow in pandas": lambda codes: pd.Series(codes, dtype="int64[pyarrow]"),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda codes: pa.chunked_array([codes]),
    "dictionary": lambda codes: pa.array(codes).dictionary_encode(),
}


@pytest.mark.parametrize("form", WITH_NULLS.values(), ids=WITH_NULLS)
def test_64_bit_integers_with_nulls_stay_distinct(client, form):
    column = form([*CODES, None])
    model = client.create("m", "lda", {"shop": "categorical"})
    assert model.learn({"shop": column}, column, ids=column).learned == 2

    assert list(model.classes_) == CODES
    assert [model.predict_one({"shop": code}) for code in CODES] == CODES
    assert [model.predict_one({"shop": str(code)}) for code in CODES] == CODES
    assert model.retract(list(map(str, CODES))).retracted == 2


@pytest.mark.parametrize(
    "form", [np.array, list, pd.DataFrame, lambda rows: np.array(rows, np.uint64)]
)
def test_64_bit_integers_by_position_stay_distinct(client, model, form):
    X = form([[code, 5] for code in CODES * 5])
    model.partial_fit(X, [0, 1] * 5)
    assert model.summary()["features"] == {"x0": "categorical", "x1": "normal"}
    assert_array_equal(client.model("m").predict(X), [0, 1] * 5)

    classifier = efda.Classifier("lda", state_dir=getattr(client, "state_dir", None)).fit(
        X, [0, 1] * 5
    )
    assert_array_equal(classifier.predict(X), [0, 1] * 5)


def test_a_numeric_feature_takes_wide_integers_as_numbers(client):
    model = client.create("m", "lda", {"bytes": "normal", "count": "normal"})
    model.partial_fit(np.array([[2**60, 1]]), [0]).learn_one({"bytes": 2**70, "count": 2}, 1)
    assert_array_equal(model.show()["tables"]["means"].values, [[2.0**60, 1], [2.0**70, 2]])


def test_numbers_as_text_are_numbers(client, blobs):
    X, y = blobs(60, 2)
    numbers = client.create("numbers", "lda").partial_fit({"a": X[:, 0], "b": X[:, 1]}, y)
    texts = client.create("texts", "lda")
    for (a, b), label in zip(X.tolist(), y, strict=True):
        texts.learn_one({"a": str(a), "b": str(b)}, label)

    expected = numbers.predict_proba(X)
    mixed = [[str(a), b] if row % 2 else [a, b] for row, (a, b) in enumerate(X.tolist())]
    for form in (X, X.astype(str), mixed):
        assert_allclose(texts.predict_proba(form), expected, atol=1e-5)

    with pytest.raises(efda.RefusedRows, match="row 1, a: needs a number"):
        texts.predict({"a": [1, "2..5"]})


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["1", "2"]),
        pl.Series(["1", "2"], dtype=pl.Categorical),
        pl.Series(["1", "2"], dtype=pl.Enum(["2", "1"])),
        pa.array(["1", "2"]).dictionary_encode(),
    ],
)
def test_a_categorical_type_is_categorical_whatever_it_holds(model, column):
    assert model.partial_fit({"c": column}, [0, 1]).summary()["features"] == {"c": "categorical"}
    assert list(model.predict({"c": [1, 2]})) == [0, 1]


BOOLEANS = [[True, False], np.array([True, False]), ["true", "false"], ["TRUE", "FALSE"], [1, 0]]


@pytest.mark.parametrize("learned", BOOLEANS)
def test_true_is_one_value_in_any_spelling(model, learned):
    for _ in range(3):
        model.partial_fit({"flag": learned}, ["on", "off"])
    for asked in BOOLEANS:
        assert list(model.predict({"flag": asked})) == ["on", "off"]


def test_enumerations_and_uuids_are_their_values(model):
    plan = enum.Enum("Plan", {"FREE": "free", "PAID": "paid"})
    keys = [uuid.UUID(int=2**100), uuid.UUID(int=2**101)]
    model.partial_fit({"plan": list(plan), "key": keys}, [0, 1])
    assert list(model.predict({"plan": ["free", "paid"]})) == [0, 1]
    assert list(model.predict({"key": list(map(str, keys))})) == [0, 1]
