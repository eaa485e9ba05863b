"""Builds the wheel with everything: the client, the engine, the programs and their libraries.

It builds in $EFDA_BUILD_DIR, or else in a temporary folder.
"""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import nanobind
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The packages whose code is compiled into ours.
COMPILED_IN = (
    "cppzmq-dev",
    "libboost1.74-dev",
    "libcli11-dev",
    "libeigen3-dev",
    "libfast-float-dev",
    "libjs-chart.js",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
)

# Every Linux machine that runs wheels has these, so auditwheel leaves them out.
ASSUMED = re.compile(r"(ld-linux|lib(c|m|dl|rt|z|pthread|resolv|gcc_s|stdc\+\+)\.so|libefda)")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_into(package: Path, root: Path, build: Path) -> None:
    subprocess.run([root / "packaging/wheel/compile", build, sys.executable], check=True)
    for component in ("runtime", "python"):
        output_of(
            "cmake", "--install", build, "--strip", "--component", component, "--prefix", package
        )
    shutil.rmtree(package / "lib/systemd")
    shutil.copytree(root / "packaging/wheel/efda_native", package, dirs_exist_ok=True)

    # A wheel has no links, and the loader asks for each library by its link's name.
    for link in [path for path in package.rglob("*") if path.is_symlink()]:
        link.resolve().replace(link)


def bundled_packages(package: Path) -> set[str]:
    programs = [*package.glob("bin/*"), *package.glob("*.so")]
    libraries = {Path(path) for path in re.findall(r"=> (/\S+)", output_of("ldd", *programs))}
    patterns = [f"*/{path.resolve().name}" for path in libraries if not ASSUMED.match(path.name)]
    return {line.split(":")[0] for line in output_of("dpkg-query", "-S", *patterns).splitlines()}


def write_notices(package: Path) -> None:
    """Each package's copyright file, the licences that they name, and where the sources are."""
    notices = package / "notices"
    names = sorted({*bundled_packages(package), *COMPILED_IN})
    shutil.copytree("/usr/share/common-licenses", notices / "common-licenses")
    for name in names:
        shutil.copy(f"/usr/share/doc/{name}/copyright", notices / f"{name}.copyright")

    installed = Path(nanobind.__file__).parent
    shutil.copy(next(installed.parent.glob("nanobind-*/**/LICENSE")), notices / "nanobind.LICENSE")
    header = (installed / "ext/robin_map/include/tsl/robin_map.h").read_text()
    (notices / "robin-map.LICENSE").write_text(header.partition("*/")[0])

    line = "${Package}: ${source:Package} ${source:Version}\n"
    (notices / "README").write_text(
        "This wheel has code of these Debian packages, unchanged. Each is given with its source\n"
        "package, which https://snapshot.debian.org keeps. The shared libraries are in efda.libs,\n"
        "where they can be replaced.\n\n" + output_of("dpkg-query", "-W", "-f", line, *names)
    )


def platform_tag() -> str:
    return f"manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"


class Everything(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("only the client can be edited in place: use clients/python")

        root = Path(self.root)
        self.scratch = Path(tempfile.mkdtemp())
        package = self.scratch / "efda_native"
        compile_into(package, root, Path(os.environ.get("EFDA_BUILD_DIR", self.scratch / "build")))
        write_notices(package)
        generate = runpy.run_path(str(root / "clients/python/hatch_build.py"))["generate"]
        generate(root / "proto", self.scratch)

        python = f"cp{sysconfig.get_config_var('py_version_nodot')}"
        build_data["pure_python"] = False
        build_data["tag"] = f"{python}-{python}-{platform_tag()}"
        for folder in ("efda_native", "efda/v1"):
            build_data["force_include"][str(self.scratch / folder)] = folder

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """auditwheel adds the libraries, under names that cannot clash with another wheel's."""
        repaired = self.scratch / "repaired"
        repair = [sys.executable, "-m", "auditwheel", "repair", "--only-plat"]
        output_of(*repair, "--plat", platform_tag(), "--wheel-dir", repaired, artifact_path)
        shutil.move(next(repaired.iterdir()), artifact_path)
        shutil.rmtree(self.scratch)
