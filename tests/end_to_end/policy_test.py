"""Priors, decisions and further outputs, changed live or for one request."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax

from support import raw
from support.data import blobs, clouds, csv, posterior_matrix, settings
from support.kinds import KINDS

CLASSES = range(4)
NUMBERS, LABELS = clouds(400, classes=4)
FRESH = clouds(100, classes=4, seed=1)[0] / 2


def teach(efda, kind="lda"):
    efda("create", "default", "--kind", kind)
    efda("learn", "-", stdin=csv(NUMBERS, LABELS))


def predict(efda, *assignments, numbers=FRESH):
    return efda("predict", "-", "--json", *settings(*assignments), stdin=csv(numbers)).json_lines


def stream(efda, numbers=FRESH):
    with efda.subscribe("--count", len(numbers), "--json") as subscriber:
        efda("publish", "-", stdin=csv(numbers))
        return subscriber.finish().json_lines


def by_class(rows, field="posterior"):
    return np.array([[row[field][str(k)] for k in CLASSES] for row in rows])


def decisions(rows):
    return [int(row["predicted"]) for row in rows]


def assert_same(rows, expected):
    """Up to the rounding of float32."""
    assert decisions(rows) == decisions(expected)
    for row, other in zip(rows, expected, strict=True):
        assert row.keys() == other.keys()
        for field in row.keys() & {"posterior", "scores"}:
            assert row[field] == pytest.approx(other[field], abs=1e-6)


def priors(daemon):
    return [entry["prior"] for entry in sorted(daemon.show()["classes"], key=lambda e: e["name"])]


@pytest.mark.parametrize("kind", KINDS)
def test_priors_reweigh_the_posteriors_by_bayes_rule(daemon, efda, kind):
    teach(efda, kind)
    learned = np.array(priors(daemon))
    assert_allclose(learned, np.bincount(LABELS) / len(LABELS), atol=0.005)
    likelihoods = by_class(predict(efda)) / learned

    for text, expected in [
        ("uniform", [0.25] * 4),
        ("0:0.7,1:0.1,2:0.15,3:0.05", [0.7, 0.1, 0.15, 0.05]),
        ("0:0.5", [0.5, *(0.5 * learned[1:] / learned[1:].sum())]),
        ("learned", learned),
    ]:
        efda("set", f"priors={text}")
        assert_allclose(priors(daemon), expected)
        joint = likelihoods * expected
        assert_allclose(by_class(predict(efda)), joint / np.c_[joint.sum(axis=1)], atol=1e-5)


def test_a_setting_is_live_durable_and_can_be_taken_back(daemon, efda):
    teach(efda)
    plain = predict(efda)
    assignments = ["priors=0:0.9", "top=2", "costs=1>0:9", "outputs=scores"]
    expected = predict(efda, *assignments)
    assert decisions(plain) != decisions(expected)
    assert_same(predict(efda), plain)

    efda("set", *assignments)
    assert decisions(stream(efda)) == decisions(expected)
    daemon.restart(signal.SIGKILL)
    assert_same(predict(efda), expected)

    efda("set", "priors=", "top=", "costs=", "outputs=")
    assert_same(predict(efda), plain)


def test_ten_priors_of_a_tenth(daemon, efda):
    numbers, labels = blobs(205, classes=10)
    efda("learn", "-", stdin=csv(numbers, labels))
    efda("set", "priors=" + ",".join(f"c{k}:0.1" for k in range(10)))

    assert_allclose(priors(daemon), 0.1)
    classes = np.unique(labels)
    assert_allclose(
        posterior_matrix(predict(efda, numbers=numbers), classes),
        posterior_matrix(predict(efda, "priors=uniform", numbers=numbers), classes),
        atol=1e-6,
    )


@pytest.mark.parametrize(
    "decision",
    ["decision=highest", "decision=draw", "costs=0>3:50,0>2:50,0>1:50,1>0:0,2>0:0,3>0:0"],
)
def test_a_class_with_a_prior_of_zero_is_never_predicted(efda, decision):
    teach(efda)
    numbers = np.vstack([NUMBERS, 1e6 * NUMBERS[LABELS == 0]])
    rows = predict(efda, "priors=0:0", decision, numbers=numbers)

    assert by_class(rows)[:, 0].max() == 0
    assert 0 not in decisions(rows)


@pytest.mark.parametrize("kind", KINDS)
def test_scores_and_log_posteriors(efda, kind):
    teach(efda, kind)
    rows = predict(efda, "outputs=scores,log_posteriors", numbers=np.vstack([FRESH, 50 * FRESH]))

    logs = by_class(rows, "log_posteriors")
    assert np.isfinite(logs).all()
    assert_allclose(logs, log_softmax(by_class(rows, "scores"), axis=1), atol=1e-8)
    assert_allclose(np.exp(logs), by_class(rows), atol=1e-6)


@pytest.mark.parametrize("top", [1, 3, 9])
def test_top_keeps_the_most_probable_classes(efda, top):
    teach(efda)
    whole = predict(efda, "outputs=scores")
    efda("set", f"top={top}", "outputs=scores")

    for rows in (predict(efda), stream(efda)):
        for row, full in zip(rows, whole, strict=True):
            kept = sorted(full["posterior"], key=full["posterior"].get, reverse=True)[:top]
            assert row["predicted"] == kept[0]
            for field in ("posterior", "scores"):
                assert row[field] == pytest.approx({name: full[field][name] for name in kept})


def test_costs_choose_the_least_expected_cost(efda):
    teach(efda)
    plain = by_class(predict(efda))
    costs = 1 - np.eye(4)
    costs[0, 1:], costs[3, 2] = 20, 0.25
    expected = np.argmin(plain @ costs, axis=1).tolist()
    assert expected != plain.argmax(axis=1).tolist()

    efda("set", "costs=0>1:20,0>2:20,0>3:20,3>2:0.25")
    assert_allclose(by_class(predict(efda)), plain, atol=1e-6)
    assert decisions(predict(efda)) == decisions(stream(efda)) == expected
    assert decisions(predict(efda, "top=1")) == expected


def test_draws_are_repeatable_and_follow_the_posterior(efda):
    teach(efda)
    same_row = np.tile(NUMBERS.mean(axis=0), (5000, 1))
    first, again, other = (
        predict(efda, "decision=draw", f"seed={seed}", numbers=same_row) for seed in (1, 1, 2)
    )
    assert decisions(first) == decisions(again) != decisions(other)

    efda("set", "decision=draw", "seed=1")
    shares = by_class(first)[0]
    for rows in (first, other, stream(efda, same_row)):
        frequencies = np.bincount(decisions(rows), minlength=4) / 5000
        assert np.all(np.abs(frequencies - shares) < 4 * np.sqrt(shares * (1 - shares) / 5000))


@pytest.mark.parametrize("kind", ["lda", "pda", "fda", "mda"])
def test_coordinates_in_the_posterior_stream(daemon, efda, sockets, kind):
    efda("create", "default", "--kind", kind, *settings("refresh=always", "outputs=coordinates"))
    efda("learn", "-", stdin=csv(NUMBERS[:100], LABELS[:100]))
    projected = efda("project", "-", "--json", stdin=csv(FRESH)).json_lines
    expected = [row["coordinates"] for row in projected]
    assert len(expected[0]) >= 3

    subscriber = sockets.subscriber(daemon)
    assert_allclose([row["coordinates"] for row in stream(efda)], expected, atol=1e-8)
    extras = [extra for message in subscriber.take(len(FRESH)) for extra in message.extras]
    assert {extra.name for extra in extras} == {"coordinates"}
    assert_allclose(np.concatenate([list(e.values) for e in extras]), np.ravel(expected), atol=1e-8)


def test_a_refused_setting_changes_nothing(daemon, efda, sockets):
    teach(efda, "qda")
    before = daemon.show()
    for assignment in ["estimate=mle", "priors=0:2", "decision=best", "outputs=coordinates"]:
        efda("set", "top=1", assignment, status=1)
        efda("predict", "-", "--set", assignment, stdin=csv(FRESH), status=1)
    assert "lda" in efda("project", "-", stdin=csv(FRESH), status=1).err

    reply = sockets.control(daemon).call(set={"model": "absent", "settings": {"top": "1"}})
    assert raw.cause(reply.error) == "not_found"
    assert daemon.show() == before


def test_a_class_that_the_model_has_not_seen_is_pointed_out(efda):
    efda("learn", "-", stdin="x,label\n0,ok\n1,ok\n5,fraud\n6,fraud\n")
    refused = efda("predict", "-", "--set", "costs=frod>ok:20", stdin="x\n3\n", status=1)
    assert 'no class "frod"' in refused.err
    assert '"okk"' in efda("set", "priors=okk:0.9,fraud:0.1").err
