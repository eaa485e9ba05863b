"""Dictionaries and lists within a row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import efda


@pytest.mark.parametrize("bag", [list, tuple, set, frozenset, np.array])
def test_strings_in_a_collection_are_a_bag_of_tokens(model, bag):
    odd = ["two words", "a:2", "back\\slash", "tab\there"]
    model.partial_fit([{"tags": bag(odd)}, {"tags": bag(["other"])}, {"tags": bag([])}], [0, 1, 1])
    assert model.summary()["features"] == {"tags": "sparse"}

    (terms,) = model.explain([{"tags": bag(odd)}]).terms
    assert {term.text for term in terms} >= set(odd)


VECTORS = np.random.default_rng(0).normal(size=(2, 3))


@pytest.mark.parametrize(
    "X",
    [
        {"v": VECTORS},
        {"v": list(VECTORS)},
        {"v": VECTORS.tolist()},
        [{"v": tuple(vector)} for vector in VECTORS],
    ],
)
def test_numbers_in_a_list_are_a_feature_each(model, X):
    means = model.partial_fit(X, [0, 1]).show()["tables"]["means"]
    assert means.columns == ["v[0]", "v[1]", "v[2]"]
    assert_allclose(means.values, VECTORS)


def test_a_dotted_key_is_the_nested_one(model):
    model.partial_fit([{"a": {"b": {"c": 1}}}, {"a.b": {"c": 3}}, {"a.b.c": 8}], [0, 0, 0])
    model.partial_fit({"a": {"b.c": [4]}}, [0])
    assert model.show()["tables"]["means"].to_frame().to_dict("list") == {"a.b.c": [4]}


def test_a_dictionary_is_a_vector_if_its_feature_is_declared_sparse(client, model):
    client.model("m").add_features({"user.clicks": "sparse"})
    model.learn_one({"user": {"clicks": {"a b": 2.5, 7: 1, "gap": None}, "age": 30}}, 0)
    model.learn_one({"user": {"clicks": {"other": 1}, "age": 40}}, 1)
    assert model.summary()["features"] == {"user.clicks": "sparse", "user.age": "normal"}

    written = model.predict_proba_one({"user.clicks": "a\\ b:2.5 7"})
    assert model.predict_proba_one({"user.clicks": {"a b": 2.5, 7: 1}}) == written
    assert written[0] > 0.5


def test_thousands_of_rare_keys_are_one_sparse_feature(client, model):
    rows = [{"amount": row % 7, f"word {row}": 1, "ab"[row % 2]: 2} for row in range(5000)]
    rows = [{"amount": 0, "rare": 1}, *rows]
    model.partial_fit(rows, [1] + [0, 1] * 2500)
    assert model.summary()["features"] == {"amount": "normal", "*": "sparse"}

    for handle in (model, client.model("m")):
        assert [handle.predict_one({"amount": 3, key: 2}) for key in "ab"] == [0, 1]


LOOP = {}
LOOP["again"] = LOOP


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"a": {"b": 1}, "a.b": 2}, "two values for 'a.b'"),
        ({"v": [0.5, 1] * 2500}, "5000 columns"),
        ({"clicks": LOOP}, "nested more than"),
        (LOOP, "nested more than"),
    ],
)
def test_odd_nesting_is_refused_by_name(client, x, message):
    with pytest.raises(efda.Invalid, match=message):
        client.create("m", "lda", {"clicks": "sparse"}).learn_one(x, 0)
