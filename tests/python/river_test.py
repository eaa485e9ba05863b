import copy
import gc

import numpy as np
import pytest
from river import ensemble, evaluate, metrics, preprocessing


@pytest.fixture
def stream(blobs):
    X, y = blobs(150)
    return [
        ({"a": a, "b": b if row % 5 else None, "c": "high" if c > 1 else "low"}, bool(label))
        for row, ((a, b, c, _), label) in enumerate(zip(X.tolist(), y, strict=True))
    ]


def test_progressive_validation_agrees_with_the_daemon(client, stream):
    model = client.create("m", "lda", refresh="always")
    accuracy = evaluate.progressive_val_score(stream, model, metrics.Accuracy())

    # River leaves out the two events that come before a second class, which the daemon counts.
    assert accuracy.cm.total_weight == 148
    assert accuracy.get() * 148 == pytest.approx(model.quality()["overall"]["accuracy"] * 150)
    assert model.summary()["features"] == {"a": "normal", "b": "normal", "c": "categorical"}


def test_probabilities_in_a_pipeline_with_a_delay(model, stream):
    numbers = [({"a": x["a"]}, y) for x, y in stream]
    pipeline = preprocessing.StandardScaler() | model
    area = evaluate.progressive_val_score(numbers, pipeline, metrics.ROCAUC(), delay=5)
    assert area.get() > 0.7  # The best possible is 0.84.
    assert model.summary()["learned"] == 150


def test_weights_and_numpy_values(model):
    model.learn_one({"a": np.float32(2), "b": np.int64(3), "c": np.nan}, "k", w=2.5)
    assert model.show()["tables"]["sums"].to_frame().to_dict("list") == {"a": [5], "b": [7.5]}


def test_a_clone_is_empty_and_temporary(client, stream):
    client.create("other", "lda")
    model = client.create("m", "efda", {"a": "normal"}, half_life=50, shadow_of="other")
    for x, y in stream:
        model.learn_one(x, y)

    clone = model.clone({"top": 1})
    summary = clone.summary()
    assert (summary["kind"], summary["learned"]) == ("efda", 0)
    assert summary["features"] == {"a": "normal"}
    assert summary["settings"].items() >= {("half_life", "50"), ("top", "1")}
    assert "shadow_of" not in summary["settings"]

    clone.learn_one(*stream[0])
    twin = copy.deepcopy(clone)
    twin.learn_one(*stream[1])
    assert [one.summary()["learned"] for one in (model, clone, twin)] == [150, 1, 2]

    del clone, twin
    gc.collect()
    assert sorted(client.models()) == ["m", "other"]


def test_an_ensemble_of_clones(model, stream):
    bagging = ensemble.BaggingClassifier(model, n_models=3, seed=0)
    assert evaluate.progressive_val_score(stream, bagging, metrics.Accuracy()).get() > 0.7
    assert len({one.summary()["learned"] for one in bagging}) > 1
    assert model.summary()["learned"] == 0
    assert [one.summary()["learned"] for one in bagging.clone()] == [0, 0, 0]
