"""Events as JSON over HTTP: scoring, labels, retractions and the promises of each."""

import json
import resource
import signal
import threading
from contextlib import suppress
from http.client import HTTPException

import numpy as np
import pytest

from support.data import json_lines, payments
from support.waiting import wait_until
from support.web import Api, writable


@pytest.fixture
def daemon(make_daemon, folder):
    return make_daemon(*writable(folder))


@pytest.fixture
def api(daemon):
    return Api(daemon)


def unlabelled(row):
    return {key: value for key, value in row.items() if key != "label"}


def label_of(row):
    return {"id": row["id"], "label": row["label"]}


def test_late_labels_in_any_order_give_the_model_of_the_command_line(daemon, api, make_daemon):
    rows = payments(1500)
    other = make_daemon()
    order = np.random.default_rng(1).permutation(np.arange(500, 1000))
    steps = [rows[:500], list(map(unlabelled, rows[500:1000])), [label_of(rows[i]) for i in order]]
    for step in steps:
        assert len(api.post("events", step)) == len(step)
        other.efda("learn", "-", stdin=json_lines(step))

    assert daemon.show()["features"] == other.show()["features"]
    replies = api.post("predict", rows[1000:])
    expected = other.efda("predict", "-", "--json", stdin=json_lines(rows[1000:])).json_lines
    assert [reply["id"] for reply in replies] == [row["id"] for row in rows[1000:]]
    fraud = [[reply["posterior"]["fraud"] for reply in each] for each in (replies, expected)]
    np.testing.assert_allclose(*fraud, atol=1e-5)
    assert daemon.counters()["learned"] == 1000


def test_one_row_at_a_time_learns_as_an_array_does(make_daemon, folder):
    (folder / "efda.toml").write_text('[models."m*"]\nkind = "lda"\nrefresh = "always"\n')
    api = Api(make_daemon(*writable(folder), "--config", folder / "efda.toml"))
    rows = payments(200)
    together = api.post("events", rows, model="m1")
    alone = [api.post("events", row, model="m2") for row in rows]

    assert alone[0] == {"id": "p0", "predicted": None, "posterior": {}}
    for one, other in zip(alone, together, strict=True):
        assert one["posterior"] == pytest.approx(other["posterior"], abs=1e-5)


def test_a_retry_gets_the_same_reply_and_counts_once(daemon, api):
    rows = payments(400)
    rows[350:] = map(unlabelled, rows[350:])
    api.post("events", rows[:300])
    first = api.post("events", rows[300:])

    daemon.restart(signal.SIGKILL)
    api = Api(daemon)
    assert api.post("events", rows[300:]) == first
    assert [api.post("events", row) for row in rows[300:]] == first
    assert daemon.show()["learned"] == 350

    refused = api.post("events", rows[399] | {"amount": -1}, status=409)
    assert (refused["id"], refused["error"]["cause"]) == ("p399", "already_exists")


def test_an_event_that_came_another_way_is_the_same_event(daemon, api):
    rows = payments(50)
    daemon.efda("learn", "-", stdin=json_lines(rows))
    api.post("events", rows)
    assert daemon.counters()["duplicates"] == 50


def test_a_label_waits_corrects_and_is_retracted(daemon, api):
    api.post("events", payments(100))
    event = {"id": 9007199254740993, "amount": 5.5}
    assert api.post("events", {"id": event["id"], "label": "fraud"})["waiting"]
    assert api.post("events", event)["id"] == "9007199254740993"
    assert api.post("events", {"id": event["id"], "label": "ok"}) == {
        "id": "9007199254740993",
        "predicted": None,
        "posterior": {},
    }
    assert daemon.efda.json("event", event["id"])["label"] == "ok"

    assert api.post("retract", [event]) == [{"id": "9007199254740993", "retracted": True}]
    assert api.post("retract", event, status=404)["error"]["cause"] == "not_found"
    assert "needs the event's id" in api.post("retract", {"x": 1}, status=422)["error"]["message"]
    assert daemon.show()["learned"] == 100


