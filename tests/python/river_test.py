import numpy as np
import pytest
from river import evaluate, metrics, preprocessing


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
