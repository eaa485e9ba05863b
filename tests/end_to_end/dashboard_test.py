"""The dashboard and the report, in Chromium."""

import shlex
import signal

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from support import raw
from support.cli import run
from support.data import blobs, csv, event_ids, settings
from support.waiting import wait_until
from support.web import ANY_PORT, TOKEN, Browser, Site, write_token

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


@pytest.fixture
def daemon(make_daemon):
    return make_daemon(*ANY_PORT)


def visit(browser, daemon, model=""):
    browser.get(f"{Site(daemon).url}#{model}")


def choose(browser, value, select="chooser"):
    Select(browser.find_element("id", select)).select_by_value(value)


def pair_of(browser):
    return [browser.find_element("id", side).get_property("value") for side in ("first", "second")]


def wait_for_charts(browser, events):
    wait_until(lambda: browser.shows("#features > .note", f"As of {events:,} events"))


def stop_keeping_the_port(daemon):
    daemon.options[daemon.options.index("--http") + 1] = "{}:{}".format(*Site(daemon).address)
    daemon.stop()


def assert_drawn_with_markup_as_text(browser):
    choose(browser, SCRIPT, "first")
    wait_until(lambda: SCRIPT in browser.texts("#features .legend .name"))
    assert SCRIPT in browser.texts("#scatter .legend .name")
    assert browser.shows("#confusion th", SCRIPT)
    assert COMMENT in browser.texts("#features td")
    for view in ("#features h3", "#alarms td", "#refusals td"):
        assert IMAGE in browser.texts(view)
    assert len(browser.texts("script")) == 2
    assert not browser.texts("img")

    for view in ("#rates", "#latency", "#loss", "#accuracy", "#reliability", "#scatter"):
        [chart] = browser.charts(view)
        assert any(point["y"] for point in chart[0]), view
    assert len(browser.charts("#features")) == 4
    assert len(browser.rows("#features")) == 2
    assert browser.errors() == []


def test_the_dashboard_follows_a_daemon(browser, make_daemon, folder):
    token = folder / "token"
    token.write_text("a-token-of-enough-length")
    token.chmod(0o600)
    daemon = make_daemon(*ANY_PORT, "--http-token-file", token)
    browser.get(Site(daemon).url.replace("//", f"//anyone:{token.read_text()}@"))
    wait_until(lambda: browser.texts("#notice h2") == ["No models yet"])

    daemon.efda("create", "default", "--kind", "lda")
    wait_until(lambda: browser.texts("#scatter .absent") == ["Nothing has been learned yet."])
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

    script = "return [...document.querySelectorAll('#loss .swatch')].map(e => e.style.background)"
    colours = browser.execute_script(script)
    assert len(set(colours)) == len(colours) >= len(results["results"])


def test_a_report_of_a_regression_pages_through_its_features(browser, folder):
    numbers = np.random.default_rng(0).normal(size=(500, 13))
    path = folder / "report.html"
    options = ["--kind=glm", "--set=response=gaussian", "--report", path]
    run("efda", "evaluate", "-", *options, stdin=csv(numbers, 3 * numbers[:, 12]))

    browser.get(path.as_uri())
    wait_until(lambda: len(browser.texts("#features h3")) == 12)
    assert browser.texts("#features h3")[0] == "x12"
    [line] = browser.charts("#features")[0]
    slope = (line[-1]["y"] - line[0]["y"]) / (line[-1]["x"] - line[0]["x"])
    assert slope == pytest.approx(3, abs=0.2)
    assert not browser.is_shown("#confusion")

    choose(browser, "1", "pages")
    wait_until(lambda: len(browser.texts("#features h3")) == 1)
    assert browser.errors() == []


