"""A daemon's HTTP side, a report's documents, and Debian's Chromium."""

import http.client
import json
import re
import shutil
import subprocess
from dataclasses import dataclass

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support import ROOT
from support.waiting import PATIENCE_SECONDS

ANY_PORT = ("--http", "127.0.0.1:0")


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Site:
    def __init__(self, daemon):
        self.url, port = re.findall(r"dashboard (http://127.0.0.1:(\d+)/)", daemon.log)[-1]
        self.address = ("127.0.0.1", int(port))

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

    def charts(self, selector):
        """For each chart there, the points of each of its series."""
        script = """return [...document.querySelectorAll(arguments[0] + " canvas")]
            .map(canvas => Chart.getChart(canvas).data.datasets.map(each => [...each.data]))"""
        return self.execute_script(script, selector)

    def errors(self):
        """Since the last call. A breach of the content security policy is one."""
        return [entry["message"] for entry in self.get_log("browser")]
