# SPDX-License-Identifier: GPL-2.0-only
"""el0pmu-trace, which needs no guest."""

import os
from collections.abc import Iterator
from pathlib import Path

from vmtest import OUT, TOP, Job, Tester, debian, host

HOST_PACKAGES = ["libdw-dev", "libiberty-dev", "libopencsd-dev", "libzstd-dev", "time", "zstd"]

# The Makefile's name for a folder, from which its targets are named.
BUILD = os.path.relpath(OUT, TOP)


def perf() -> Path:
    # Debian 12's own perf is built without OpenCSD.
    return debian.host_tools("bookworm-backports", ["linux-perf"]) / "usr/bin/perf"


def reader(t: Tester) -> None:
    t.make("trace", f"{BUILD}/trace/el0pmu-trace-sanitized")
    env = {"EL0PMU_OUT": str(OUT), "PERF": str(perf())}
    t.host("tools/el0pmu-trace/testing/run.py", env=env)


def fuzz(t: Tester) -> None:
    host.install(["clang", "libclang-rt-dev"])
    t.make(f"{BUILD}/trace/fuzz")
    t.host("make", "-s", f"O={BUILD}", "fuzz-trace", name="a minute of fuzzing")


def jobs() -> Iterator[Job]:
    yield Job("reader", reader)
    yield Job("fuzz", fuzz, quick=False)
