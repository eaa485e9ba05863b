"""A column gets no type until it has a value, and arrays still find their features."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import efda

GAPS = [
    [None, None],
    ["", pd.NA],
    np.full(2, np.nan),
    pd.Series([pd.NaT, pd.NaT]),
    pd.Series([None, None], dtype="Int64"),
    pl.Series([None, None], dtype=pl.Float64),
    pa.nulls(2),
]


def means(model):
    return model.show()["tables"]["means"].to_frame().sort_index()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gaps", GAPS)
def test_a_column_of_only_gaps_can_turn_out_to_be_text(model, gaps):
    model.partial_fit({"b": gaps, "a": [1, 2]}, [0, 1]).predict({"b": gaps, "a": [1, 2]})
    model.partial_fit({"b": ["x", pd.NA], "a": [1, 2]}, [0, 1])
    assert model.summary()["features"] == {"a": "normal", "b": "categorical"}


def test_a_column_of_texts_is_not_typed_by_a_message_without_its_values(client):
    gaps = [None] * 98
    X = {"body": ["word" * 25_000] * 100, "count": [*gaps, "1", "2"], "shape": [*gaps, "a", "b"]}
    features = client.create("m", "lda").partial_fit(X, [0, 1] * 50).summary()["features"]
    assert (features["count"], features["shape"]) == ("normal", "categorical")


def test_a_list_of_rows_can_have_text_after_gaps(model):
    model.partial_fit([[None, 1], [np.nan, 2]], [0, 1]).partial_fit([["u", 1], ["v", 2]], [0, 1])
    assert model.summary()["features"] == {"x0": "categorical", "x1": "normal"}


@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame])
@pytest.mark.parametrize("is_new_handle", [False, True])
def test_numbered_columns_keep_their_positions(client, model, form, is_new_handle):
    model.partial_fit(form([[np.nan, 1], [np.nan, 2]]), [0, 1])
    for _ in range(2):
        handle = client.model("m") if is_new_handle else model
        handle.partial_fit(np.array([[7, 1], [8, 2]]), [0, 1])
    assert_array_equal(means(model)[["x0", "x1"]], [[7, 1], [8, 2]])


def test_an_array_has_the_columns_of_the_frames_before_it(model, blobs):
    X, y = blobs(features=3)
    frame = pd.DataFrame(X * [1, -9, 4], columns=["a", "late", "b"])
    first = frame.assign(late=np.nan)

    model.partial_fit(first, y)
    assert_allclose(model.predict_proba(first.to_numpy()), model.predict_proba(first))
    model.partial_fit(frame, y)
    assert_allclose(model.predict_proba(frame.to_numpy()), model.predict_proba(frame))


def test_an_array_can_have_a_column_that_became_codes(model):
    frame = pd.DataFrame({"user_id": [11, 12] * 10, "amount": [1.0, 1.5, 2.0, 2.5] * 5})
    assert model.partial_fit(frame, [0, 1] * 10).summary()["features"]["user_id"] == "categorical"
    assert_allclose(model.predict_proba(frame.to_numpy()), model.predict_proba(frame))


@pytest.mark.parametrize("width", [3, 5])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist])
def test_an_array_of_another_width_is_refused(model, blobs, width, form):
    X, y = blobs()
    with pytest.raises(efda.Invalid, match=f"{width} columns without names"):
        model.partial_fit(form(X), y).partial_fit(form(np.ones((1, width))), [0])
