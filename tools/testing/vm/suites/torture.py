# SPDX-License-Identifier: GPL-2.0-only
"""The selftests' stress program, on four CPUs.

With -icount it checks counts, but the CPUs take turns. Without, they really race.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from vmtest import Job, Machine, Tester, kernels, programs, vm
from vmtest.machine import WITHOUT_KPTI, narrow_cpu

SEED = int(os.environ.get("EL0PMU_SEED", "1"))
# Replaces each job's own number. There is one load for each thousand.
OPERATIONS = int(os.environ.get("EL0PMU_OPERATIONS", "0"))


def torture(machine: Machine, operations: int, wedge: bool, t: Tester) -> None:
    command = f"EL0PMU_SEED={SEED} EL0PMU_OPERATIONS={operations} EL0PMU_WEDGE={wedge:d}"
    command += " EL0PMU_MODULE=/el0pmu.ko EL0PMU_REQUIRE=reload,hotplug /selftests/stress_test"
    if "kmemleak=on" in machine.append:
        command += ' && . /guest/lib.sh && check "no memory leaked" nothing_leaked'
    payload = programs.with_scripts(programs.selftests())
    t.guest(machine, command, payload, timeout=vm.TIMEOUT + operations // 10)


def job(kernel: str, icount: bool, operations: int, quick: bool = False) -> Job:
    machine = Machine(kernel, narrow_cpu(kernel), smp=4, icount=icount, check_order=True)
    nmi = "irqchip.gicv3_pseudo_nmi=1"
    if kernel == "debug" and quick:
        # There the other checks would take longer than the torture itself.
        machine = replace(machine, smp=2, check_order=False, append=nmi)
    elif kernel == "debug":
        machine = replace(machine, append=f"{nmi} kmemleak=on")
    elif icount:
        machine = replace(machine, append=WITHOUT_KPTI)
    name = f"{kernel}-{'exact' if icount else 'racing'}{'-short' if quick else ''}"
    return Job(name, partial(torture, machine, OPERATIONS or operations, False), quick)


def wedged_job(kernel: str) -> Job:
    """Even where the perf core leaves a PMU disabled for good, no access leaks."""
    machine = Machine(kernel, "cortex-a53", smp=4)
    return Job(f"{kernel}-wedged", partial(torture, machine, OPERATIONS or 30_000, True), False)


def jobs() -> Iterator[Job]:
    yield job("6.12", icount=False, operations=2_000, quick=True)
    # Without -icount, a debug kernel on a busy host has time for little but its ticks.
    yield job("debug", icount=True, operations=1_000, quick=True)
    yield job("6.12", icount=True, operations=1_000_000)
    # The debug kernel is over ten times slower.
    yield job("debug", icount=True, operations=200_000)
    yield job("debug", icount=False, operations=10_000)
    for kernel in [*kernels.VERSIONS, "6.12-rt"]:
        yield job(kernel, icount=False, operations=100_000)
    for kernel in ("5.10", "6.1", "7.3", "6.12-rt", "clang"):
        yield job(kernel, icount=True, operations=100_000)
    if kernels.YOURS in kernels.NAMES:
        yield job(kernels.YOURS, icount=True, operations=10_000)
    for kernel in ("6.12", "7.3"):
        yield wedged_job(kernel)
