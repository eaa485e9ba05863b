"""The package installs in each way, and then works with no checkout beside it."""

import shutil
import subprocess
import sys
import zipfile

import pytest

import efda
from support import ROOT
from support.cli import run

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]


@pytest.fixture
def source(folder):
    """The files that a clone has, as they are now."""
    generated = shutil.ignore_patterns("v1", "__pycache__")
    shutil.copytree(ROOT / "clients/python", folder / "source/clients/python", ignore=generated)
    shutil.copytree(ROOT / "proto", folder / "source/proto")
    return folder / "source"


def assert_works(installed, python):
    example = (ROOT / "clients/python/README.md").read_text().split("```")[1].removeprefix("python")
    script = f"import sys; sys.path.insert(0, {str(installed)!r})\n{example}print(efda.__file__)"
    printed = subprocess.check_output([python, "-I", "-c", script], cwd="/", text=True)
    assert printed == f"['apple']\n{installed}/efda/__init__.py\n"


def test_from_a_git_url(source, folder):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)

    url = f"git+file://{source}#subdirectory=clients/python"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", folder / "site", url], check=True)
    shutil.rmtree(source)
    assert_works(folder / "site", sys.executable)


def test_a_wheel_from_the_source_distribution(source, folder):
    build = [sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"]
    subprocess.run([*build, "sdist"], cwd=source / "clients/python", check=True)
    shutil.rmtree(source)
    shutil.unpack_archive(folder / f"efda-{efda.__version__}.tar.gz", folder)
    subprocess.run([*build, "wheel"], cwd=folder / f"efda-{efda.__version__}", check=True)

    with zipfile.ZipFile(folder / f"efda-{efda.__version__}-py3-none-any.whl") as wheel:
        assert {"efda/py.typed", "efda/v1/events_pb2.pyi"} <= set(wheel.namelist())
        wheel.extractall(folder / "site")
    assert_works(folder / "site", sys.executable)
    assert_works(folder / "site", "/usr/bin/python3")  # Debian's protobuf, pyzmq and NumPy are old.


def test_the_version_is_the_daemons():
    assert run("efdad", "--version").out.strip() == efda.__version__