def test_errors_are_by_row_and_the_other_rows_are_taken(daemon, api):
    api.post("events", payments(100))
    rows = [
        {"id": "a", "amount": 1, "label": "ok"},
        {"id": "b", "amount": "much", "label": "ok"},
        7,
        {"id": "a", "label": "fraud"},
        {"id": "c", "amount": 2, "label": ["ok"]},
        {"id": "d", "amount": 1e200},
        {"id": "e", "amount": "3.5"},
    ]
    replies = api.post("events", rows, status=422)
    assert [reply.get("error", {}).get("column") for reply in replies] == [
        *(None, "amount", None, None, "label", "amount", None)
    ]
    assert ["error" in reply for reply in replies] == [False, True, True, False, True, True, False]
    assert [replies[row]["id"] for row in (0, 1, 3, 5, 6)] == list("abade")
    assert replies[6]["posterior"].keys() == {"ok", "fraud"}

    counters = daemon.counters()
    assert (counters["learned"], counters["corrected"]) == (101, 1)
    assert counters["refused"] == {"bad_value": 3, "malformed": 1}


def test_earlier_requests_do_not_change_how_one_is_read(api):
    rows = [{"v": [row % 2, 1.5 * row], "label": row % 2} for row in range(40)]
    api.post("events", rows)
    expected = api.post("predict", rows[1])

    api.post("predict", {"v": ["a"], "v[0]": 1})
    api.post("predict", {"v": [1, 2], "extra": "text"})
    api.post("predict", {"v": [1, 2], "more": {f"k{i}": i for i in range(3000)}})
    assert api.post("predict", rows[1]) == expected


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: json.dumps(rows, indent=2).replace("\n", "\r\n"),
        lambda rows: "\ufeff" + json.dumps(rows),
        json_lines,
    ],
)
def test_any_layout_of_json_is_read(api, write):
    rows = payments(60)
    api.post("events", rows)
    assert api.post("predict", write(rows).encode()) == api.post("predict", rows)
    assert api.post("predict", json.dumps(rows[0], indent=2).encode())["id"] == "p0"
    assert api.post("predict", []) == []


def test_parameters_name_the_columns_and_ask_for_an_explanation(daemon, api):
    query = "?id_column=order+no&label_column=meta.outcome&time_column=at&ignore_column=note"
    rows = [
        {
            "order no": i,
            "meta": {"outcome": i % 2},
            "at": f"2024-03-01T10:{i:02}:00Z",
            "x": i % 2 + i / 99,
            "note": "?",
        }
        for i in range(50)
    ]
    api.post(f"events{query}", rows)
    assert [feature["name"] for feature in daemon.show()["features"]] == ["x"]
    assert daemon.efda.json("event", 1)["unix_seconds"] == 1709287260

    reply = api.post(f"predict{query}&explain=true", rows[1])
    assert reply["explanation"]["contributions"]["x"] > 0
    assert '"label"' in api.post("events?label=y", {}, status=400)["error"]["message"]
    api.post("predict", {}, model="absent", status=404)
    api.post("predict", {}, model="a%20b", status=400)


def test_subscribers_and_shadows_get_the_events(daemon, api):
    daemon.efda("create", "copy", "--kind", "lda", "--set", "shadow_of=default")
    with daemon.efda.subscribe("--count", 30, "--json") as subscriber:
        replies = api.post("events", payments(30))
        published = subscriber.finish().json_lines
    assert [one["posterior"] for one in published] == [one["posterior"] for one in replies]
    assert daemon.show("copy")["learned"] == 30


def test_what_was_acknowledged_survives_a_kill(daemon):
    acknowledged = []

    def send(rows):
        api = Api(daemon)
        with suppress(OSError, HTTPException):
            acknowledged.extend(api.post("events", row)["id"] for row in rows)

    rows = payments(20_000)
    senders = [threading.Thread(target=send, args=[rows[i::8]]) for i in range(8)]
    for sender in senders:
        sender.start()
    wait_until(lambda: len(acknowledged) > 300)
    daemon.stop(signal.SIGKILL)
    for sender in senders:
        sender.join()

    daemon.start()
    Api(daemon).post("events", [rows[int(id[1:])] for id in acknowledged])
    assert daemon.counters()["duplicates"] == len(acknowledged)


def test_nothing_is_acknowledged_while_it_cannot_be_stored(daemon, api):
    api.post("events", payments(50))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    daemon.efda("publish", "-", "--timeout", 1, stdin="amount,label\n1,ok\n", status=None)
    wait_until(lambda: daemon.status()["storage_error"])

    assert api.post("events", {"amount": 1}, status=503)["error"]["cause"] == "unavailable"
    assert api.post("predict", {"amount": 1})["predicted"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: not daemon.status()["storage_error"])
