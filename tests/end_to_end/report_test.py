"""The figures in efda evaluate --report, which are the dashboard's too."""

import numpy as np
import pytest
from scipy import stats

from support.cli import run
from support.data import blobs, clouds, csv
from support.web import documents_of


@pytest.fixture
def report(folder):
    """Returns the report's documents, and what evaluate printed."""

    def make(rows, *options):
        path = folder / "report.html"
        result = run("efda", "evaluate", "-", "--json", "--report", path, *options, stdin=rows)
        return documents_of(path.read_text()), result.json

    return make


def test_densities_are_the_fitted_distributions(report):
    random = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    columns = {
        "wear": (1 + labels) * random.weibull(3, 2000),
        "calls": random.poisson(2 + 3 * labels),
        "far": 1e9 + labels + random.normal(size=2000),
        "hour": random.vonmises(labels, 2) % (2 * np.pi),
    }
    types = ["wear=weibull(shape=3)", "calls=poisson", "far=normal", "hour=von_mises"]
    options = ["--kind=efda", "--set=estimate=mle", *(f"--feature={text}" for text in types)]
    documents, _ = report(csv(labels=labels, **columns), *options)
    drawn = {entry["name"]: entry for entry in documents["features?name=efda&page=0"]["features"]}

    for k in (0, 1):
        wear, calls, far = (columns[name][labels == k] for name in ("wear", "calls", "far"))
        for name, fitted in {
            "wear": stats.weibull_min(3, scale=np.mean(wear**3) ** (1 / 3)),
            "calls": stats.poisson(calls.mean()),
            "far": stats.norm(far.mean(), far.std()),
        }.items():
            values = np.array(drawn[name]["values"])
            expected = fitted.pmf(values) if name == "calls" else fitted.pdf(values)
            np.testing.assert_allclose(drawn[name]["densities"][k], expected, rtol=1e-3, atol=1e-9)
            assert fitted.cdf(values[-1]) - fitted.cdf(values[0] - 1e-6) > 0.97
        assert 2 * np.pi * np.mean(drawn["hour"]["densities"][k]) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("kind", ["lda", "qda", "efda"])
def test_log_odds_follow_from_the_densities(report, kind):
    numbers, labels = clouds(600)
    site = np.where(np.random.default_rng(1).random(600) < 0.2 * (1 + labels), "coast", "inland")
    documents, _ = report(csv(numbers, labels, site=site), "--kind", kind, "--set=estimate=mle")

    page = documents[f"features?name={kind}&page=0"]
    counts = np.array([np.sum(labels == int(name)) for name in page["classes"]])
    assert len(page["features"]) == 5
    for feature in page["features"]:
        joint = counts[:, None] * np.array(feature["densities"])
        others = (1 - np.eye(3)) @ joint
        np.testing.assert_allclose(feature["log_odds"], np.log(joint / others), atol=5e-3)


def test_with_test_rows_it_shows_those(report, folder):
    (folder / "test.csv").write_text(csv(*blobs(150, seed=1)))
    documents, printed = report(csv(*blobs(400)), "--kind=lda", "--test", folder / "test.csv")

    overall = documents["model?name=lda"]["overall"]
    assert overall["log_loss"] == pytest.approx(printed["log_loss"])
    confusion = np.array([row["decided"] for row in overall["confusion"]])
    assert confusion.sum() == len(documents["scatter?name=lda"]["points"]) == 150
    assert np.trace(confusion) / 150 == pytest.approx(printed["accuracy"])


def test_the_sample_covers_a_sorted_file(report):
    numbers, labels = blobs(20_000, classes=4)
    order = np.argsort(labels, kind="stable")
    documents, _ = report(csv(numbers[order], labels[order]), "--kind=lda")
    counts = np.bincount(documents["scatter?name=lda"]["point_classes"])
    np.testing.assert_allclose(counts, [250] * 4, atol=60)


def test_it_overwrites_no_input(folder):
    path = folder / "rows.csv"
    path.write_text(rows := csv(*blobs(10)))
    assert "would overwrite" in run("efda", "evaluate", path, "--report", path, status=1).err
    assert path.read_text() == rows
