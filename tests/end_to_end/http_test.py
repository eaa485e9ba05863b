"""efdad --http, without a browser: metrics, health, and who may ask."""

import base64
import contextlib
import json
import resource

import numpy as np
import pytest

from support import raw
from support.data import blobs, csv
from support.waiting import PATIENCE_SECONDS, wait_until
from support.web import ANY_PORT, OPENAPI, TOKEN, Site, assert_described, write_token


@pytest.fixture
def daemon(make_daemon):
    return make_daemon(*ANY_PORT)


@pytest.fixture
def site(daemon):
    return Site(daemon)


def status_of(site, request):
    with site.connect() as connection:
        connection.sendall(request)
        return int(connection.makefile("rb").readline().split()[1])


def test_metrics_agree_with_status_and_quality(make_daemon, folder):
    daemon = make_daemon(*ANY_PORT, "--feed-connect", f'ipc://{folder}/a"b\\c')
    numbers, labels = blobs(3000)
    numbers[2000:, 1] += 3
    numbers[5, 0] = 1e200
    daemon.efda("create", "copy", "--kind", "qda", "--set", "shadow_of=default")
    daemon.efda("create", "unused")
    daemon.efda("learn", "-", stdin=csv(numbers, labels), status=1)

    metrics = Site(daemon).metrics()
    assert metrics["efda_events_received_total"] == 3000
    assert metrics['efda_events_total{outcome="learned"}'] == 2999
    assert metrics['efda_events_refused_total{cause="bad_value"}'] == 1
    assert metrics[rf'efda_upstream_connected{{endpoint="ipc://{folder}/a\"b\\c"}}'] == 0
    assert metrics['efda_model_info{model="copy",kind="qda",shadow_of="default"}'] == 1
    assert 'efda_model_log_loss{model="unused",window="overall"}' not in metrics

    buckets = [value for series, value in metrics.items() if "_bucket{" in series]
    assert buckets == sorted(buckets)
    assert buckets[-1] == metrics["efda_batch_duration_seconds_count"] >= 2

    for model in daemon.status()["models"]:
        series = f'efda_model_memory_bytes{{model="{model["name"]}"}}'
        assert metrics[series] == model["memory_bytes"]

    quality = daemon.efda.json("quality")
    assert metrics['efda_model_drift_alarms_total{model="default"}'] == quality["alarm_count"] > 0
    names = {"accuracy": "accuracy_ratio", "log_loss": "log_loss", "ece": "calibration_error_ratio"}
    for window in ("overall", "recent"):
        for key, name in names.items():
            series = f'efda_model_{name}{{model="default",window="{window}"}}'
            assert metrics[series] == quality[window][key]


def test_metrics_have_each_of_many_models(make_daemon, folder):
    (folder / "efda.toml").write_text("".join(f"[models.m{i}]\n" for i in range(1000)))
    metrics = Site(make_daemon(*ANY_PORT, "--config", folder / "efda.toml")).metrics()
    assert sum(series.startswith("efda_model_info") for series in metrics) == 1000


def test_health_fails_while_storage_does(daemon, site, sockets):
    assert site.get("/healthz").status == 200

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    sockets.feed(daemon).send(raw.events(*blobs(10)))
    wait_until(lambda: daemon.status()["storage_error"])
    answer = site.get("/healthz")
    assert answer.status == 503
    assert "state.db" in answer.text
    assert site.metrics()["efda_storage_up"] == 0

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: site.get("/healthz").status == 200)


def test_it_is_off_unless_asked_for(make_daemon):
    assert "dashboard" not in make_daemon().log


def test_bad_options_stop_the_start(make_daemon, site, folder):
    def refusal(*options):
        return make_daemon(*options, start=False).refusal_to_start()

    assert "needs a token" in refusal("--http", "0.0.0.0:0")
    assert "such as 127.0.0.1:8080" in refusal("--http", "8080")
    assert "in use" in refusal("--http", "{}:{}".format(*site.address))
    assert "16 or more" in refusal(*ANY_PORT, "--http-token-file", write_token(folder, "short"))
    assert "0600" in refusal(*ANY_PORT, "--http-token-file", write_token(folder, mode=0o644))


