# SPDX-License-Identifier: GPL-2.0-only
"""The perf tool beside the module, and on its events."""

from collections.abc import Iterator
from functools import partial

from vmtest import Job, Machine, Payload, Tester, kernels, programs


def perf(machine: Machine, command: str, t: Tester) -> None:
    t.guest(machine, f"/guest/{command}", programs.with_scripts(Payload(packages=["linux-perf"])))


def jobs() -> Iterator[Job]:
    yield Job("quick", partial(perf, Machine(cpu="cortex-a53", icount=True), "perf.sh quick"))
    for kernel in kernels.VERSIONS:
        for cpu in ("cortex-a53", "max"):
            machine = Machine(kernel, cpu, icount=True)
            yield Job(f"{kernel}-{cpu}", partial(perf, machine, "perf.sh"), quick=False)
        alone = Machine(kernel, "cortex-a53", icount=True, pmu_node="none")
        yield Job(f"{kernel}-alone", partial(perf, alone, "perf-alone.sh"), quick=False)
