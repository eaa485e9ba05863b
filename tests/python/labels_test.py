"""Labels come back as they were given."""

import enum

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import efda
from efda._labels import Labels
from support.cli import Cli

X = [[10.0], [0.0], [10.1], [0.1]]
Colour = enum.Enum("Colour", ["BLUE", "RED"])


def assert_same(labels, expected):
    assert [(type(label), label) for label in labels] == [(type(one), one) for one in expected]


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (2, 10),
        (-1, 0),
        (False, True),
        ("10", "2"),
        ("False", "True"),
        (1.0, 2.5),
        (b"a", b"b"),
        ((1, 2), (2, 1)),
        (np.int8(-100), np.int8(100)),
        (np.float32(0.1), np.float32(0.2)),
        (Colour.BLUE, Colour.RED),
    ],
)
def test_labels_keep_their_type(model, low, high):
    model.partial_fit(X, [high, low, high, low])

    assert_same(model.predict_proba_one({"x0": 0}), [low, high])
    assert_same([model.predict_one({"x0": 0})], [low])
    assert list(model.classes_) == [low, high]
    assert list(model.predict(X[:2])) == [high, low]
    assert model.predict_proba(X[:2]).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "i8", "f4", "f8"])
def test_arrays_keep_their_dtype(model, dtype):
    y = np.array([1, 0, 1, 0], dtype)
    assert_array_equal(model.partial_fit(X, y).predict(X), y, strict=True)


@pytest.mark.parametrize(
    "labels",
    [
        [2, 10],
        [False, True],
        [1.0, 2.5],
        ["a", "b"],
        ["007", "8"],
        ["1", "x"],
        ["inf", "nan"],
    ],
)
def test_a_fresh_handle_reads_the_type_from_the_texts(client, model, labels):
    model.partial_fit(X[:2], labels)
    assert_same(client.model("m").predict_proba_one({}), labels)


def test_a_fresh_handle_can_be_told_or_shown_the_type(client, model):
    model.partial_fit(X[:2], ["1", "2"])
    assert_same(client.model("m").predict_proba_one({}), [1, 2])
    assert_same(client.model("m", labels=str).predict_proba_one({}), ["1", "2"])

    for label, other in [("1", "2"), (1.0, 2.0), (np.int16(1), np.int16(2))]:
        assert_same(
            client.model("m").partial_fit(X[:1], [label]).predict_proba_one({}), [label, other]
        )


SPELLINGS = ["false true", "FALSE TRUE", "0.0 1.0", "0 1", "False 1"]


def learn_file(client, texts):
    low, high = texts.split()
    if isinstance(client, efda.Embedded):  # Another handle gives the model the same texts.
        return client.model("m", labels=str).partial_fit([[10.0], [0.0]], [high, low])
    rows = f"x0,label\n10,{high}\n0,{low}\n"
    Cli("--state-dir", client.state_dir)("learn", "-", "--model", "m", stdin=rows)


@pytest.mark.parametrize("texts", SPELLINGS)
@pytest.mark.parametrize("labels", [[False, True], [0, 1], [0.0, 1.0], ["false", "true"]])
@pytest.mark.parametrize("is_older", [False, True])
def test_labels_join_the_classes_of_a_file(client, model, texts, labels, is_older):
    learn_file(client, texts)
    handle = model if is_older else client.model("m")
    handle.partial_fit(X[2:], labels[::-1], classes=labels)

    classes = handle.show()["classes"]
    assert {entry["name"]: entry["events"] for entry in classes} == dict.fromkeys(texts.split(), 2)
    assert_same(handle.predict_proba_one({"x0": 0}), labels)
    assert_array_equal(handle.predict_proba(X[:2]).round(), [[0, 1], [1, 0]])


@pytest.mark.parametrize("texts", SPELLINGS)
@pytest.mark.parametrize("labels", [[False, True], [0, 1], [np.float32(0), np.float32(1)]])
def test_one_label_gives_the_other_class_its_type(client, model, texts, labels):
    learn_file(client, texts)
    assert_same(model.partial_fit(X[:1], labels[1:]).predict_proba_one({}), labels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", SPELLINGS)
def test_commands_name_a_class_in_the_callers_spelling(client, model, texts):
    learn_file(client, texts)
    model.set(priors={True: 0.9})
    assert model.predict_proba_one({})[True] == pytest.approx(0.9, abs=1e-4)

    model.set(priors=None)
    model.drop_classes(1)
    assert list(model.classes_) == [0]


def test_two_spellings_that_a_model_keeps_apart_are_given_as_texts():
    labels = Labels(["TRUE", "1", "0"])
    labels.spell(1)
    assert labels.classes(["TRUE", "1", "0"]).labels == ["0", "1", "TRUE"]


@pytest.mark.parametrize("dtype", [float, "Int64", "category", object])
def test_a_gap_leaves_its_row_unlabelled_and_the_classes_alone(model, dtype):
    model.partial_fit(X, [1, 0, 1, 0])
    assert model.learn(X, pd.Series([1, 0, None, 0], dtype=dtype)).learned == 3
    assert list(model.classes_) == [0, 1]


def test_many_classes(model):
    y = np.random.default_rng(0).permutation(np.arange(600).repeat(2) // 2 * 1000)
    X = np.c_[y + np.tile([-1, 1], 600)]
    assert_array_equal(model.partial_fit(X, y).predict(X), y)


def test_announced_classes_have_columns(model):
    model.partial_fit(X, ["c", "a", "c", "a"], classes=["a", "b", "c"])
    assert list(model.classes_) == ["a", "b", "c"]
    assert_array_equal(model.predict_proba(X[:2]).round(), [[0, 0, 1], [1, 0, 0]])


def test_nothing_is_predicted_before_two_classes(client):
    for model in (client.create("m", "lda"), client.model("default")):
        assert (model.predict_proba_one({"x0": 1}), model.predict_one({"x0": 1})) == ({}, None)
        model.learn_one({"x0": 1}, "a")
        assert (model.predict_proba_one({"x0": 1}), list(model.predict([[1]]))) == (
            {"a": 1},
            [None],
        )