def test_raw_events_with_late_labels_and_a_deadline(browser, daemon):
    random = np.random.default_rng(0)
    is_fraud = random.random(3000) < 0.1
    has_word, has_shop = (is_fraud & (random.random(3000) < 0.5) for _ in range(2))
    words = np.where(has_word, "giftcard", random.choice(["tea", "fuel", "rent", "books"], 3000))
    ids = event_ids(3000)
    columns = {
        "id": ids,
        "at": 1_700_000_000 + 60 * np.arange(3000),
        "amount": random.lognormal(3 + is_fraud),
        "note": [f"paid for {word}" for word in words],
        "shop": np.where(
            has_shop, IMAGE, np.char.add("s", random.integers(0, 40, 3000).astype(str))
        ),
    }
    deadline = settings("default_label=ok", "label_deadline=500min")
    daemon.efda("create", "default", "--feature=note=text", *deadline)
    for part in np.split(np.arange(3000), 10):
        events = csv(**{name: np.asarray(column)[part] for name, column in columns.items()})
        daemon.efda("learn", "-", "--time-column=at", stdin=events)
        reported = ids[part][is_fraud[part]]
        daemon.efda("label", "-", stdin=csv(labels=["fraud"] * len(reported), id=reported))
    daemon.efda("snapshot", "before-import")

    visit(browser, daemon)
    wait_for_charts(browser, daemon.show()["learned"])
    assert pair_of(browser) == ["fraud", "ok"]
    strongest = {tuple(row[:2]) for row in browser.rows("#terms article:first-child")[:2]}
    assert strongest == {("giftcard", "note"), (IMAGE, "shop")}

    counts = {name: count for name, count, _ in browser.rows("#labels")}
    assert counts["Pending"] == f"{np.sum(~is_fraud[2500:]):,}"
    assert counts["Overdue"] == f"{np.sum(~is_fraud[:2500]):,}"
    assert browser.rows("#snapshots")[0][1:3] == ["before-import", "named"]

    [[curve, *_]] = browser.charts("#thresholds")
    thresholds = daemon.quality()["overall"]["thresholds"]
    assert [point["y"] for point in curve] == pytest.approx([t["precision"] for t in thresholds])
    [lanes] = browser.charts("#scatter")
    assert len(lanes) == 2 and all(lanes)
    assert not browser.texts("img")
    assert browser.errors() == []


def test_any_two_of_many_classes_can_be_compared(browser, daemon):
    """The two smallest classes are nearly alike, and differ only in the last feature."""
    labels = np.random.default_rng(0).permutation(np.repeat(range(26), [100] * 24 + [60] * 2))
    numbers = np.random.default_rng(1).normal(size=(len(labels), 3))
    numbers[:, 0] += 12 * np.minimum(labels, 24)
    numbers[:, 2] += labels == 25
    names = ["place", "bearing_temperature_sensor_left", "bearing_temperature_sensor_right"]
    rows = csv(labels=[f"c{k}" for k in labels], **dict(zip(names, numbers.T, strict=True)))
    daemon.efda("create", "default", "--kind=lda")
    daemon.efda("learn", "-", stdin=rows)

    visit(browser, daemon)
    wait_for_charts(browser, len(labels))
    worst = browser.rows("#mistakes")[0][:2]
    assert sorted(worst) == ["c24", "c25"]
    assert browser.shows("#confusion th", "c25")
    assert pair_of(browser) == worst
    assert browser.texts("#features h3")[0] == names[2]
    is_cut = (
        "return [...document.querySelectorAll('h3 *')].some(e => e.scrollWidth > e.clientWidth)"
    )
    assert not browser.execute_script(is_cut)

    choose(browser, "c3", "second")
    wait_until(lambda: browser.texts("#features h3")[0] == "place")
    browser.find_element("css selector", "#mistakes button").click()
    wait_until(lambda: browser.texts("#features .legend .name") == worst)
    choose(browser, worst[1], "first")
    wait_until(lambda: browser.texts("#features .legend .name") == worst[::-1])
    assert browser.errors() == []


