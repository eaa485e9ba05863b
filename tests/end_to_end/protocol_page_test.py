"""The script in proto/README.md runs as it is printed, and prints what the page says."""

import re
import subprocess
import sys

from support import PROTO_DIR, ROOT
from support.waiting import PATIENCE_SECONDS


def test_the_script(daemon, folder):
    page = (ROOT / "proto/README.md").read_text()
    script, output = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    (folder / "example.py").write_text(script)

    printed = subprocess.check_output(
        [sys.executable, "-B", folder / "example.py", daemon.status()["control"]],
        env={"PYTHONPATH": str(PROTO_DIR)},
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert printed == output
