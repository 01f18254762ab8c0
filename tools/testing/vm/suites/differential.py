# SPDX-License-Identifier: GPL-2.0-only
"""Random programs that never name el0pmu see the same with the module as without it."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from vmtest import Job, Machine, Tester, kernels, programs, vm
from vmtest.machine import WITHOUT_KPTI, narrow_cpu

# These replace each job's own.
SEED = int(os.environ.get("EL0PMU_SEED", "0"))
PROGRAMS = int(os.environ.get("EL0PMU_PROGRAMS", "0"))

ONE = Machine(icount=True, append=WITHOUT_KPTI)
# name: (machine, what the selftest must find on it)
MACHINES = {
    "narrow": (ONE, "host,exact"),
    "wide": (ONE, "host,exact"),
    "smp": (replace(ONE, smp=2), "host,smp"),
    "clusters": (replace(ONE, smp=2, pmu_node="clusters"), "clusters"),
    "alone": (replace(ONE, pmu_node="none"), "alone"),
}


def compare(machine: Machine, features: str, seed: int, count: int, t: Tester) -> None:
    command = f"EL0PMU_SEED={seed} EL0PMU_PROGRAMS={count} /selftests/run.sh --module /el0pmu.ko"
    command += f" --require reload,{features} differential"
    t.guest(machine, command, programs.selftests(), timeout=vm.TIMEOUT + 5 * count)


def job(kernel: str, kind: str, count: int, quick: bool = False) -> Job:
    machine, features = MACHINES[kind]
    machine = replace(machine, kernel=kernel, cpu="max" if kind == "wide" else narrow_cpu(kernel))
    name = f"{kernel}-{kind}{'-short' if quick else ''}"
    # Each long job has programs of its own, the same in every run.
    seed = 1 if quick else zlib.crc32(name.encode())
    return Job(name, partial(compare, machine, features, SEED or seed, PROGRAMS or count), quick)


def jobs() -> Iterator[Job]:
    yield job("6.12", "narrow", 20, quick=True)
    yield job("6.12", "clusters", 8, quick=True)
    yield job("6.12", "alone", 8, quick=True)
    if kernels.YOURS in kernels.NAMES:
        yield job(kernels.YOURS, "narrow", 60)
    for kernel in [*kernels.VERSIONS, "debug"]:
        for kind in MACHINES:
            # Before 6.2 the module cannot be unloaded where it stands alone.
            if kind != "alone" or kernel not in ("5.10", "6.1"):
                count = 500 if kind == "narrow" else 250
                yield job(kernel, kind, count // 5 if kernel == "debug" else count)