def test_refusals_have_their_senders_and_rows(browser, daemon, sockets, folder):
    daemon.efda("learn", "-", stdin=csv(*blobs(10)))
    sockets.feed(daemon).send(
        raw.events(*blobs(500, features=3), origin=("till-7", 0), names=[b"a"])
    )
    wait_until(lambda: daemon.counters()["refused"])
    (folder / "late.csv").write_text("x0,x1,label\n1e200,1,c0\n")
    daemon.efda("publish", folder / "late.csv", status=1)

    visit(browser, daemon)
    wait_until(lambda: len(browser.rows("#refusals")) == 2)
    published, whole = browser.rows("#refusals")
    assert whole[2:4] == ["till-7 #0", "500"]
    assert published[2].startswith("publish-late.csv-") and published[3] == "1"


def test_an_alarm_has_its_onset_and_enough_digits_and_axes_are_readable(browser, daemon):
    numbers, labels = blobs(7000)
    numbers[5000:, 0] += 3
    daemon.efda("create", "default", "--kind=lda")
    daemon.efda("learn", "-", stdin=csv(numbers * [10, 1e-8] + [301_000, 0], labels))

    visit(browser, daemon)
    wait_for_charts(browser, 7000)
    [(_, began, _, _, change)] = [row for row in browser.rows("#alarms") if row[3] == "x0"]
    onset = int(began.removeprefix("event ").replace(",", ""))
    assert onset == pytest.approx(5001, abs=200)
    assert change.startswith("Mean went from 301,005 to 301,03")
    [[_, marks]] = browser.charts("#loss")
    assert {"x": onset, "y": 1} in marks

    for labels in browser.ticks("#features"):
        assert len(set(labels)) == len(labels) >= 2
        assert max(map(len, labels)) <= 7


def test_it_says_how_many_were_abstained_on(browser, daemon):
    daemon.efda("create", "default", "--kind=lda", "--set=abstain_below=0.8")
    daemon.efda("learn", "-", stdin=csv(*blobs(1500)))

    visit(browser, daemon)
    wait_for_charts(browser, 1500)
    tiles = dict(zip(browser.texts("#tiles dt"), browser.texts("#tiles .figure"), strict=True))
    recent = daemon.quality()["recent"]
    assert tiles["Abstained, recent"] == f"{recent['abstained']:.1%}"
    assert tiles["Accuracy of answers, recent"] == f"{recent['accuracy']:.1%}"


def test_the_header_has_what_status_says(browser, make_daemon, sockets, folder):
    daemon = make_daemon(*ANY_PORT, "--feed-connect", f"ipc://{folder}/down")
    visit(browser, daemon)
    wait_until(lambda: browser.shows("#health.warning", "an upstream is down"))
    assert browser.shows("#banner", f"{folder}/down is not connected")

    feed = sockets.feed(daemon)
    feed.socket.send(b"\xff\xff")
    wait_until(lambda: browser.texts("#health.bad") == ["Cannot decode a source"])
    assert daemon.status()["source_error"] in browser.texts("#banner p")

    for sequence in (0, 5010):
        feed.send(raw.events(*blobs(10), origin=("till-7", sequence)))
    wait_until(lambda: browser.shows("#banner.warning", "5,000 from till-7"))


def test_a_frozen_daemon_and_a_wrong_token_are_told_apart(browser, make_daemon, folder):
    daemon = make_daemon(*ANY_PORT, "--http-token-file", write_token(folder))
    browser.get(Site(daemon).url.replace("//", f"//anyone:{TOKEN}@"))
    wait_until(lambda: browser.shows("#health.good", "Up"))

    daemon.process.pause()
    wait_until(lambda: browser.texts("#health") == ["No answer"])
    age = browser.texts("#banner p")[1].removeprefix("These figures are ").partition(" s old")[0]
    assert int(age) < 15
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: browser.shows("#health.good", "Up"))

    stop_keeping_the_port(daemon)
    write_token(folder, "quite-another-long-token")
    daemon.start()
    wait_until(lambda: browser.texts("#health") == ["Wrong token"])


