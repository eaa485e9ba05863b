"""The pages' commands run as they are printed, and print what the pages say."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from support import ROOT
from support.waiting import PATIENCE_SECONDS

INTERPRETERS = {"python": [sys.executable, "-W", "error", "-c"], "sh": ["bash", "-e", "-c"]}


@pytest.mark.parametrize(
    ("page", "language"),
    [
        ("python.md", "python"),
        ("tutorials/fraud.md", "python"),
        ("tutorials/wear.md", "sh"),
        ("tutorials/support.md", "sh"),
    ],
)
def test_page(page, language, folder):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)
    script, expected = ("".join(b for kind, b in blocks if kind == k) for k in (language, "text"))
    assert script and expected

    command = [*INTERPRETERS[language], script]
    with (folder / "printed").open("w") as printed:
        process = subprocess.Popen(command, cwd=folder, stdout=printed, start_new_session=True)
    try:
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        with suppress(ProcessLookupError):  # A script that fails leaves its daemon running.
            os.killpg(process.pid, signal.SIGKILL)
    assert (folder / "printed").read_text() == expected
