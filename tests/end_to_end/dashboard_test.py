"""The dashboard and the report, in Chromium."""

import numpy as np
import pytest
from selenium.webdriver.support.select import Select

from support.cli import run
from support.data import blobs, csv
from support.waiting import wait_until
from support.web import ANY_PORT, Browser, Site

SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img src=x onerror=alert(2)>"
COMMENT = "<!--<script>{{policy}}"


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.get("about:blank")
    chromium.errors()
    return chromium


def marked_up_rows():
    """With markup for a class, a feature and a level, a drift, and a row to refuse."""
    numbers, labels = blobs(2000, classes=3)
    numbers[1000:, 0] += 4
    numbers[7, 0] = 1e200
    labels = np.where(labels == "c0", SCRIPT, labels)
    site = np.where(np.arange(2000) % 5 == 0, COMMENT, "inland")
    return csv(labels=labels, **{IMAGE: numbers[:, 0], "size": numbers[:, 1], "site": site})


def choose(browser, model):
    Select(browser.find_element("id", "chooser")).select_by_value(model)


def assert_drawn_with_markup_as_text(browser):
    for view in ("#scatter .legend .name", "#features .legend .name", "#confusion th"):
        assert SCRIPT in browser.texts(view)
    for view in ("#features h3", "#alarms td", "#refusals td"):
        assert IMAGE in browser.texts(view)
    assert len(browser.texts("script")) == 2
    assert not browser.texts("img")

    for view in ("#rates", "#latency", "#loss", "#accuracy", "#reliability", "#scatter"):
        [chart] = browser.charts(view)
        assert any(point["y"] for point in chart[0]), view
    assert len(browser.charts("#features")) >= 5
    assert browser.errors() == []


def test_the_dashboard_follows_a_daemon(browser, make_daemon, folder):
    token = folder / "token"
    token.write_text("a-token-of-enough-length")
    token.chmod(0o600)
    daemon = make_daemon(*ANY_PORT, "--http-token-file", token)
    browser.get(Site(daemon).url.replace("//", f"//anyone:{token.read_text()}@"))
    wait_until(lambda: "No models yet" in browser.texts("#about")[0])
    assert browser.texts("#scatter .absent") == ["Nothing has been learned yet."]

    daemon.efda("create", "default", "--kind", "lda")
    daemon.efda("create", "trial", "--kind", "efda", "--set", "shadow_of=default")
    daemon.efda("learn", "-", stdin=marked_up_rows(), status=1)
    wait_until(lambda: "As of 1,999 events" in browser.texts("#features > .note")[0])
    wait_until(lambda: "1,999" in browser.texts("#tiles .figure") and browser.charts("#latency"))
    wait_until(lambda: browser.texts("#refusals td") and browser.charts("#scatter"))
    assert_drawn_with_markup_as_text(browser)

    accuracy = daemon.efda.json("quality")["recent"]["accuracy"]
    assert f"{accuracy:.1%}" in browser.texts("#tiles .figure")
    assert "efda, shadow of default" in browser.texts("#peers td")

    choose(browser, "trial")
    wait_until(lambda: "along an LDA" in browser.texts("#scatter .note")[0])
    assert_drawn_with_markup_as_text(browser)

    daemon.stop()
    wait_until(lambda: browser.texts("#health") == ["No answer"])


def test_a_report_shows_every_kind(browser, folder):
    path = folder / "report.html"
    options = ["--kind=all", "--json", "--report", path]
    results = run("efda", "evaluate", "-", *options, stdin=marked_up_rows(), status=1).json

    browser.get(path.as_uri())
    for result in results["results"]:
        choose(browser, result["kind"])
        wait_until(lambda kind=result["kind"]: browser.texts("#peers .chosen") == [kind])
        assert f"{result['accuracy']:.1%}" in browser.texts("#tiles .figure")
        assert_drawn_with_markup_as_text(browser)


def test_a_report_of_a_regression_pages_through_its_features(browser, folder):
    numbers = np.random.default_rng(0).normal(size=(500, 13))
    path = folder / "report.html"
    options = ["--kind=glm", "--set=response=gaussian", "--report", path]
    run("efda", "evaluate", "-", *options, stdin=csv(numbers, 3 * numbers[:, 12]))

    browser.get(path.as_uri())
    wait_until(lambda: len(browser.texts("#features h3")) == 12)
    Select(browser.find_element("id", "pages")).select_by_index(1)
    wait_until(lambda: browser.texts("#features h3") == ["x12"])

    [[line]] = browser.charts("#features")
    slope = (line[-1]["y"] - line[0]["y"]) / (line[-1]["x"] - line[0]["x"])
    assert slope == pytest.approx(3, abs=0.2)
    assert not browser.find_element("id", "confusion").is_displayed()
    assert browser.errors() == []
