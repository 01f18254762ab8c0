# SPDX-License-Identifier: GPL-2.0-only
"""The programs that guests run: el0pmu-bench, one for each peer library, and one for languages."""

import functools
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from vmtest import CROSS_COMPILE, OUT, TOP, debian, host, kernels, languages, programs

OWN = "el0pmu-bench"
# The paths of each other program.
OTHERS = {
    "libperf": ["libperf", "libperf-server"],
    "papi": ["papi", "papi-region", "papi-server"],
    "languages": ["scope-c++", "region-python", "region-rust"],
}
# Older releases have no PAPI that reads at EL0 on arm64.
PAPI_SUITE = "sid"
PAPI_PACKAGE = "libpapi-dev"
PAPI = f"{OWN}-papi"
LANGUAGES = f"{OWN}-languages"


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


@functools.cache
def language_files() -> dict[str, Path]:
    """Build what el0pmu-bench-languages runs, and return it by its path in a guest."""
    sources, built = TOP / "tools/testing/bench/languages", OUT / "arm64/bench"
    library = programs.build(f"lib/libel0pmu.so.{(TOP / 'VERSION').read_text().strip()}")
    host.install(["g++-aarch64-linux-gnu"])
    with host.locked(built / "languages"):
        options = ["-O2", "-static-libstdc++", f"-I{TOP}/tools/lib/el0pmu"]
        compiler = f"{CROSS_COMPILE}g++"
        host.call(compiler, *options, sources / "region.cc", library, "-o", built / "region-c++")
        languages.build_rust(sources / "region.rs", library.parent, built / "region-rust")
    return {
        "/usr/lib/aarch64-linux-gnu/libel0pmu.so.0": library,
        "/usr/bin/region-c++": built / "region-c++",
        "/usr/bin/region-rust": built / "region-rust",
        "/usr/bin/region-python": sources / "region.py",
        "/usr/bin/regions.py": TOP / "examples/regions.py",
    }


def _other(name: str) -> Path:
    if name == "languages":
        return programs.build(f"bench/{LANGUAGES}")
    flags, libraries = _libperf() if name == "libperf" else _papi()
    program = OUT / f"arm64/bench/{OWN}-{name}"
    options = [f"O={OUT}/arm64", f"CROSS_COMPILE={CROSS_COMPILE}", "STATIC=1"]
    host.make(program, *options, f"PEER_CFLAGS={flags}", f"PEER_LIBS={libraries}")
    return program


def build(patterns: Sequence[str], with_languages: bool = True) -> list[Path]:
    """Build el0pmu-bench, and those others whose paths the patterns can match."""
    stems = [pattern.partition("/")[0] for pattern in patterns] or ["*"]
    chosen = [
        name
        for name, paths in OTHERS.items()
        if any(fnmatchcase(p, s) for p in paths for s in stems)
    ]
    others = [_other(name) for name in chosen if with_languages or name != "languages"]
    return [programs.build(f"bench/{OWN}"), *others]


def meter() -> Path:
    plugin = OUT / "bench/meter.so"
    host.make(os.path.relpath(plugin, host.TOP))
    return plugin
