"""The wheels of scripts/package do the main job in a root that has only Python and a shell."""

import os
import re
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

from support import ROOT
from support.data import json_lines, payments

WHEELS = ROOT / "build/packages"

ROOT_PACKAGES = """
dash libc6 libgcc-s1 libstdc++6 zlib1g libexpat1 libffi8 libbz2-1.0 liblzma5
python3.11-minimal libpython3.11-minimal libpython3.11-stdlib python3-distutils
"""

JOB = """
python3.11 -m venv --without-pip /venv
PATH=/venv/bin:$PATH
python "$(echo /wheels/pip-*.whl)/pip" install --quiet --no-index --find-links /wheels efda

export EFDA_STATE_DIR=/state
efdad 2>/log &
efda status --wait 60 --json >/status
efda learn /events.jsonl
efda label /labels.jsonl
python /job.py
kill $! && wait $!
"""

PYTHON_JOB = """
import json, efda

rows = [json.loads(line) for line in open("/events.jsonl")]
X = [{key: row[key] for key in row if key != "id"} for row in rows]
model = efda.Client().model()
copy = efda.embedded().load(model.export(), "copy")
print(model.summary()["learned"], abs(copy.predict_proba(X) - model.predict_proba(X)).max() < 1e-5)
print(efda.start().status()["kernels"] == efda.embedded().status()["kernels"])
"""


def output_of(*command):
    return subprocess.check_output(command, text=True)


def make_root(root):
    """Without recommended packages, and without OpenSSL and SQLite, which the wheel must bring."""
    for name in output_of("dpkg-query", "-L", *ROOT_PACKAGES.split()).splitlines():
        if os.path.isfile(name) and "/share/" not in name:
            (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(name, root / name[1:])
    for name in ("proc", "dev", "tmp"):
        (root / name).mkdir()

    shutil.copytree(WHEELS, root / "wheels", ignore=shutil.ignore_patterns("*.deb", "_CPack*"))
    shutil.copy(next(Path("/usr/share/python-wheels").glob("pip-*.whl")), root / "wheels")


def test_the_main_job(folder, daemon):
    root = folder / "root"
    make_root(root)
    rows = payments(500)
    labels = [{"id": row["id"], "label": row.pop("label")} for row in reversed(rows)]
    (root / "events.jsonl").write_text(json_lines(rows))
    (root / "labels.jsonl").write_text(json_lines(labels))
    (root / "job.py").write_text(PYTHON_JOB)

    enter = """mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" &&
        exec chroot "$0" /bin/dash -ec "$1"
    """
    isolate = ["unshare", "--mount", "--net", *([] if os.getuid() == 0 else ["--map-root-user"])]
    printed = subprocess.check_output(
        [*isolate, "sh", "-c", enter, root, JOB],
        text=True,
        env={"PATH": "/usr/sbin:/usr/bin:/bin"},
        timeout=300,
    )
    assert printed.splitlines()[-2:] == ["500 True", "True"]
    assert f'"kernels":"{daemon.status()["kernels"]}"' in (root / "status").read_text()


def test_every_bundled_library_has_its_notice():
    with zipfile.ZipFile(next(WHEELS.glob("efda-*.whl"))) as wheel:
        names = wheel.namelist()
    libraries = re.findall(r"^efda\.libs/(\S+)-[0-9a-f]{8}(\S*\.so\S*)$", "\n".join(names), re.M)
    assert len(libraries) == sum(name.startswith("efda.libs/lib") for name in names) > 10

    owners = output_of("dpkg-query", "-S", *(f"*/{stem}{rest}" for stem, rest in libraries))
    for package in {line.split(":")[0] for line in owners.splitlines()}:
        assert f"efda_native/notices/{package}.copyright" in names


def test_it_needs_what_the_pure_client_does():
    full, pure = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "clients/python")
    )
    for key in ("requires-python", "dependencies", "optional-dependencies"):
        assert full[key] == pure[key]
