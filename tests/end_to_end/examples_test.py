"""The manual's one-line examples of `efda` succeed in order, given the files that they name."""

import os
import random
import re
import subprocess

import pytest

from support import BIN_DIR, ROOT
from support.waiting import PATIENCE_SECONDS

# What each page takes to be there already.
BEFORE = {
    "README.md": "",
    "docs/data.md": "efda create wear --kind efda",
    "docs/kinds.md": "",
    "docs/labels.md": "",
    "docs/models.md": """
        (echo amount,label; printf '5,%s\\n' frad stolen phished test) | efda learn -
        for model in east west; do
          efda create $model --kind lda
          efda learn rows.csv --model $model
        done""",
    "docs/quality.md": "efda learn rows.csv; efda create cards",
    "docs/storage.md": "efda create wear; efda learn rows.csv --model wear",
}


def write_files(folder):
    draw = random.Random(1)
    rows = []
    for number in range(1000, 1300):
        label = draw.choice(["ok", "ok", "fraud"])
        amount = round(draw.gauss(90 if label == "fraud" else 50, 10), 2)
        rows.append(
            {
                "id": f"p{number}",
                "time": 1_700_000_000 + (number - 1000) * 43_200,
                "amount": amount,
                "price": 2 * amount,
                "country": draw.choice(["NO", "SE"]),
                "customer": f"c{number % 100}",
                "label": label,
            }
        )

    for name, columns in {
        "rows": "id,time,amount,country,label",
        "new": "amount,country",
        "payments": "id,amount,country,customer",
        "chargebacks": "id,label",
        "prices": "amount,price",
    }.items():
        lines = [",".join(str(row[column]) for column in columns.split(",")) for row in rows]
        (folder / f"{name}.csv").write_text("\n".join([columns, *lines, ""]))


@pytest.mark.parametrize("page", BEFORE)
def test_page(page, daemon, folder):
    commands = re.findall(r"^    (efda .*)", (ROOT / page).read_text(), re.M)
    assert commands
    write_files(folder)

    path = f"{BIN_DIR}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["bash", "-e", "-x", "-c", "\n".join([BEFORE[page], *commands])],
        cwd=folder,
        env=os.environ | {"PATH": path, "EFDA_STATE_DIR": str(daemon.state_dir)},
        timeout=PATIENCE_SECONDS,
        check=True,
    )
