# SPDX-License-Identifier: GPL-2.0-only
"""What the rest of the kernel does to the PMU: system sleep, and the lockup detector."""

from collections.abc import Iterator
from functools import partial

from vmtest import Job, Machine, Payload, Tester, programs


def suspend(kernel: str, pmu_node: str, states: str, t: Tester) -> None:
    machine = Machine(
        kernel, "cortex-a53", smp=2, icount=True, pmu_node=pmu_node, idle=True, memory=512
    )
    payload = Payload(packages=["linux-perf"], modules=[programs.SCRAMBLER])
    # The other CPU's ticks are counted too, and on the debug kernel they are long.
    noise = "OTHER_CPUS=2000000 " if kernel == "debug" else ""
    t.guest(machine, f"{noise}/guest/suspend.sh {states}", programs.with_scripts(payload))


def watchdog(t: Tester) -> None:
    machine = Machine("debug", icount=True, append="irqchip.gicv3_pseudo_nmi=1")
    t.guest(machine, "/guest/watchdog.sh", programs.with_scripts(Payload(packages=["linux-perf"])))


def jobs() -> Iterator[Job]:
    # Debian's 5.10 has no PSCI idle driver, and the debug kernel no hibernation.
    both = "s2idle hibernate"
    states = {"5.10": "hibernate", "6.1": both, "6.12": both, "7.3": both, "debug": "s2idle"}
    for kernel, offered in states.items():
        yield Job(f"suspend-{kernel}", partial(suspend, kernel, "one", offered), quick=False)
    yield Job("suspend-alone", partial(suspend, "6.12", "none", both), quick=False)
    yield Job("watchdog", watchdog, quick=False)
