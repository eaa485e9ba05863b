"""Free text, and explanations that name its words."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import efda

LONE_COLUMNS = {
    "list": list,
    "array": np.array,
    "objects": lambda texts: np.array(texts, object),
    "pandas": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
}


@pytest.mark.parametrize("form", LONE_COLUMNS.values(), ids=LONE_COLUMNS)
def test_a_lone_column_of_strings_is_one_text_feature(client, model, messages, form):
    (texts, y), (later, truth) = messages(), messages(seed=1)
    model.partial_fit(form(texts), y)
    assert model.summary()["features"] == {"text": "text"}
    assert_array_equal(model.predict(form(later)), truth)

    classifier = efda.Classifier("lda", state_dir=getattr(client, "state_dir", None)).fit(
        form(texts), y
    )
    assert_allclose(classifier.predict_proba(form(later)), model.predict_proba({"text": later}))


def test_a_lone_column_goes_to_the_models_one_text_feature(model, messages):
    texts, y = messages()
    model.partial_fit(pd.Series(texts, name="body"), y)
    model.partial_fit({"body": texts, "amount": np.arange(len(y))}, y)
    assert list(model.predict(["a refund", None, "my password"])[::2]) == ["billing", "login"]
    assert list(model.summary()["features"]) == ["body", "amount"]


def test_one_row_of_strings_is_not_taken_for_texts(model):
    frame = pd.DataFrame({"from": ["Oslo", "Bern"], "to": ["Rome", "Riga"]})
    with pytest.raises(efda.Invalid, match="is a Series"):
        model.partial_fit(frame.iloc[0], [0, 1])

    model.partial_fit(frame, [0, 1])
    with pytest.raises(efda.Invalid, match="reshape"):
        model.predict(["Oslo", "Rome"])


def test_every_way_in_takes_text(client, messages):
    texts, y = messages(40)
    ways = {name: client.create(name, "lda") for name in ("block", "one", "late", "feed")}
    ways["block"].partial_fit({"body": texts}, y)
    for text, label in zip(texts, y, strict=True):
        ways["one"].learn_one({"body": text}, label)
    ways["late"].serve({"body": texts}, ids=range(40))
    ways["late"].label(range(40), y)
    with ways["feed"].publisher() as feed:
        feed.send({"body": texts}, y)

    asked = {"body": "why no refund"}
    expected = ways["block"].predict_proba_one(asked)
    assert expected["billing"] > 0.6
    for model in ways.values():
        assert model.predict_proba_one(asked) == pytest.approx(expected, abs=1e-5)


def test_long_texts_are_cut_into_messages_by_their_bytes(model):
    padding = " " * 700_000
    texts = [f"{word} {row}{padding}." for row, word in enumerate(["refund", "password"] * 50)]
    texts[71] += " " * 5_000_000 + "."
    with pytest.raises(efda.RefusedRows, match=r"1 of 100 rows refused\n  row 71, text: .* longer"):
        model.partial_fit(texts, [0, 1] * 50)
    assert list(model.predict(texts[:6])) == [0, 1] * 3


def test_a_text_beyond_any_message_stops_the_call_before_it_sends(model):
    with pytest.raises(efda.Invalid, match="row 1 takes"):
        model.partial_fit(["short", "x" * 2**26], [0, 1])
    assert model.summary()["learned"] == 0


def test_an_explanation_names_the_words(model, messages):
    model.partial_fit(*messages())
    texts, y = messages(1500, seed=1)  # More than one message holds.
    explained = model.explain(texts)

    for terms, label in zip(explained.terms, y, strict=True):
        word = "refund" if label == "billing" else "password"
        (term,) = [term for term in terms if term.text == word]
        assert (term.feature, term.contribution > 0) == ("text", True)
    assert [event.terms for event in explained] == explained.terms
    assert model.posteriors(texts[:2]).terms == [[], []]
