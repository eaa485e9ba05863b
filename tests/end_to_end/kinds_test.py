"""What every kind must do: be served, stored, moved, shown and compared."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.cli import Cli
from support.data import clouds, csv, posterior_matrix, table
from support.kinds import KINDS

CLASSES = range(3)
FRESH_NUMBERS, FRESH_LABELS = clouds(200, seed=1)
FRESH = csv(FRESH_NUMBERS)

each_kind = pytest.mark.parametrize("kind", KINDS)


def predict(efda, model="default"):
    rows = efda("predict", "-", "--json", "--model", model, stdin=FRESH).json_lines
    return posterior_matrix(rows, CLASSES)


@each_kind
def test_the_feed_gives_what_evaluate_measures(efda, kind):
    numbers, labels = clouds(400)
    efda("create", "default", "--kind", kind)
    with efda.subscribe("--count", 400, "--json") as subscriber:
        efda("publish", "-", stdin=csv(numbers, labels))
        rows = subscriber.finish().json_lines

    accuracy = np.mean([row["predicted"] == str(k) for row, k in zip(rows, labels, strict=True)])
    offline = Cli().json("evaluate", "-", "--kind", kind, stdin=csv(numbers, labels))
    assert accuracy == pytest.approx(offline["accuracy"])
    assert accuracy > 0.7
    assert_allclose(posterior_matrix(rows[50:], CLASSES).sum(axis=1), 1, atol=1e-5)


@each_kind
@pytest.mark.parametrize("rows", [150, 1300])
def test_a_crash_and_a_move_change_nothing(daemon, make_daemon, kind, rows):
    efda, other = daemon.efda, make_daemon()
    efda("create", "default", "--kind", kind)
    efda("learn", "-", stdin=csv(*clouds(rows)))
    before, shown = predict(efda), daemon.show()

    exported = efda("export", "-")
    other.efda("import", "-", stdin=exported.data)
    daemon.restart(signal.SIGKILL)
    for copy in (daemon, other):
        assert_allclose(predict(copy.efda), before, atol=1e-6)
        assert copy.show()["classes"] == shown["classes"]

    holds_rows = kind in ("auto", "fda", "mda")
    assert shown["holds_rows"] == holds_rows
    assert ("holds some of its events as they came" in exported.err) == holds_rows

    # A copy also goes on learning as a model that was never stored does.
    efda("create", "unbroken", "--kind", kind)
    efda("learn", "-", "--model", "unbroken", stdin=csv(*clouds(rows)))
    more = csv(*clouds(300, seed=2))
    efda("learn", "-", "--model", "unbroken", stdin=more)
    other.efda("learn", "-", stdin=more)
    assert_allclose(predict(other.efda), predict(efda, "unbroken"), atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "tables"),
    [
        ("auto", ["sums", "pooled_scatter", "drift_response"]),
        ("lda", ["means", "directions", "shares"]),
        ("qda", ["means", "covariance/0"]),
        ("rda", ["covariance/2", "regularisation"]),
        ("pda", ["coefficients", "directions", "regularisation"]),
        ("fda", ["coefficients", "directions", "shares"]),
        ("mda", ["pooled_covariance", "directions", "shares"]),
        ("efda", ["intercepts"]),
        ("glm", ["coefficients", "intercepts"]),
    ],
)
def test_show(daemon, kind, tables):
    daemon.efda("create", "default", "--kind", kind)
    assert daemon.show()["classes"] == []

    numbers, labels = clouds(200)
    daemon.efda("learn", "-", stdin=csv(numbers, labels))
    shown, text = daemon.show(), daemon.efda("show").out
    assert (shown["kind"], shown["learned"]) == (kind, 200)
    weights = {int(entry["name"]): entry["weight"] for entry in shown["classes"]}
    assert weights == dict(enumerate(np.bincount(labels)))

    assert text.startswith(f"default: {kind},")
    for name in tables:
        assert np.isfinite(table(shown[name])).all(), name
        assert name in text


def teach_soft_and_weighted(efda, kind, rows):
    numbers, labels = clouds(rows)
    shares = 0.625 * np.eye(3)[labels] + 0.125
    soft = csv(numbers, **{f"p_{k}": shares[:, k] for k in CLASSES})
    weighted = csv(numbers.repeat(3, axis=0), np.tile(CLASSES, rows), w=shares.ravel())

    for model in ("soft", "weighted"):
        efda("create", model, "--kind", kind)
    efda("learn", "-", "--model", "soft", "--soft-label-prefix", "p_", stdin=soft)
    efda("learn", "-", "--model", "weighted", "--weight-column", "w", stdin=weighted)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "auto"])
def test_soft_labels_equal_weighted_rows(daemon, efda, kind):
    teach_soft_and_weighted(efda, kind, 150)
    assert_allclose(predict(efda, "soft"), predict(efda, "weighted"), atol=1e-4)
    assert daemon.show("soft")["learned"] == 150


def test_soft_labels_teach_auto_as_much_as_weighted_rows(daemon, efda):
    """It samples and validates by events, and the weighted rows are three times as many."""
    teach_soft_and_weighted(efda, "auto", 1500)
    shares = 0.625 * np.eye(3)[FRESH_LABELS] + 0.125
    soft, weighted = (-np.sum(shares * np.log(predict(efda, m))) for m in ("soft", "weighted"))
    assert soft == pytest.approx(weighted, rel=0.01)
    assert daemon.show("soft")["learned"] == 1500


@pytest.mark.parametrize("with_test_file", [False, True])
def test_a_comparison_equals_each_kind_alone(folder, with_test_file):
    (folder / "test.csv").write_text(csv(FRESH_NUMBERS, FRESH_LABELS))
    command = ["evaluate", "-", *(["--test", folder / "test.csv"] if with_test_file else [])]
    text = csv(*clouds(300))

    alone = [Cli().json(*command, "--kind", kind, stdin=text) for kind in KINDS]
    assert Cli().json(*command, "--kind", "all", stdin=text)["results"] == alone

    lines = Cli()(*command, "--kind", "glm,qda", stdin=text).out.splitlines()
    assert [line.split()[0] for line in lines] == ["kind", "glm", "qda"]


def test_a_regression_is_served_stored_and_evaluated(daemon):
    efda, random = daemon.efda, np.random.default_rng(3)
    numbers = random.normal(size=(1000, 2))
    targets = random.normal(5 + numbers @ [2, -1], 0.5)
    spec = ["--kind", "glm", "--set", "response=gaussian"]
    efda("create", "default", *spec)
    with efda.subscribe("--count", 1000, "--json") as subscriber:
        efda("learn", "-", stdin=csv(numbers, targets))
        rows = subscriber.finish().json_lines

    errors = np.array([row["mean"] for row in rows[1:]]) - targets[1:]
    result = Cli().json("evaluate", "-", *spec, stdin=csv(numbers, targets))
    assert result["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert result["mae"] == pytest.approx(np.abs(errors).mean())

    before = efda.json("predict", "-", stdin="x0,x1\n1,1\n")
    assert [before["mean"], before["variance"]] == pytest.approx([6, 0.25], abs=0.1)
    daemon.restart(signal.SIGKILL)
    assert efda.json("predict", "-", stdin="x0,x1\n1,1\n") == before
    assert "line 2" in efda("learn", "-", stdin="x0,x1,label\n1,1,six\n", status=1).err
