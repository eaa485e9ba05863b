"""A model for each customer: made on first use, and listed in pages."""

import re
from pathlib import Path

import pytest

from support import raw
from support.cli import run
from support.daemon import Daemon, MakeDaemon
from support.data import blobs, csv
from support.web import ANY_PORT, Site

CONFIG = """
[models."customer-*"]
kind = "lda"

[models."customer-large-*"]
kind = "qda"
"""

PAGE = 4096


@pytest.fixture
def daemon(make_daemon: MakeDaemon, folder: Path) -> Daemon:
    (folder / "efda.toml").write_text(CONFIG)
    return make_daemon("--config", folder / "efda.toml", *ANY_PORT)


def listed(daemon: Daemon, *options: str) -> dict[str, tuple[str, int]]:
    models = daemon.efda.json("list", *options)["models"]
    return {model["name"]: (model["kind"], model["learned"]) for model in models}


def test_the_longest_pattern_makes_a_model_on_first_use(
    daemon: Daemon, sockets: raw.Sockets
) -> None:
    control = sockets.control(daemon)
    control.learn(raw.events(*blobs(10), model="customer-1"))
    sockets.feed(daemon).send(raw.events(*blobs(20), model="customer-large-1"))
    daemon.wait_for("learned", 30)
    daemon.efda("learn", "-", "--model=customer-2", stdin=csv(*blobs(30)))

    reply = control.call(learn={"events": raw.events(*blobs(10), model="supplier-1")})
    assert raw.cause(reply.error) == "not_found"

    expected = {
        "customer-1": ("lda", 10),
        "customer-2": ("lda", 30),
        "customer-large-1": ("qda", 20),
    }
    assert listed(daemon) == expected
    daemon.restart()
    assert listed(daemon) == expected


def test_a_query_creates_nothing(daemon: Daemon, sockets: raw.Sockets) -> None:
    queries = raw.events(blobs(3)[0], model="customer-1")
    posteriors = sockets.control(daemon).call(predict={"events": queries}).outcome.posteriors
    assert sum(message.rows for message in posteriors) == 3
    assert not any(message.classes for message in posteriors)

    daemon.efda("predict", "-", "--model=customer-1", stdin=csv(blobs(3)[0]))
    assert listed(daemon) == {}


def test_more_models_than_one_status_lists(daemon: Daemon, sockets: raw.Sockets) -> None:
    names = [f"customer-{number:04}" for number in range(PAGE + 100)]
    feed, rows = sockets.feed(daemon), blobs(2)
    for name in [*names, names[-1]]:
        feed.send(raw.events(*rows, model=name))
    daemon.wait_for("learned", 2 * len(names) + 2)

    status = daemon.status()
    assert (len(status["models"]), status["more_models"]) == (PAGE, True)
    assert status["resources"]["models"] == len(names)
    assert len(daemon.efda("status").out.splitlines()) < 50

    assert list(listed(daemon)) == names
    assert list(listed(daemon, "--prefix=customer-41")) == names[4100:]
    assert daemon.efda.json("watch", "--count=1")["models"][0]["name"] == names[-1]
    with daemon.efda.start("subscribe", "--model", names[-1]) as subscriber:
        assert b"does not exist" not in subscriber.stderr.readline()

    line = f"efda show --state-dir {daemon.state_dir} --model cu"
    offers = [offer.split("\t")[0] for offer in run("efda", "complete", line).out.splitlines()[1:]]
    assert len(offers) < PAGE and {offer[:10] for offer in offers} > {"customer-0"}

    site = Site(daemon)
    metrics = site.get("/metrics").text
    assert 0 < len(set(re.findall(r'model="([^"]+)"', metrics))) <= PAGE
    assert f'efda_events_total{{outcome="learned"}} {2 * len(names) + 2}\n' in metrics
    assert site.document("overview")

    daemon.restart()
    assert list(listed(daemon)) == names
