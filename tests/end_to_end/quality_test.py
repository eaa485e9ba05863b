"""Live metrics, drift alarms, recalibration and shadows."""

import numpy as np
import pytest
import zmq
from efda.v1 import quality_pb2
from numpy.testing import assert_allclose
from sklearn import metrics

from support import raw
from support.data import blobs, clouds, csv, event_ids, settings, table
from support.fits import assert_is_fit_of


@pytest.fixture
def control(daemon, sockets):
    return sockets.control(daemon)


def create(efda, *assignments, model="default", kind="lda"):
    efda("create", model, "--kind", kind, *settings(*assignments))


def serve(control, message, classes):
    """The posteriors of the events, with the classes in order."""
    messages = control.learn(message, with_posteriors=True).posteriors
    order = [list(messages[0].classes).index(str(name)) for name in range(classes)]
    return raw.probabilities(messages)[:, order].astype(float)


def teach_unjudged(efda, numbers, labels):
    """Gives the default model statistics and no metrics, so that it knows all classes."""
    create(efda, model="teacher")
    efda("learn", "-", "--model", "teacher", stdin=csv(numbers, labels))
    efda("merge", "-", stdin=efda("export", "-", "--model", "teacher").data)


def assert_are_metrics_of(shown, served, labels):
    classes = range(served.shape[1])
    predicted, confidence = served.argmax(axis=1), served.max(axis=1)
    assert shown["events"] == len(labels)
    assert shown["accuracy"] == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert shown["log_loss"] == pytest.approx(metrics.log_loss(labels, served), rel=1e-5)

    # For two classes, the Brier score is that of one of them. The AUC is of binned probabilities.
    briers = [metrics.brier_score_loss(labels == k, served[:, k]) for k in classes]
    assert shown["brier"] == pytest.approx(briers[1] if len(classes) == 2 else sum(briers), 1e-5)
    auc = metrics.roc_auc_score(labels, served[:, 1]) if len(classes) == 2 else None
    assert shown["auc"] == pytest.approx(auc, abs=2e-3)

    confusion = table(shown["confusion"], classes, classes)
    assert_allclose(confusion, metrics.confusion_matrix(labels, predicted))
    by_name = sorted(shown["classes"], key=lambda entry: entry["name"])
    precision, recall, _, _ = metrics.precision_recall_fscore_support(labels, predicted)
    assert_allclose([entry["precision"] for entry in by_name], precision)
    assert_allclose([entry["recall"] for entry in by_name], recall)

    bins = np.minimum(10 * confidence, 9).astype(int)
    counts, sure, right = (
        np.bincount(bins, w, 10) for w in (None, confidence, predicted == labels)
    )
    assert shown["ece"] == pytest.approx(np.abs(sure - right).sum() / len(labels))
    for entry, count, hits in zip(shown["reliability"], counts, right, strict=True):
        assert entry["weight"] == count
        assert entry["accuracy"] == pytest.approx(hits / count if count else None)


@pytest.mark.parametrize("classes", [2, 3])
def test_metrics_are_of_the_posteriors_that_were_served(daemon, efda, control, classes):
    teach_unjudged(efda, *clouds(30, classes=classes, seed=1))
    numbers, labels = clouds(2500, classes=classes)
    ids = event_ids(2500)

    # The model improves while the first events wait for their labels.
    early = serve(control, raw.events(numbers[:500], ids=ids[:500]), classes)
    late = serve(control, raw.events(numbers[500:], labels[500:], ids=ids[500:]), classes)
    control.learn(raw.late_labels(ids[:500], labels[:500]))

    quality, served = daemon.quality(), np.vstack([early, late])
    assert_are_metrics_of(quality["overall"], served, labels)
    recent = np.r_[:500, 2000:2500]
    assert_are_metrics_of(quality["recent"], served[recent], labels[recent])


def test_corrections_and_retractions_revise_the_metrics(daemon, efda, control):
    teach_unjudged(efda, *clouds(30, classes=2, seed=1))
    numbers, labels = clouds(500, classes=2)
    ids = event_ids(500)

    mistaken = np.where(np.arange(500) % 5 == 0, 1 - labels, labels)
    served = serve(control, raw.events(numbers, mistaken, ids=ids), 2)
    control.learn(raw.late_labels(ids, labels))
    control.learn(raw.retraction(ids[:50]))
    for span in ("overall", "recent"):
        assert_are_metrics_of(daemon.quality()[span], served[50:], labels[50:])


def test_a_late_label_of_merged_classes_is_judged_by_their_joint_probability(daemon, efda, control):
    teach_unjudged(efda, *clouds(100, classes=4, seed=1))
    numbers, labels = clouds(200, classes=4)
    served = serve(control, raw.events(numbers, ids=event_ids(200)), 4)

    efda("merge-classes", "2", "3", "--into", "2")
    control.learn(raw.late_labels(event_ids(200), np.minimum(labels, 2)))
    joint = np.c_[served[:, :2], served[:, 2:].sum(axis=1)]
    truth = np.eye(3)[np.minimum(labels, 2)]

    overall = daemon.quality()["overall"]
    assert overall["log_loss"] == pytest.approx(metrics.log_loss(truth, joint), 1e-5)
    assert overall["brier"] == pytest.approx(np.square(joint - truth).sum(axis=1).mean(), 1e-5)


