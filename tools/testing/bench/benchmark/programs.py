# SPDX-License-Identifier: GPL-2.0-only
"""The programs that guests run: el0pmu-bench, and one for each peer library."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from vmtest import CROSS_COMPILE, OUT, debian, host, kernels, programs

OWN = "el0pmu-bench"
PEERS = ("libperf", "papi")
# Older releases have no PAPI that reads at EL0 on arm64.
PAPI_SUITE = "sid"
PAPI_PACKAGE = "libpapi-dev"
PAPI = f"{OWN}-papi"


def _libperf() -> tuple[str, str]:
    source = kernels.source() / "tools"

    def fill(folder: Path) -> None:
        make = ["make", "-s", f"-C{source}/lib/perf", f"CROSS_COMPILE={CROSS_COMPILE}"]
        # Its Makefile leaves optimisation to the caller.
        options = ["ARCH=arm64", "EXTRA_CFLAGS=-O2", f"OUTPUT={folder}/"]
        host.call(*make, *options, f"{folder}/libperf.a", f"{folder}/libapi.a")

    built = host.cached("bench-libperf", fill)
    return f"-isystem {source}/lib/perf/include", f"-static -L{built} -lperf -lapi"


def _papi() -> tuple[str, str]:
    root = debian.Archive(PAPI_SUITE).sysroot([PAPI_PACKAGE])
    library = root / "usr/lib/aarch64-linux-gnu/libpapi.so"
    return f"-idirafter {root}/usr/include", f"{library} -Wl,--allow-shlib-undefined"


def papi_packages() -> list[str]:
    """Return the package of the library itself, whose name has its version in it."""
    needed = debian.Archive(PAPI_SUITE).closure([PAPI_PACKAGE])
    return [name.partition("=")[0] for name in needed if re.match(r"libpapi\d", name)]


def _peer(name: str) -> Path:
    flags, libraries = _libperf() if name == "libperf" else _papi()
    program = OUT / f"arm64/bench/{OWN}-{name}"
    options = [f"O={OUT}/arm64", f"CROSS_COMPILE={CROSS_COMPILE}", "STATIC=1"]
    host.make(program, *options, f"PEER_CFLAGS={flags}", f"PEER_LIBS={libraries}")
    return program


def build(patterns: Sequence[str]) -> list[Path]:
    """Build el0pmu-bench, and those peers that the patterns can match."""
    stems = [pattern.partition("/")[0] for pattern in patterns] or ["*"]
    chosen = [peer for peer in PEERS if any(fnmatchcase(peer, s) for s in stems)]
    return [programs.build(f"bench/{OWN}"), *map(_peer, chosen)]


def meter() -> Path:
    plugin = OUT / "bench/meter.so"
    host.make(os.path.relpath(plugin, host.TOP))
    return plugin
