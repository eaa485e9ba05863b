"""The rest of the protocol: late labels, explanations, quality and administration."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

import efda


def test_late_labels_corrections_and_retractions(client, model, blobs):
    X, y = blobs(3000)
    ids = np.arange(3000)
    model.learn(X[:100], y[:100], ids=ids[:100])
    assert model.label(ids[-1:], y[-1:]).waiting == 1

    served = model.serve(X[100:-1], ids[100:-1])
    assert served.ids == list(map(str, ids[100:-1]))
    assert set(served.learned) == {100}
    assert_allclose(served.probabilities, model.predict_proba(X[100:-1]), atol=1e-6)

    model.serve(X[-1:], ids[-1:])
    assert model.label(ids[100:-1], (y[100:-1] + 1) % 3).learned == 2899
    receipt = model.label(ids, y)
    assert (receipt.corrected, receipt.duplicates, receipt.exact) == (2899, 101, True)
    assert model.retract(ids[:50]).retracted == 50

    reference = client.create("reference", "lda").partial_fit(X[50:], y[50:])
    assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-5)
    with pytest.raises(efda.RefusedRows, match='row 1: no event "0"'):
        model.retract([50, 0])


def test_events_that_are_served_again_still_get_posteriors(model, blobs):
    X, y = blobs()
    first = model.partial_fit(X, y).serve(X[:2], ["a", "b"])
    again = model.serve(X[:3], ["a", "b", "c"])
    assert again.ids == ["a", "b", "c"]
    assert_allclose(again.probabilities[:2], first.probabilities, atol=1e-6)
    assert model.summary()["remembered"]["pending"] == 3


def test_explanations_name_sorted_classes_and_add_up(model, blobs):
    X, y = blobs(2000)
    frame = pd.DataFrame(X, columns=list("abcd"))
    why = model.partial_fit(frame, y).explain(frame)

    explanation, contributions = why.extras["explanation"], why.extras["contributions"].to_frame()
    assert list(contributions) == list("abcd")
    assert_allclose(contributions.sum(axis=1) + explanation["prior"], explanation["log_odds"])
    assert_array_equal(why.classes[explanation["class"].astype(int)], why.predicted)

    for event in why:
        own = event.extras["explanation"]
        odds = event.posterior[own["class"]] / event.posterior[own["against"]]
        assert np.log(odds) == pytest.approx(own["log_odds"], abs=1e-4)


def test_outputs_follow_the_sorted_classes(model, blobs):
    X, y = blobs()
    full = model.partial_fit(X, y).predict_proba(X)
    model.set(top=2, outputs=["log_posteriors"])

    top = model.posteriors(X)
    kept = np.where(full > full.min(axis=1, keepdims=True), full, np.nan)
    assert_allclose(top.probabilities, np.nan_to_num(kept), atol=1e-5)
    assert_allclose(np.exp(top.extras["log_posteriors"].values), kept, atol=1e-5)
    assert_array_equal(top.predicted, full.argmax(axis=1))
    assert_allclose(model.predict_proba(X), full, atol=1e-5)
    assert model.project(X).shape == (300, 2)


def test_decisions(model, blobs):
    X, y = blobs(3000)
    names = np.array(['a, "b"', "c", "d\\"])
    sure = model.partial_fit(X, names[y]).predict_proba(X).max(axis=1) > 0.8

    assert set(model.posteriors(X, priors={names[0]: 0, names[2]: 0}).predicted) == {"c"}
    assert set(
        model.posteriors(X, costs={("c", names[0]): 1e30, ("c", names[2]): 1e30}).predicted
    ) == {"c"}
    abstaining = model.posteriors(X, abstain_below=0.8).predicted
    assert_array_equal([label is not None for label in abstaining], sure)

    draws = model.posteriors(X, decision="draw", first_draw=0).predicted
    assert_array_equal(
        model.posteriors(X[2000:], decision="draw", first_draw=2000).predicted, draws[2000:]
    )

    with pytest.warns(match="has not seen 'e'"):
        model.set(priors={"e": 0.5}, recalibrate=True)
    model.set(priors=None)
    assert model.summary()["settings"]["recalibrate"] == "on"
    assert "priors" not in model.summary()["settings"]


def test_regression(client, blobs):
    X, _ = blobs(2000)
    model = client.create("m", "glm", response="gaussian").partial_fit(X, 3 * X[:, 0] + 1)
    assert_allclose(model.predict(X), 3 * X[:, 0] + 1, atol=0.1)
    assert model.predict_one(dict(enumerate(X[0]))) == pytest.approx(3 * X[0, 0] + 1, abs=0.1)


def test_quality_is_that_of_the_served_posteriors(client, model, blobs):
    X, y = blobs(1100)
    client.create("shadow", "qda", shadow_of="m")
    served = model.partial_fit(X[:100], y[:100]).serve(X[100:], range(1000))
    model.label(range(1000), y[100:])

    quality = model.quality()
    assert quality["recent"]["accuracy"] == pytest.approx(np.mean(served.predicted == y[100:]))
    assert quality["recent"]["log_loss"] == pytest.approx(
        log_loss(y[100:], served.probabilities), rel=1e-3
    )
    assert quality["recent"]["rmse"] is None
    assert quality["overall"]["confusion"].to_frame().shape == (3, 3)
    assert quality["shadows"]["shadow"]["overall"]["events"] == 1100


def test_export_merge_and_backup(client, model, blobs, folder):
    X, y = blobs()
    whole = client.create("whole", "lda").partial_fit(X, y).predict_proba(X)
    shard = client.create("shard", "lda").partial_fit(X[100:], y[100:])
    shard.export(folder / "shard.efda")
    assert (folder / "shard.efda").stat().st_mode & 0o077 == 0

    assert model.partial_fit(X[:100], y[:100]).merge(shard)["added_shards"] == 1
    assert model.merge(folder / "shard.efda")["skipped_shards"] == 1
    assert_allclose(client.load(model.export(), "copy").predict_proba(X), whole, atol=1e-5)
    with pytest.raises(efda.Invalid):
        client.load(model.export()[:-40], "cut")

    backup = client.backup()
    client.reset("m")
    assert len(model.classes_) == 0
    client.restore(backup, replace=True)
    assert_allclose(model.predict_proba(X), whole, atol=1e-5)


def test_changing_classes_and_features(model, blobs):
    model.partial_fit(*blobs())
    assert model.rename_classes({0: 7})
    assert list(model.classes_) == [1, 2, 7]
    model.rename_classes({1: 2}, join=True)
    model.drop_classes(7)
    assert list(model.classes_) == [2]

    model.add_features({"country": "categorical"})
    assert model.summary()["features"]["country"] == "categorical"


def test_errors_have_their_cause(client, model):
    with pytest.raises(efda.AlreadyExists):
        client.create("m")
    assert client.create("m", "qda", exist_ok=True).summary()["kind"] == "lda"
    with pytest.raises(efda.NotFound, match="absent"):
        client.model("absent")
    with pytest.raises(efda.Invalid, match="half_lfe"):
        client.create("n", half_lfe=3)

    with pytest.raises(efda.RefusedRows):
        model.learn_one({"x": np.inf}, "a")
    (refusal,) = client.refusals(1)
    assert (refusal["model"], refusal["column"], refusal["cause"]) == ("m", "x", "bad_value")
    assert not hasattr(model, "fit")
