"""Python's times, as features."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

ZONE = "America/St_Johns"  # Behind UTC by a fraction of an hour, and changes its clocks in March.
NAIVE = [datetime(2024, 3, 1) + timedelta(hours=5 * step, milliseconds=250) for step in range(120)]
ZONED = [time.replace(tzinfo=ZoneInfo(ZONE)) for time in NAIVE if time.hour != 2]
DATES = [date(2024, 3, 1) + timedelta(days=step) for step in range(120)]

FORMS = {
    "list": list,
    "pandas": lambda times: pd.Series(pd.to_datetime(times)),
    "timestamps": lambda times: list(pd.to_datetime(times)),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow in pandas": lambda times: pa.array(times).to_pandas(types_mapper=pd.ArrowDtype),
}


def assert_as_written(client, column, times):
    """The column has `times`, and a gap."""
    y = [time.weekday() < 5 and getattr(time, "hour", 0) < 12 for time in times] + [True]
    written = {"at": [time.isoformat() for time in times] + [None]}
    expected = client.create("written", "lda", {"at": "time"}).partial_fit(written, y)

    model = client.create("m", "lda").partial_fit({"at": column}, y)
    assert model.summary()["features"] == {"at": "time"}
    assert np.ptp(expected.predict_proba(written)[:, 1]) > 0.2
    for one in (model, expected):
        assert_allclose(one.predict_proba({"at": column}), expected.predict_proba(written))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("times", [NAIVE, ZONED, DATES], ids=["naive", "zoned", "dates"])
def test_a_time_is_as_its_iso_text(client, form, times):
    assert_as_written(client, form([*times, None]), times)


@pytest.mark.parametrize(("unit", "times"), [("D", DATES), ("h", NAIVE), ("ns", NAIVE)])
@pytest.mark.parametrize("form", [np.asarray, list])
def test_numpys_units(client, unit, times, form):
    assert_as_written(client, form(np.array([*times, None], f"M8[{unit}]")), times)


def test_a_time_keeps_the_hour_of_its_own_zone(model):
    noon = datetime(2024, 3, 1, 12, tzinfo=ZoneInfo("UTC"))
    same = [noon, noon.astimezone(ZoneInfo("Asia/Tokyo"))]
    model.partial_fit({"at": same * 20}, ["west", "east"] * 20)

    hours = [{term.text for term in terms} for terms in model.explain({"at": same}).terms]
    assert ("hour 12" in hours[0], "hour 21" in hours[1]) == (True, True)


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, pa.array])
def test_a_duration_is_its_seconds(model, form):
    model.partial_fit({"wait": form([timedelta(minutes=1.5), None])}, [0, 0])
    assert model.show()["tables"]["means"]["wait"] == [90]
