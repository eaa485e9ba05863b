"""A daemon's HTTP side, a report's documents, and Debian's Chromium."""

import http.client
import json
import re
import shutil
import socket
import subprocess
from dataclasses import dataclass
from functools import partial

import jsonschema
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support import ROOT
from support.waiting import PATIENCE_SECONDS

ANY_PORT = ("--http", "127.0.0.1:0")
TOKEN = "a-token-of-enough-length"
WRITE_TOKEN = "another-token-that-may-write"
OPENAPI = json.loads((ROOT / "proto/openapi.json").read_text())


def write_token(folder, text=TOKEN, mode=0o600, name="token"):
    path = folder / name
    path.write_text(text + "\n")
    path.chmod(mode)
    return path


def writable(folder):
    return (*ANY_PORT, "--http-write-token-file", write_token(folder, WRITE_TOKEN, name="writer"))


def assert_described(path, method, status, content_type, body):
    """The OpenAPI description has this response."""
    described = OPENAPI["paths"][path][method]["responses"][str(status)]
    if "$ref" in described:
        described = OPENAPI["components"]["responses"][described["$ref"].rpartition("/")[2]]
    schema = described["content"][content_type.partition(";")[0]]["schema"]
    jsonschema.Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(body)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Site:
    def __init__(self, daemon):
        self.url, port = re.findall(r"dashboard (https?://127.0.0.1:(\d+)/)", daemon.log)[-1]
        self.address = ("127.0.0.1", int(port))

    def connect(self):
        return socket.create_connection(self.address, timeout=PATIENCE_SECONDS)

    def get(self, target, method="GET", **headers):
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE_SECONDS)
        connection.request(method, target, headers=headers)
        with connection.getresponse() as response:
            return Answer(response.status, response.headers, response.read().decode())

    def document(self, address):
        answer = self.get(f"/api/{address}")
        assert answer.status == 200, answer.text
        return json.loads(answer.text)

    def metrics(self):
        """Each series' value, once promtool has accepted the text."""
        text = self.get("/metrics").text
        promtool = shutil.which("promtool") or ROOT / "build/tools/promtool"
        subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)
        lines = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
        return {series: float(value) for series, value in lines}


class Api:
    """Requests under /v1, on one connection. Each reply is held against the OpenAPI description."""

    def __init__(self, daemon, token=WRITE_TOKEN, tls=None):
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        make = (
            partial(http.client.HTTPSConnection, context=tls) if tls else http.client.HTTPConnection
        )
        self._connection = make(*Site(daemon).address, timeout=PATIENCE_SECONDS)

    def post(self, action, rows, model="default", status=200, **headers):
        body = rows if isinstance(rows, bytes) else json.dumps(rows).encode()
        target = f"/v1/models/{model}/{action}"
        self._connection.request("POST", target, body, self._headers | headers)
        with self._connection.getresponse() as response:
            reply = json.load(response)
        assert response.status == status, reply

        path = "/v1/models/{model}/" + action.partition("?")[0]
        some = reply[:100] if isinstance(reply, list) else reply
        assert_described(path, "post", status, response.headers["Content-Type"], some)
        return reply


def documents_of(report):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', report, re.S)[1])


class Browser(webdriver.Chrome):
    """It can resolve no name, so a page works only if it needs no other machine."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        for argument in (
            "--headless",
            "--no-sandbox",  # Root has none.
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1400,1000",
        ):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        options.ignore_local_proxy_environment_variables()
        super().__init__(service=Service("/usr/bin/chromedriver"), options=options)

    def texts(self, selector):
        """Like any other command, this fails if the page has opened an alert."""
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.execute_script(script, selector)

    def rows(self, selector):
        """The texts in the body of each table there."""
        script = """return [...document.querySelectorAll(arguments[0] + " tbody tr")]
            .map(row => [...row.cells].map(cell => cell.textContent))"""
        return self.execute_script(script, selector)

    def shows(self, selector, text):
        return any(text in each for each in self.texts(selector))

    def is_shown(self, selector):
        return self.find_element("css selector", selector).is_displayed()

    def ticks(self, selector):
        """For each chart there, the labels of its x axis."""
        script = """return [...document.querySelectorAll(arguments[0] + " canvas")]
            .map(canvas => Chart.getChart(canvas).scales.x.ticks.map(tick => tick.label))"""
        return self.execute_script(script, selector)

    def charts(self, selector):
        """For each chart there, the points of each of its series."""
        script = """return [...document.querySelectorAll(arguments[0] + " canvas")]
            .map(canvas => Chart.getChart(canvas).data.datasets.map(each => [...each.data]))"""
        return self.execute_script(script, selector)

    def errors(self):
        """Since the last call. A breach of the content security policy is one."""
        return [entry["message"] for entry in self.get_log("browser")]
