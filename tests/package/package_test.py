"""The installation and the Debian packages, each in a folder of its own outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN_DIR, ROOT
from support.cli import run
from support.data import blobs, csv
from support.waiting import PATIENCE_SECONDS

BUILD = BIN_DIR.parent
FRUIT = "grams,length,label\n150,7.0,apple\n170,7.5,apple\n120,19.0,banana\n130,21.0,banana\n"


def call(*command, **options):
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=5 * PATIENCE_SECONDS, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def assert_needs_no_checkout(program, prefix, **options):
    """Returns the kernels that it loads."""
    loaded = call("ldd", program, **options).stdout
    paths = [Path(path).resolve() for path in re.findall(r"=> (/\S+)", loaded)]
    assert "not found" not in loaded
    assert not any(path.is_relative_to(tree) for path in paths for tree in (ROOT, BUILD))

    [kernels] = [path for path in paths if "efda" in path.name]
    return kernels.relative_to(prefix)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    call("dpkg-deb", "--raw-extract", packages["efda"], root)
    return root


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """It has been moved since it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_deb_runs_the_main_job_on_tuned_kernels(unpacked, daemon, folder, monkeypatch):
    numbers, labels = blobs(500, features=8)
    rows, fresh = csv(numbers, labels), csv(numbers[:5])
    daemon.efda("publish", "-", stdin=rows)
    expected = daemon.efda("predict", "-", stdin=fresh).out
    kernels = daemon.status()["kernels"]
    daemon.stop()
    shutil.rmtree(daemon.state_dir)

    monkeypatch.chdir(folder)
    monkeypatch.setattr("support.cli.BIN_DIR", unpacked / "usr/bin")
    daemon.options += ["--config", unpacked / "etc/efda/efdad.toml"]
    daemon.start()
    with daemon.efda.subscribe("--count", 500) as subscriber:
        daemon.efda("publish", "-", stdin=rows)
        assert len(subscriber.finish().out.splitlines()) == 500
    assert daemon.efda("predict", "-", stdin=fresh).out == expected
    assert daemon.status()["kernels"] == kernels

    mapped = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    assert f"{unpacked}/usr/bin/efdad" in mapped and str(BUILD) not in mapped
    for program in ("efda", "efdad"):
        library = assert_needs_no_checkout(unpacked / "usr/bin" / program, unpacked)
        assert ("glibc-hwcaps" in library.parts) == (kernels != "portable")


def test_every_build_of_the_kernels_is_packed(unpacked):
    def kernels(folder):
        return {path.relative_to(folder) for path in folder.rglob("libefda_kernels.so.*")}

    assert kernels(unpacked / "usr/lib") == kernels(BUILD / "lib") != set()


def test_no_program_looks_for_libraries_in_the_working_directory(unpacked):
    for program in (BIN_DIR / "efda", *(unpacked / "usr/bin").iterdir()):
        [path] = re.findall(r"runpath: \[(.*)\]", call("readelf", "-d", program).stdout)
        assert all(entry.startswith(("$ORIGIN", "/")) for entry in path.split(":"))


def test_the_packages_declare_what_they_need(packages, unpacked):
    depends = call("dpkg-deb", "--field", packages["efda"], "Depends").stdout
    assert all(name in depends for name in ("libzmq5", "libprotobuf", "libsqlite3"))
    assert (unpacked / "DEBIAN/conffiles").read_text() == "/etc/efda/efdad.toml\n"

    contents = call("dpkg-deb", "--contents", packages["libefda-dev"]).stdout
    assert "efda-config.cmake" in contents and "/usr/include/efda/client/control.h" in contents


def test_manual_pages_and_completions(unpacked):
    share = unpacked / "usr/share"
    for program, text in [("efda", "--label-column NAME"), ("efdad", "--feed-connect ENDPOINT")]:
        page = call("groff", "-man", "-ww", "-Tascii", "-P-cbou", share / f"man/man1/{program}.1")
        assert text in page.stdout and page.stderr == ""

    for shell, path in [
        ("bash", "bash-completion/completions/efda"),
        ("zsh", "zsh/vendor-completions/_efda"),
    ]:
        assert (share / path).read_text() == run("efda", "completion", shell).out


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_is_valid_and_confined(unpacked, folder):
    text = (unpacked / "usr/lib/systemd/system/efdad.service").read_text()
    assert re.search(r"^MemoryMax=\d", text, re.MULTILINE)

    # The program must exist, and systemd looks for a bare name only in this machine's folders.
    unit = folder / "efdad.service"
    unit.write_text(text.replace("ExecStart=", f"ExecStart={unpacked}/usr/bin/"))
    assert "efdad" not in call("systemd-analyze", "verify", "--man=no", unit).stderr
    call("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def configure_consumer(installed, folder, *options):
    shutil.copytree(Path(__file__).parent / "consumer", folder / "source")
    call(
        "cmake",
        "-S",
        "source",
        "-B",
        "build",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={installed}",
        *options,
        cwd=folder,
        env=os.environ | {"CXXFLAGS": ""},
    )
    return folder / "build"


def test_a_project_builds_against_the_installation(installed, daemon, folder):
    build = configure_consumer(installed, folder)
    assert str(ROOT) not in (build / "build.ninja").read_text()
    call("cmake", "--build", build)

    daemon.efda("create", "default", "--kind", "lda")
    daemon.efda("learn", "-", stdin=FRUIT)
    apple = daemon.efda("predict", "-", "--json", stdin=FRUIT).json_lines[0]["posterior"]["apple"]
    for program in ("embedded", "remote"):
        said = call(build / program, env={"EFDA_STATE_DIR": daemon.state_dir}).stdout.split()
        assert (said[0], float(said[1])) == ("apple", pytest.approx(apple, abs=1e-4))

    for program in (build / "embedded", installed / "bin/efda"):
        assert_needs_no_checkout(program, installed)


def test_the_engine_alone_needs_neither_zeromq_nor_protobuf(installed, folder, monkeypatch):
    for name in ("libutf8proc", "libxxhash"):
        path = subprocess.check_output(["pkg-config", "--path", name], text=True).strip()
        shutil.copy(path, folder)
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(folder))

    absent = "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON"
    build = configure_consumer(installed, folder, "-DEFDA_COMPONENTS=engine", absent)
    rules = (build / "build.ninja").read_text()
    assert "libefda_engine.a" in rules and "zmq" not in rules and "protobuf" not in rules
