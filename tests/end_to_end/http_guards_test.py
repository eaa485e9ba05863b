"""Who may write over HTTP, TLS, and requests that are slow, huge or malformed."""

import base64
import contextlib
import http.client
import itertools
import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.waiting import PATIENCE_SECONDS
from support.web import ANY_PORT, TOKEN, WRITE_TOKEN, Api, Browser, Site, writable, write_token

ROW = {"x": 1, "label": "a"}
HEAD = (
    "POST /v1/models/default/events HTTP/1.1\r\nHost: localhost\r\n"
    f"Authorization: Bearer {WRITE_TOKEN}\r\n"
).encode()


@pytest.fixture
def daemon(make_daemon, folder):
    return make_daemon(*writable(folder), "--memory", "128MiB")


def request_of(body):
    return HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


def test_without_its_own_token_http_only_reads(make_daemon, folder):
    for options, token in (((), ""), (("--http-token-file", write_token(folder)), TOKEN)):
        daemon = make_daemon(*ANY_PORT, *options)
        api = Api(daemon, token)
        for action in ("events", "retract"):
            assert "read-only" in api.post(action, ROW, status=403)["error"]["message"]
        assert api.post("predict", ROW)["predicted"] is None
        assert daemon.status()["models"] == []


def test_only_the_write_token_writes(make_daemon, folder):
    daemon = make_daemon(*writable(folder), "--http-token-file", write_token(folder))
    as_password = "Basic " + base64.b64encode(f"me:{WRITE_TOKEN}".encode()).decode()
    Api(daemon, "").post("events", ROW, status=401)
    Api(daemon, "").post("predict", ROW, status=401)
    Api(daemon, WRITE_TOKEN[:-1]).post("events", ROW, status=401)
    Api(daemon, TOKEN).post("events", ROW, status=403)
    Api(daemon).post("events", ROW, status=401, Authorization=as_password)
    Api(daemon).post("events", ROW, status=403, Host="other.test")
    Api(daemon).post("events", ROW, status=403, Origin="http://other.test")
    assert daemon.counters()["received"] == 0

    Api(daemon).post("events", ROW)
    Api(daemon).post("predict", ROW)
    assert WRITE_TOKEN not in daemon.log


def test_a_page_of_another_origin_cannot_write_even_with_the_token(daemon):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    script = """const [url, token, done] = arguments;
        const body = '{"x": 1, "label": "a"}';
        const send = options => fetch(url, {method: "POST", body, ...options});
        const headers = {Authorization: "Bearer " + token};
        Promise.allSettled([send({headers}), send({headers, mode: "no-cors"})])
            .then(all => done(all[0].status));"""
    with HTTPServer(("127.0.0.1", 0), Page) as server, Browser() as browser:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = Site(daemon).url + "v1/models/default/events"
        browser.get(f"http://127.0.0.1:{server.server_port}/")
        assert browser.execute_async_script(script, url, WRITE_TOKEN) == "rejected"
        assert daemon.counters()["received"] == 0

        browser.get(Site(daemon).url)
        assert browser.execute_async_script(script, url, WRITE_TOKEN) == "fulfilled"
        assert daemon.counters()["received"] == 1


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=efda"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    return certificate, key


def test_tls(make_daemon, folder):
    certificate, key = make_certificate(folder, "own")
    daemon = make_daemon(
        *writable(folder), "--http-certificate-file", certificate, "--http-key-file", key
    )
    api = Api(daemon, tls=ssl.create_default_context(cafile=certificate))
    assert len(api.post("events", [ROW] * 20_000)) == 20_000
    assert api.post("predict", ROW)["posterior"] == {"a": 1}
    with pytest.raises((OSError, http.client.HTTPException)):
        Api(daemon).post("events", ROW)
    assert daemon.counters()["received"] == 20_000


def test_unsafe_options_stop_the_start(make_daemon, folder):
    def refusal(*options):
        return make_daemon(*options, start=False).refusal_to_start()

    writing = writable(folder)[2:]
    certificate, _ = make_certificate(folder, "own")
    _, key = make_certificate(folder, "other")
    assert "needs TLS" in refusal("--http", "0.0.0.0:0", *writing)
    assert "give --http" in refusal(*writing)
    assert "must differ" in refusal(*ANY_PORT, *writing, "--http-token-file", writing[1])
    assert "needs both" in refusal(*ANY_PORT, "--http-certificate-file", certificate)
    assert "other.key" in refusal(
        *ANY_PORT, "--http-certificate-file", certificate, "--http-key-file", key
    )


def test_pipelined_chunked_and_announced_requests_share_a_connection(daemon):
    body = json.dumps(ROW).encode()
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:3], body[3:], b""))
    with Site(daemon).connect() as connection, connection.makefile("rb") as reader:
        connection.sendall(HEAD + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert reader.readline() + reader.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body + HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + chunks)
        connection.sendall(request_of(body) + b"HEAD /healthz HTTP/1.0\r\n\r\n")
        text = reader.read()

    assert text.count(b"HTTP/1.1 200 OK\r\n") == 4
    assert text.endswith(b"\r\n\r\n")  # HEAD has no body.
    assert daemon.counters()["learned"] == 3


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not a whole JSON"),
        (b"x=1&label=a", 400, "not a whole JSON"),
        (b'{"x": 1, "label": "a"', 400, "valid JSON"),
        (b'[{"x": 1, "label": "a"},', 400, "not a whole JSON"),
        (b'{"x": "\xff", "label": "a"}', 400, "UTF-8"),
        (b"[" * 1_000_000, 400, "not a whole JSON"),
        (b'{"a":' * 100_000 + b"1" + b"}" * 100_000, 400, "nested more than"),
        (b'{"v":[' + b"0," * 900_000 + b"0]}", 413, "too many columns"),
        (b"[" + b"{}," * 600_000 + b"{}]", 413, "rows at once"),
        (json.dumps([{f"k{i % 1000}": 1} for i in range(60_000)]).encode(), 413, "send at most"),
        (json.dumps([{"x": 1, "label": i} for i in range(9000)]).encode(), 413, "send at most"),
        (b" " * 3_000_000, 413, "fewer rows"),
    ],
    ids=itertools.count(),
)
def test_a_bad_body_is_refused_and_changes_nothing(daemon, body, status, cause):
    with Site(daemon).connect() as connection:
        connection.sendall(request_of(body))
        answer = response_on(connection)
    assert answer[0] == status
    assert cause in json.loads(answer[1])["error"]["message"]
    assert daemon.counters()["learned"] == 0
    daemon.assert_within_budget()


def test_slow_and_large_requests_stay_within_the_budget(daemon):
    site, api = Site(daemon), Api(daemon)
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(site.connect()) for _ in range(120)]
        for connection in connections:
            with contextlib.suppress(OSError):
                connection.sendall(request_of(b" " * 2_000_000)[:-1])
        api.post("events", ROW)

        statuses = []
        for connection in connections:
            with contextlib.suppress(OSError):
                statuses.append(response_on(connection)[0])
    assert set(statuses) == {408, 503}
    daemon.assert_within_budget()


def test_a_client_that_stops_reading_holds_up_no_other(daemon):
    api = Api(daemon)
    api.post("events", [{"x": i, "label": i} for i in range(50)])
    body = json.dumps([{"x": 1}] * 5000).encode()
    with socket.create_connection(Site(daemon).address, PATIENCE_SECONDS) as connection:
        connection.sendall(request_of(body))
        connection.recv(1)
        assert len(api.post("events", ROW)["posterior"]) == 50
