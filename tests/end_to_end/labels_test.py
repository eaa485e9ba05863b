"""Late labels, corrections and retractions, by id."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import raw
from support.data import clouds, csv, event_ids, posterior_matrix, settings
from support.fits import assert_is_fit_of, class_weights

NUMBERS, LABELS = clouds(300)
IDS = event_ids(300)


@pytest.fixture
def efda(daemon):
    daemon.efda("create", "default", "--kind", "lda")
    return daemon.efda


def learn_all(efda):
    efda("learn", "-", stdin=csv(NUMBERS, LABELS, id=IDS))


def test_a_late_label_needs_only_the_id(daemon, efda):
    weights = np.random.default_rng(0).uniform(0.5, 3, 300)
    efda("learn", "-", "--weight-column", "w", stdin=csv(NUMBERS, id=IDS, w=weights))
    assert daemon.show()["learned"] == 0

    some = np.random.default_rng(1).permutation(300)[:200]
    assert efda.json("label", "-", stdin=csv(labels=LABELS[some], id=IDS[some]))["learned"] == 200

    shown = daemon.show()
    assert_is_fit_of(shown, NUMBERS[some], LABELS[some], weights[some])
    assert (shown["remembered"]["pending"], shown["remembered"]["labelled"]) == (100, 200)


def test_a_label_row_without_a_weight_keeps_the_events_weight(daemon, efda):
    efda("learn", "-", "--weight-column", "w", stdin="id,x,w,label\ne,1,3,\ne,,,a\n")
    assert class_weights(daemon.show()) == {"a": 3}


def test_a_label_that_overtakes_its_event_waits(daemon, efda):
    assert efda.json("label", "-", stdin=csv(labels=LABELS, id=IDS))["waiting"] == 300
    assert daemon.show()["learned"] == 0

    assert efda.json("learn", "-", stdin=csv(NUMBERS, id=IDS))["learned"] == 300
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)
    assert daemon.show()["remembered"]["waiting"] == 0


def test_a_label_waits_in_a_file_that_has_events_too(daemon, efda):
    rows = '{"id": "a", "x0": 1, "label": "c0"}\n{"id": "b", "label": "c1"}\n'
    reply = efda.json("learn", "-", stdin=rows)
    assert (reply["learned"], reply["waiting"]) == (1, 1)

    efda("learn", "-", stdin="id,x0\nb,5\n")
    assert_is_fit_of(daemon.show(), np.array([[1.0], [5.0]]), ["c0", "c1"])


@pytest.mark.parametrize("kind", ["lda", "qda", "pda", "efda"])
def test_corrections_and_retractions_leave_the_fit_of_the_surviving_rows(daemon, kind):
    efda = daemon.efda
    colours = np.random.default_rng(0).choice(["red", "green", "blue"], 300)
    mistaken = np.where(np.arange(300) < 40, (LABELS + 1) % 3, LABELS)
    for model in ("default", "batch"):
        efda("create", model, "--kind", kind)

    efda("learn", "-", stdin=csv(NUMBERS, mistaken, id=IDS, colour=colours))
    corrected = efda.json("label", "-", stdin=csv(labels=LABELS, id=IDS))
    assert (corrected["corrected"], corrected["duplicates"], corrected["exact"]) == (40, 260, True)
    assert efda.json("retract", *IDS[250:]) == {"retracted": 50, "refused": 0, "exact": True}

    survivors = csv(NUMBERS[:250], LABELS[:250], colour=colours[:250])
    efda("learn", "-", "--model", "batch", stdin=survivors)
    revised, batch = (
        efda("predict", "-", "--json", "--model", model, stdin=survivors).json_lines
        for model in ("default", "batch")
    )
    assert_allclose(
        posterior_matrix(revised, range(3)), posterior_matrix(batch, range(3)), atol=1e-6
    )


@pytest.mark.parametrize("kind", ["mda", "fda", "glm"])
def test_the_reply_says_when_a_revision_is_not_exact(daemon, kind):
    daemon.efda("create", "default", "--kind", kind)
    learn_all(daemon.efda)

    assert not daemon.efda.json("label", "-", stdin=f"id,label\ne0,{(LABELS[0] + 1) % 3}\n")[
        "exact"
    ]
    assert "not exact" in daemon.efda("retract", "e1").err
    assert daemon.show()["learned"] == 299


def test_retracting_a_huge_row_brings_back_the_earlier_model(daemon, efda):
    learn_all(efda)
    efda("learn", "-", stdin=csv(np.full((1, 4), 1e12), [0], id=["huge"]))
    efda("retract", "huge")
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)


def test_a_mistyped_class_goes_with_its_correction(daemon, efda):
    efda("learn", "-", stdin=csv(NUMBERS, ["typo", *LABELS[1:]], id=IDS))
    efda("label", "-", stdin=f"id,label\ne0,{LABELS[0]}\n")
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)


def test_the_same_event_is_a_duplicate_in_any_order_of_columns(daemon, efda):
    learn_all(efda)
    backwards = {f"x{j}": NUMBERS[:, j] for j in (3, 2, 1, 0)}
    reply = efda.json("learn", "-", stdin=csv(labels=LABELS, id=IDS, **backwards))

    assert (reply["learned"], reply["duplicates"]) == (0, 300)
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)


def test_an_id_with_other_features_is_refused(daemon, efda):
    learn_all(efda)
    err = efda("learn", "-", stdin=csv(NUMBERS[:1] + 1, [2], id=["e0"]), status=1).err

    assert "line 2" in err and '"e0" belongs to an earlier event' in err
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)


def test_retracting_an_unknown_id_fails_and_the_others_go_on(daemon, efda):
    learn_all(efda)
    assert 'no event "nobody"' in efda("retract", "e0", "nobody", "e1", status=1).err
    assert 'no event "e0"' in efda("retract", "e0", status=1).err
    assert_is_fit_of(daemon.show(), NUMBERS[2:], LABELS[2:])


def test_a_label_file_needs_both_cells_and_may_have_other_columns(daemon, efda):
    efda("learn", "-", stdin=csv(NUMBERS, id=IDS))
    rows = "case,note,verdict\ne0,by phone,a\n,no id,a\ne2,no label,\ne3,,b\n"
    columns = ("--id-column", "case", "--label-column", "verdict")

    err = efda("label", "-", *columns, stdin=rows, status=1).err
    assert "line 3: a label without an id" in err and "line 4: an id without a label" in err
    assert_is_fit_of(daemon.show(), NUMBERS[[0, 3]], ["a", "b"])


def test_the_reply_tells_each_rows_fate(daemon, efda, sockets):
    control = sockets.control(daemon)
    control.learn(raw.events(NUMBERS[:3], ["a", "a", ""], ids=IDS[:3]))

    outcome = control.learn(raw.late_labels(["e0", "e1", "e9", "e2", "e2"], "abbab"))
    assert (outcome.repeated_events, outcome.learned, outcome.corrected) == (1, 1, 2)
    assert outcome.waiting == [2]

    outcome = control.learn(raw.retraction(["e7", "e1"]))
    assert outcome.retracted == 1
    assert [(entry.row, raw.cause(entry)) for entry in outcome.refusals] == [(0, "not_found")]
    assert_is_fit_of(daemon.show(), NUMBERS[[0, 2]], ["a", "b"])


def test_the_feed_takes_labels_and_retractions_and_counts_each_row_once(daemon, efda, sockets):
    subscriber, feed = sockets.subscriber(daemon), sockets.feed(daemon)
    feed.send(raw.late_labels(IDS[290:], LABELS[290:]))
    feed.send(raw.events(NUMBERS, ids=IDS))
    feed.send(raw.events(NUMBERS[:5], ids=IDS[:5]))
    feed.send(raw.late_labels(IDS[:290], ["wrong"] * 20 + list(LABELS[20:290])))
    feed.send(raw.late_labels(IDS[:20], LABELS[:20]))
    feed.send(raw.retraction([*IDS[:7], "nobody"]))
    feed.send(raw.events(NUMBERS[:1], ids=["last"]))

    counters = daemon.wait_for("received", 634)
    expected = {"waiting": 10, "scored": 291, "learned": 300, "duplicates": 5, "corrected": 20}
    assert counters.items() >= (expected | {"retracted": 7, "refused": {"not_found": 1}}).items()
    assert_is_fit_of(daemon.show(), NUMBERS[7:], LABELS[7:])
    assert [name for message in subscriber.take(301) for name in message.ids] == [*IDS, "last"]


def test_a_delay_is_like_labels_that_come_that_many_events_late(daemon, folder):
    spec = ("--kind", "lda", *settings("refresh=always"))
    rows = ["x0,x1,x2,x3,id,label"]
    for row in range(300):
        rows.append(",".join(map(str, [*NUMBERS[row], IDS[row], ""])))
        if row >= 25:
            rows.append(f",,,,{IDS[row - 25]},{LABELS[row - 25]}")

    daemon.efda("create", "default", *spec)
    with daemon.efda.subscribe("--json", "--count", 300) as subscriber:
        daemon.efda("learn", "-", stdin="\n".join(rows))
        served = subscriber.finish().json_lines

    out = folder / "predictions.jsonl"
    options = (*spec, "--label-delay", 25, "--predictions", out)
    report = daemon.efda.json("evaluate", "-", *options, stdin=csv(NUMBERS, LABELS))
    offline = [json.loads(line) for line in out.read_text().splitlines()]

    assert [row["learned"] for row in offline] == [max(row - 25, 0) for row in range(300)]
    assert not any("id" in row for row in offline)
    assert_allclose(
        posterior_matrix(offline[50:], range(3)), posterior_matrix(served[50:], range(3)), atol=1e-6
    )
    right = [
        row["predicted"] == str(label) or list(row["posterior"]) == [str(label)]
        for row, label in zip(offline, LABELS, strict=True)
    ]
    assert (report["events"], report["accuracy"]) == (300, pytest.approx(np.mean(right)))