def test_a_token_and_further_hosts_come_from_the_file(make_daemon, folder):
    write_token(folder)
    (folder / "efda.toml").write_text(
        'http = "localhost:0"\nhttp_token_file = "token"\nhttp_hosts = ["efda.test"]\n'
    )
    daemon = make_daemon("--config", folder / "efda.toml", "--log-level", "debug")
    site = Site(daemon)

    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for target in ("/", "/metrics", "/healthz", "/api/overview"):
        assert site.get(target).status == 401
        assert site.get(target, Authorization=f"Bearer {TOKEN}").status == 200
    for wrong in ("", TOKEN[:-1], TOKEN[:-1] + "x", TOKEN * 2):
        assert site.get("/", Authorization=f"Bearer {wrong}").status == 401

    assert site.get("/", Authorization=basic, Host="EFDA.test:443").status == 200
    assert site.get("/", Authorization=basic, Host="other.test").status == 403
    assert TOKEN not in daemon.log


def test_only_a_small_request_for_this_host_is_served(site):
    for host in ("localhost", "localhost:9", "[::1]:9"):
        assert site.get("/healthz", Host=host).status == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", ""):
        assert site.get("/healthz", Host=host).status == 403
    assert status_of(site, b"GET / HTTP/1.1\r\n\r\n") == 403
    assert status_of(site, b"GET /healthz HTTP/1.0\r\n\r\n") == 200
    assert site.get("/healthz", "HEAD").headers["Content-Length"] == "3"
    assert site.get("/v1/models/default/predict").headers["Allow"] == "POST"
    assert site.get("/v1/models/default/other", "POST").status == 404

    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert site.get("/", method).status == 405
    assert site.get("/", Cookie="x" * 100_000).status == 431
    assert status_of(site, b"nonsense\r\n\r\n") == 400
    assert site.get("/state.db").status == 404
    assert site.get("/api/model?name=absent").status == 404
    assert site.get("/api/features?first=x").status == 400

    policy = site.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_the_description_is_served_and_has_the_paths_that_are(site):
    assert json.loads(site.get("/openapi.json").text) == OPENAPI
    for path, operations in OPENAPI["paths"].items():
        for method in operations:
            answer = site.get(path.replace("{model}", "default"), method.upper())
            kind = answer.headers["Content-Type"]
            body = json.loads(answer.text) if "json" in kind else answer.text
            assert answer.status not in (404, 405)
            assert_described(path, method, answer.status, kind, body)


def test_stalled_clients_give_way_and_are_dropped(make_daemon):
    daemon = make_daemon(*ANY_PORT, "--memory", "64MiB")
    site = Site(daemon)
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(site.connect()) for _ in range(200)]
        stalled[-1].sendall(b"GET / HT")
        assert site.get("/healthz").status == 200
        assert stalled[0].recv(1) == b""

        stalled[-1].setblocking(False)
        with pytest.raises(BlockingIOError):
            stalled[-1].recv(1)
        stalled[-1].settimeout(PATIENCE_SECONDS)
        assert stalled[-1].makefile("rb").read().startswith(b"HTTP/1.1 408")

        stack.enter_context(site.connect())
        daemon.stop()


def test_documents_of_a_large_model_are_small(daemon, site, sockets):
    sockets.control(daemon).learn(raw.events(*blobs(900, features=100, classes=300)))

    wait_until(lambda: site.document("scatter")["points"])
    assert len(site.document("model")["overall"]["confusion"]) == 12
    drawn = site.document("features?first=7&second=299")
    assert [feature["name"] for feature in drawn["features"]] == [f"x{j}" for j in range(100)]
    assert list(drawn["of_classes"]) == ["7", "299"]
    for address in ("model", "scatter", "features"):
        assert len(site.get(f"/api/{address}").text) < 200_000


def test_the_scatter_has_events_with_late_labels_and_none_from_before_a_reset(daemon, site):
    daemon.efda("create", "default", "--kind", "lda")
    daemon.efda("learn", "-", stdin=csv(*blobs(50, classes=3)))
    daemon.efda("reset", "default")

    numbers, labels = blobs(200, classes=3, seed=1)
    daemon.efda("learn", "-", stdin=csv(numbers, id=range(200)))
    daemon.efda("label", "-", stdin=csv(labels=labels, id=range(200)))

    wait_until(lambda: site.document("scatter")["points"])
    projected = daemon.efda("project", "-", "--json", stdin=csv(numbers)).json_lines
    expected = [row["coordinates"] for row in projected]
    np.testing.assert_allclose(site.document("scatter")["points"], expected, rtol=1e-4)
