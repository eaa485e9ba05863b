"""A run of this suite that is meant for lower kernels really gets them."""

import os
import platform
from pathlib import Path

from support import BIN_DIR

LEVELS = [
    ("avx512", "x86-64-v4", {"avx2", "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}),
    ("avx2", "x86-64-v3", {"avx2", "bmi2", "fma"}),
]


def best_kernels():
    if os.environ.get("LD_LIBRARY_PATH", "").endswith("/wide"):
        return "wide"
    if platform.machine() != "x86_64":
        return "portable"

    masked = os.environ.get("GLIBC_TUNABLES", "").lower()
    flags = {flag for flag in Path("/proc/cpuinfo").read_text().split() if f"-{flag}" not in masked}
    for name, level, needed in LEVELS:
        if needed <= flags and (BIN_DIR / "../lib/glibc-hwcaps" / level).exists():
            return name
    return "portable"


def test_the_daemon_uses_the_best_kernels_that_it_may(daemon):
    assert daemon.status()["kernels"] == best_kernels()
