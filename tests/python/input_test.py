"""Whatever form rows come in, the daemon learns the same."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import efda
from support.cli import Cli
from support.marks import needs_daemon

FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype("f4"),
    "int8": lambda X: X.astype("i1"),
    "objects": lambda X: X.astype(object),
    "lists": lambda X: X.tolist(),
    "csr": scipy.sparse.csr_array,
    "coo": scipy.sparse.coo_matrix,
    "frame without names": pd.DataFrame,
    "nullable frame": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, schema=["x0", "x1", "x2", "x3"], orient="row"),
    "arrow": lambda X: pa.table(list(X.T), names=["x0", "x1", "x2", "x3"]),
    "arrow batch": lambda X: pa.record_batch(list(X.T), names=["x0", "x1", "x2", "x3"]),
    "arrow in pandas": lambda X: pd.DataFrame(X).astype("int64[pyarrow]"),
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "texts": lambda X: X.astype(str),
    "decimals": lambda X: [list(map(Decimal, row)) for row in X.tolist()],
    "columns": lambda X: {f"x{j}": column for j, column in enumerate(X.T)},
    "structured": lambda X: np.rec.fromarrays(X.T, names="x0,x1,x2,x3"),
    "records": lambda X: [dict(enumerate(row)) for row in X],
}


def means(model):
    return model.show()["tables"]["means"].to_frame().sort_index()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_gives_scikit_learns_posteriors(client, blobs, form):
    X, y = blobs()
    X = X.round()
    model = client.create("m", "lda", estimate="mle").partial_fit(form(X), y)

    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    assert_allclose(model.predict_proba(form(X)), reference.predict_proba(X), atol=1e-4)
    assert_array_equal(model.predict(X), reference.predict(X))


def test_float64_and_large_integers_are_not_narrowed(client):
    for name, X in {
        "floats": 1e9 + np.c_[[0.25, 0.5]],
        "integers": np.c_[[2**24 + 1, 7]].astype("i4"),
    }.items():
        assert_array_equal(means(client.create(name, "lda").partial_fit(X, ["a", "b"])), X)


def test_a_block_beyond_the_message_limit_is_split(model, blobs):
    X, y = blobs(300_000, 2)
    X[[5, 299_000], 1] = np.inf
    with pytest.raises(
        efda.RefusedRows, match="2 of 300000 rows refused\n  row 5, x1: needs"
    ) as caught:
        model.partial_fit(X, y)

    assert [(one.row, one.cause) for one in caught.value.refusals] == [
        (5, "bad_value"),
        (299_000, "bad_value"),
    ]
    taken = np.isfinite(X[:, 1])
    assert_allclose(means(model), pd.DataFrame(X[taken]).groupby(y[taken]).mean())
    assert_allclose(model.predict_proba(X[taken])[-5:], model.predict_proba(X[-5:]), atol=1e-6)

    with pytest.raises(efda.RefusedRows, match="row 299000, x1"):
        model.predict(X)


@needs_daemon
def test_a_frame_gives_the_model_of_its_csv_file(client, folder):
    random = np.random.default_rng(1)
    y = random.choice(["ok", "fraud"], 400)
    frame = pd.DataFrame(
        {
            "amount": random.normal(y == "fraud"),
            "country": np.where(random.random(400) < 0.2 + 0.5 * (y == "ok"), "Österreich", "UK"),
            "shop": pd.Categorical(random.integers(0, 200, 400)),
            "items": pd.array(random.poisson(2 + (y == "ok")), dtype="Int64"),
            "new": pd.array(random.random(400) < 0.3, dtype="boolean"),
        },
        index=range(1000, 1400),
    )
    frame = frame.mask(random.random(frame.shape) < 0.1)
    ours = client.create("ours", "lda").partial_fit(frame, pd.Series(y))
    assert ours.summary()["features"] == {
        **dict.fromkeys(["amount", "items", "new"], "normal"),
        **dict.fromkeys(["country", "shop"], "categorical"),
    }

    frame.astype({"new": "Int64"}).assign(label=y).to_csv(folder / "rows.csv", index=False)
    client.create("theirs", "lda", {"shop": "categorical"})
    cli = Cli("--state-dir", client.state_dir, "--model", "theirs")
    cli("learn", folder / "rows.csv")
    lines = cli("predict", folder / "rows.csv", "--json").json_lines

    posteriors = ours.posteriors(frame[frame.columns[::-1]]).to_frame()
    assert list(posteriors.index) == list(frame.index)
    assert_allclose(posteriors["ok"], [line["posterior"]["ok"] for line in lines], atol=1e-4)
    assert list(posteriors["predicted"]) == [line["predicted"] for line in lines]


def test_masked_values_are_missing(model):
    X = np.ma.masked_equal([[1, 5], [3, 99], [7, 8], [0, 0]], 99)
    model.partial_fit(X, np.ma.masked_equal([0, 0, 1, 9], 9))
    assert_array_equal(means(model), [[2, 5], [7, 8]])


def test_weights_and_soft_labels(model):
    model.partial_fit([[0], [4]], ["a", "a"], sample_weight=[3, 1])
    model.learn([[1], [9]], soft_labels=pd.DataFrame({"a": [1, 0.25], "b": [0, 0.75]}))
    assert [entry["weight"] for entry in model.show()["classes"]] == [5.25, 0.75]
    assert_allclose(means(model)["x0"], [(4 + 1 + 2.25) / 5.25, 9])


START = datetime(2024, 1, 1)


@pytest.mark.parametrize(
    "form",
    [
        lambda times: times,
        lambda times: np.array(times, "datetime64[s]"),
        lambda times: [time.date() for time in times],
        lambda times: pl.Series(times).dt.replace_time_zone("UTC").dt.convert_time_zone("CET"),
        lambda times: pd.Series(times).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        lambda times: [time.replace(tzinfo=UTC).timestamp() for time in times],
    ],
)
def test_times(client, form):
    model = client.create("m", "lda", half_life=timedelta(hours=1))
    model.learn([[0]], ["old"], times=form([START]))
    model.learn([[1]], ["new"], times=[1_704_067_200 + 7200])

    old, new = (entry["weight"] for entry in model.show()["classes"])
    assert old / new == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1.0, 2.0], [0, 1], "reshape"),
        ([[1, 2], [3]], [0, 1], "equal length"),
        ([[1]], None, "needs y"),
        ([[1], [2]], [0], "y has 1 values, for 2 rows"),
        ([[1], [2]], [[0, 1], [1, 0]], "y needs one value a row"),
        (np.ones((2, 1), complex), [0, 1], "complex128"),
        ({"a": [1, 2j]}, [0, 1], "'a' has 2j"),
        ([{"a": 1}, 2], [0, 1], "a dictionary for each row"),
        ({"a": [1, 2], "b": [1]}, [0, 1], "'b' has 1 rows"),
        ({"a": 1.0}, [0], "'a' needs one value a row"),
        (pd.DataFrame({"at": [pd.Period("2024-01")]}), [0], "'at' has Period"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], 'two columns are named "a"'),
        (np.ones((1, 5000)), [0], "4096 features"),
        (scipy.sparse.csr_array(np.ones((1, 2), complex)), [0], "real numbers"),
        (pl.LazyFrame({"a": [1]}), [0], "collect"),
        ([[1]], ["\udc80"], "row 0: the label"),
    ],
)
def test_odd_input_is_refused_by_name(model, X, y, message):
    with pytest.raises(efda.Invalid, match=message):
        model.partial_fit(X, y)
    assert model.partial_fit([[1]], [0]).summary()["learned"] == 1


def test_no_rows(model, blobs):
    X, y = blobs()
    model.partial_fit(X, y).partial_fit(X[:0], y[:0])
    assert model.predict_proba(X[:0]).shape == (0, 3)
    assert model.predict(X[:0]).shape == (0,)
    assert model.summary()["learned"] == len(X)


@pytest.mark.filterwarnings("error")
def test_a_prediction_warns_once_of_a_column_that_it_leaves_out(client, model):
    X = pd.DataFrame({"amount": [1.0, 2.0], "city": ["Oslo", "Bern"]})
    client.model("default").predict(X)
    model.predict(X)
    model.partial_fit(X, ["a", "b"]).predict(X)
    model.predict_one({"amount": 1.0, "new": 1.0})

    misspelt = X.rename(columns={"amount": "amt"})
    with pytest.warns(UserWarning, match=r"'amt' \(did you mean 'amount'\?\)") as caught:
        model.predict(misspelt)
    assert caught[0].filename == __file__
    model.predict(misspelt)


def test_a_series_gets_advice_that_fits_it(model):
    with pytest.raises(efda.Invalid, match=r"is a Series.*iloc\[\[0\]\]"):
        model.predict(pd.DataFrame({"x": [1.0], "y": [2.0]}).iloc[0])