def test_the_baselines_know_only_the_labels_that_had_come(daemon, efda):
    create(efda)
    efda("learn", "-", stdin=csv(np.zeros((8, 1)), list("aaabbaba")))
    efda("learn", "-", stdin=csv(np.zeros((2, 1)), id=[1, 2]))
    efda("label", "-", stdin="id,label\n1,b\n2,b\n")

    overall = daemon.quality()["overall"]
    assert (overall["majority_accuracy"], overall["last_label_accuracy"]) == (0.4, 0.3)


def test_accuracy_leaves_out_abstentions(daemon, efda, control):
    teach_unjudged(efda, *clouds(100, classes=2, seed=1))
    efda("set", "abstain_below=0.9")
    numbers, labels = clouds(500, classes=2)
    served = serve(control, raw.events(numbers, labels), 2)

    answered = served.max(axis=1) >= 0.9
    overall = daemon.quality()["overall"]
    assert 0 < overall["abstained"] == pytest.approx(np.mean(~answered))
    assert overall["accuracy"] == pytest.approx(
        np.mean((served.argmax(axis=1) == labels)[answered])
    )


def test_recalibration_mends_a_model_that_counts_its_evidence_six_times(daemon, efda):
    create(efda, kind="efda")
    create(efda, "shadow_of=default", "recalibrate=on", model="mended", kind="efda")
    labels = np.random.default_rng(0).integers(2, size=5000)
    signal = np.random.default_rng(1).normal(labels)
    efda("learn", "-", stdin=csv(np.tile(signal, (6, 1)).T, labels))

    quality = daemon.quality()
    plain, mended = quality["recent"], quality["shadows"][0]["recent"]
    best = metrics.log_loss(labels[-1000:], 1 / (1 + np.exp(0.5 - signal[-1000:])))
    assert mended["log_loss"] < best + 0.02 < plain["log_loss"] - 0.2
    assert mended["ece"] < 0.05 < plain["ece"]


def test_a_million_steady_events_raise_no_alarm_and_a_shift_does(daemon, efda, control, sockets):
    create(efda)
    random = np.random.default_rng(0)

    def send(rows, shift=0):
        labels = random.integers(2, size=rows)
        message = raw.events(random.normal(size=(rows, 3)) + np.outer(labels, [1, 0, 0]) + shift)
        message.labels.values.extend([b"a", b"b"])
        message.labels.codes.extend(labels.tolist())
        control.learn(message)

    for _ in range(20):
        send(50_000)
    assert daemon.quality()["alarm_count"] == 0

    socket = sockets.open(zmq.SUB, daemon.status()["posteriors"])
    socket.subscribe("@drift/default/")
    raw.Subscriber(socket, "idle")  # Its greeting shows that the subscription before it is live.
    send(1000, shift=[0, 0, 1])

    topic, body = next(f for f in iter(socket.recv_multipart, None) if f[0] != b"idle/")
    alarm = quality_pb2.Alarm.FromString(body)
    assert (topic, alarm.change, alarm.feature) == (b"@drift/default/", "mean", "x2")
    assert (alarm.before, alarm.after) == pytest.approx((0, 1), abs=0.4)
    assert daemon.quality()["alarm_count"] == 1


@pytest.mark.parametrize(
    ("change", "feature"), [("loss", ""), ("spread", "x1"), ("categories", "colour")]
)
def test_each_kind_of_change_has_its_alarm(daemon, efda, change, feature):
    create(efda)
    random = np.random.default_rng(0)
    labels = random.integers(2, size=4000)
    numbers = random.normal(size=(4000, 2)) + np.outer(labels, [3, 0])
    colours = random.choice(["red", "blue"], 4000)
    if change == "loss":
        labels[3000:] = 1 - labels[3000:]
    if change == "spread":
        numbers[3000:, 1] *= 4
    if change == "categories":
        colours[3000:] = "red"

    with efda.subscribe("--alarms", "--json", "--count", 1) as subscriber:
        efda("learn", "-", stdin=csv(numbers, labels, colour=colours))
        alarm = subscriber.finish().json
    assert (alarm["change"], alarm["feature"]) == (change, feature)
    assert 3000 < alarm["event"] <= 4000

    daemon.restart()
    assert daemon.quality()["alarms"][0] == alarm


def test_a_shadow_gets_events_labels_and_retractions_and_counts_in_no_counter(daemon, efda):
    create(efda)
    create(efda, "shadow_of=default", model="rival", kind="qda")
    numbers, labels = clouds(300)
    ids = event_ids(300)

    with efda.subscribe("--model", "rival", "--json", "--count", 300) as subscriber:
        efda("publish", "-", stdin=csv(numbers, id=ids))
        assert [row["id"] for row in subscriber.finish().json_lines] == list(ids)
    daemon.restart()
    efda("label", "-", stdin=csv(labels=labels, id=ids))
    efda("retract", "e0")

    assert_is_fit_of(daemon.show("rival"), numbers[1:], labels[1:])
    assert daemon.counters()["received"] == 301
    (shadow,) = daemon.quality()["shadows"]
    assert (shadow["model"], shadow["overall"]["events"]) == ("rival", 299)


def test_a_shadows_refusals_do_not_fail_the_sender_and_it_can_be_set_free(daemon, efda):
    create(efda)
    efda("create", "picky", "--kind", "efda", "--feature=x0=poisson", "--set=shadow_of=default")
    efda("learn", "-", stdin="x0,label\n1,a\n-1,b\n2,b\n")
    assert "picky" in efda("refusals").out

    efda("set", "shadow_of=", "--model", "picky")
    efda("learn", "-", stdin=csv(*blobs(10, features=1)) + "3,a\n")
    assert (daemon.show()["learned"], daemon.show("picky")["learned"]) == (14, 2)
