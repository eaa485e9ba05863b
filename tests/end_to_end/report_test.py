"""The figures in efda evaluate --report, which are the dashboard's too."""

import numpy as np
import pytest
from scipy import stats

from support.cli import run
from support.data import blobs, clouds, csv, json_lines
from support.web import documents_of


@pytest.fixture
def report(folder):
    """Returns the report's documents, and what evaluate printed."""

    def make(rows, *options):
        path = folder / "report.html"
        result = run("efda", "evaluate", "-", "--json", "--report", path, *options, stdin=rows)
        return documents_of(path.read_text()), result.json

    return make


def features_of(documents, kind):
    """The classes; and each feature by name, with its values and a row for each class."""
    drawn = documents[f"features?name={kind}"]
    of_classes = [drawn["of_classes"][str(k)] for k in range(len(drawn["classes"]))]
    for j, feature in enumerate(drawn["features"]):
        for key in ("densities", "scores"):
            feature[key] = np.array([rows[key][j] for rows in of_classes], dtype=float)
        if axis := feature.get("axis"):
            places = axis["first"] + axis["step"] * np.arange(axis["size"])
            feature["values"] = 10**places if axis["is_logarithmic"] else places
    return drawn["classes"], {feature["name"]: feature for feature in drawn["features"]}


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
    _, drawn = features_of(documents, "efda")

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


@pytest.mark.parametrize("kind", ["auto", "lda", "qda", "efda"])
def test_log_odds_follow_from_the_densities(report, kind):
    numbers, labels = clouds(600)
    site = np.where(np.random.default_rng(1).random(600) < 0.2 * (1 + labels), "coast", "inland")
    documents, _ = report(csv(numbers, labels, site=site), "--kind", kind, "--set=estimate=mle")

    classes, features = features_of(documents, kind)
    counts = np.array([np.sum(labels == int(name)) for name in classes])
    assert len(features) == 5
    for feature in features.values():
        joint = np.log(counts[:, None] * feature["densities"])
        scores = feature["scores"]
        np.testing.assert_allclose(scores[1:] - scores[0], joint[1:] - joint[0], atol=5e-3)


def test_auto_draws_a_skewed_amount_as_it_is(report):
    labels = np.arange(4000) % 2
    amount = np.random.default_rng(0).lognormal(3 + labels, 1.2)
    documents, _ = report(csv(labels=labels, amount=amount))

    drawn = features_of(documents, "auto")[1]["amount"]
    assert drawn["axis"]["is_logarithmic"]
    half_bin = 10 ** (drawn["axis"]["step"] / 2)
    for k in (0, 1):
        truth = stats.lognorm(1.2, scale=np.exp(3 + k))
        shares = truth.cdf(drawn["values"] * half_bin) - truth.cdf(drawn["values"] / half_bin)
        np.testing.assert_allclose(drawn["densities"][k], shares, atol=0.025)


@pytest.mark.parametrize("kind", ["auto", "lda", "glm"])
def test_terms_are_what_several_events_have(report, kind):
    rows = [
        {
            "note": f"Please {word} my card, secret{row}",
            "tags": [f"{word} tag", "all"],
            "label": word,
        }
        for row, word in enumerate(["send", "block"] * 200)
    ]
    options = ["--kind", kind, "--feature=note=text", "--feature=tags=sparse"]
    documents, _ = report(json_lines(rows), *options)

    drawn = documents[f"features?name={kind}"]
    assert drawn["classes"] == ["send", "block"]
    assert "secret" not in str(documents)
    for j, strongest in enumerate([("block", "send"), ("block tag", "send tag")]):
        odds = np.subtract(*(drawn["of_classes"][k]["terms"][j] for k in "01"))
        texts = drawn["terms"][j]["texts"]
        assert (texts[odds.argmin()], texts[odds.argmax()]) == strongest


@pytest.mark.parametrize("shift", [0, 3])
def test_test_rows_raise_alarms_if_they_have_shifted(report, folder, shift):
    def rows(seed, shift):
        numbers, labels = blobs(2000, seed=seed)
        users = np.random.default_rng(seed).integers(0, 3000, 2000)
        return csv(numbers + np.array([0, shift]), labels, user=[f"u{user}" for user in users])

    (folder / "test.csv").write_text(rows(1, shift))
    documents, _ = report(rows(0, 0), "--kind=lda", "--test", folder / "test.csv")

    alarms = documents["model?name=lda"]["alarms"]
    assert [(alarm["feature"], alarm["began"]) for alarm in alarms] == [("x1", "1")] * (shift > 0)


def test_each_kind_has_its_own_refusals(folder):
    path = folder / "report.html"
    rows = csv(labels=np.arange(100) % 2, wear=[*range(1, 100), -1]) + "1,2,3\n"
    options = ["--kind=efda,lda", "--feature=wear=gamma", "--report", path]
    run("efda", "evaluate", "-", *options, stdin=rows, status=1)

    documents = documents_of(path.read_text())
    for kind, lines in {"efda": ["101", "102"], "lda": ["102"]}.items():
        overview = documents[f"overview?name={kind}"]
        assert sorted(refusal["origin"]["sequence"] for refusal in overview["refusals"]) == lines
        assert overview["totals"]["refused"] == len(lines)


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