def test_no_model_is_shown_under_anothers_name(browser, daemon):
    for name in ("default", "other", "third"):
        daemon.efda("create", name)
        daemon.efda("learn", "-", "--model", name, stdin=csv(*blobs(100)))

    def wait_for_notice(text):
        wait_until(lambda: browser.texts("#notice h2") == [text])
        assert not browser.is_shown("#tiles") and not browser.is_shown("#features")

    visit(browser, daemon, "misspelt")
    wait_for_notice("There is no model “misspelt”")

    choose(browser, "third")
    wait_until(lambda: browser.is_shown("#tiles"))
    daemon.efda("delete", "third")
    wait_for_notice("There is no model “third”")

    choose(browser, "default")
    wait_until(lambda: browser.is_shown("#tiles"))
    daemon.stop()
    choose(browser, "other")
    wait_for_notice("Waiting for the model “other”")


def test_a_link_keeps_the_focus_through_redraws(browser, daemon):
    daemon.efda("create", "default", "--kind=lda")
    daemon.efda("create", "trial", "--kind=qda", "--set=shadow_of=default")
    visit(browser, daemon)
    wait_until(lambda: browser.texts("#peers a") == ["trial"])
    browser.execute_script("document.querySelector('#peers a').focus()")

    daemon.efda("learn", "-", stdin=csv(*blobs(123)))
    wait_until(lambda: "123" in browser.texts("#peers td"))
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    wait_until(lambda: browser.texts("#peers .chosen") == ["trial"])


def test_the_commands_on_an_empty_daemons_page_work(browser, daemon, folder):
    visit(browser, daemon)
    rows, commands = wait_until(lambda: browser.texts("#notice pre"))
    (folder / "rows.csv").write_text(rows)
    for command in commands.splitlines():
        run(*shlex.split(command), cwd=folder)
    wait_until(lambda: browser.texts("#about") == ["auto · 2 features · 2 classes"])


@pytest.mark.parametrize("kind", ["auto", "glm"])
def test_charts_survive_a_renamed_class_and_a_restart(browser, daemon, kind):
    daemon.efda("create", "default", "--kind", kind)
    daemon.efda("learn", "-", stdin=csv(*blobs(600)))
    daemon.efda("rename-class", "c0", "calm")
    visit(browser, daemon)
    wait_for_charts(browser, 600)
    assert browser.texts("#scatter .legend .name") == ["calm", "c1"]
    assert sum(map(len, browser.charts("#scatter")[0])) == 300

    daemon.restart()
    visit(browser, daemon)
    wait_for_charts(browser, 600)
    choose(browser, "c1", "first")
    wait_until(lambda: browser.texts("#features .legend .name") == ["c1", "calm"])
    odds = [point["y"] for point in browser.charts("#features")[-1][0] if point["y"] is not None]
    assert odds[0] < -1 and odds[-1] > 1


def test_labels_of_earlier_events_give_charts_also_after_a_restart(browser, daemon):
    numbers, labels = blobs(500)
    notes = np.where(labels == "c0", "all is calm here", "all is stormy here")
    daemon.efda("create", "default", "--feature=note=text")
    daemon.efda("learn", "-", stdin=csv(numbers, id=event_ids(500), note=notes))
    daemon.efda("label", "-", stdin=csv(labels=labels, id=event_ids(500)))
    daemon.restart()

    visit(browser, daemon)
    wait_for_charts(browser, 500)
    assert browser.shows("#loss .absent", "served before the model knew their classes")
    assert browser.charts("#scatter") and len(browser.charts("#features")) == 4
    assert set(browser.texts("#terms tr:first-child td:first-child")) == {"calm", "stormy"}


def test_many_models_are_listed_in_pages_and_found_by_prefix(browser, daemon, sockets):
    control = sockets.control(daemon)
    names = [f"shop-{number:03}" for number in range(450)]
    for name in names:
        control.send(create={"model": name, "spec": {"kind": "lda"}})
    assert all(control.receive().HasField("done") for _ in names)

    def wait_for_choices(expected):
        wait_until(lambda: browser.texts("#chooser option") == expected)

    visit(browser, daemon)
    wait_for_choices(names[:200])
    for page in (names[200:400], names[400:]):
        browser.find_element("id", "more").click()
        wait_for_choices([names[0], *page])

    browser.find_element("id", "finder").send_keys("shop-33")
    wait_for_choices([names[0], *names[330:340]])
