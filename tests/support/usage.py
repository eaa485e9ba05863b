"""What a process, or a folder, takes of the machine."""

import contextlib
import functools
import os
from pathlib import Path

from support import BIN_DIR

MIB = 1 << 20


@functools.cache
def is_sanitized() -> bool:
    """Sanitizers take memory of their own, and let no library be loaded before theirs."""
    program = (BIN_DIR / "efdad").read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def _figure(process: int, file: str, name: str) -> int:
    return int(Path(f"/proc/{process}/{file}").read_text().split(f"{name}:")[1].split()[0])


def resident_bytes(process: int) -> int:
    return 1024 * _figure(process, "status", "VmRSS")


def written_bytes(process: int) -> int:
    return _figure(process, "io", "wchar")


def assert_peak_below(process: int, limit_bytes: float) -> None:
    peak = 1024 * _figure(process, "status", "VmHWM")
    assert peak <= limit_bytes or is_sanitized(), f"the peak was {peak // MIB} MiB"


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
