# SPDX-License-Identifier: GPL-2.0-only
"""Loading, counting and unloading on each kernel and machine, and loading that fails."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from vmtest import Job, Machine, Payload, Tester, host, kernels, programs
from vmtest.machine import narrow_cpu

EXACT = Machine(cpu="cortex-a53", icount=True)
MACHINES = {
    **{kernel: replace(EXACT, kernel=kernel, cpu=narrow_cpu(kernel)) for kernel in kernels.STOCK},
    "in-kvm": replace(EXACT, cpu="max", in_kvm=True),
    "acpi": replace(EXACT, acpi=True),
    "pseudo-nmi": replace(EXACT, kernel="debug", append="irqchip.gicv3_pseudo_nmi=1"),
}


def script(machine: Machine, command: str, t: Tester) -> None:
    t.guest(machine, f"/guest/{command}", programs.with_scripts())


def faults(kernel: str, pmu_node: str, t: Tester) -> None:
    machine = replace(EXACT, kernel=kernel, smp=2, pmu_node=pmu_node, append="kmemleak=on")
    payload = Payload(driver_options=["CONFIG_EL0PMU_FAULT_INJECTION=y"])
    mode = "alone" if pmu_node == "none" else "shared"
    t.guest(machine, f"/guest/faults.sh {mode}", programs.with_scripts(payload))


def exec_race(kernel: str, t: Tester) -> None:
    payload = programs.with_scripts(Payload({"/bin/exec-race": programs.build("vm/exec-race")}))
    outcome = "stays" if kernel in ("5.10", "6.1") else "leaves"
    t.guest(replace(EXACT, kernel=kernel), f"/guest/exec-race.sh {outcome}", payload)


def configured_out(t: Tester) -> None:
    """No packaged kernel lacks the PMU driver, so only the module is built as if one did."""
    options = ["CONFIG_ARM_PMU=", f"KCFLAGS=-include {host.HARNESS}/guest/no-arm-pmu.h"]
    payload = programs.with_scripts(Payload(driver_options=options))
    t.guest(replace(EXACT, pmu_node="none"), "/guest/load.sh", payload)


def jobs() -> Iterator[Job]:
    for name, machine in MACHINES.items():
        yield Job(name, partial(script, machine, "load.sh"), quick=name in ("5.10", "7.3"))
    for kernel in kernels.VERSIONS:
        machine = Machine(kernel, cpu="max,pmu=off", smp=2)
        yield Job(f"no-pmu-{kernel}", partial(script, machine, "no-pmu.sh"), quick=kernel == "6.12")
        yield Job(f"exec-race-{kernel}", partial(exec_race, kernel), quick=False)
    for kernel in [*kernels.VERSIONS, "debug"]:
        yield Job(f"faults-{kernel}", partial(faults, kernel, "one"), quick=False)
    yield Job("configured-out", configured_out, quick=False)
    yield Job("faults-alone", partial(faults, "debug", "none"), quick=False)
