"""The pages' commands run as they are printed, and print what the pages say."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support import ROOT
from support.ports import free_ports
from support.waiting import PATIENCE_SECONDS

INTERPRETERS = {"python": [sys.executable, "-W", "error", "-c"], "sh": ["bash", "-e", "-c"]}


def blocks_of(page):
    """Each fenced block's language and text, with a free port in place of the page's."""
    (port,) = free_ports(1)
    text = re.sub(r"127\.0\.0\.1:\d+", f"127.0.0.1:{port}", (ROOT / page).read_text())
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M)


def save_files(blocks, folder):
    """A block that starts with a file's name, as a comment, is that file."""
    for _, block in blocks:
        if named := re.match(r"(?:#|//) (\w+\.\w+)\n", block):
            (folder / named[1]).write_text(block)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "TMPDIR": str(folder), "no_proxy": "127.0.0.1"}
    with (folder / "printed").open("w") as printed:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=printed, start_new_session=True
        )
    try:
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        with suppress(ProcessLookupError):  # A script may leave its daemon running.
            os.killpg(process.pid, signal.SIGKILL)
    return (folder / "printed").read_text()


@pytest.mark.parametrize(
    ("page", "language"),
    [
        ("README.md", "sh"),
        ("docs/feed.md", "sh"),
        ("docs/http.md", "sh"),
        ("docs/python.md", "python"),
        ("docs/tutorials/fraud.md", "python"),
        ("docs/tutorials/wear.md", "sh"),
        ("docs/tutorials/support.md", "sh"),
    ],
)
def test_page(page, language, folder):
    blocks = blocks_of(page)
    script, expected = ("".join(b for kind, b in blocks if kind == k) for k in (language, "text"))
    assert script and expected
    save_files(blocks, folder)

    printed = run([*INTERPRETERS[language], script], folder)
    with_any_digits = re.escape(expected).replace("…", r"\d*")
    assert re.fullmatch(with_any_digits, printed), printed
