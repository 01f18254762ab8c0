# SPDX-License-Identifier: GPL-2.0-only
"""Runs the programs under the meter: one boot for each kernel and machine."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vmtest import CROSS_COMPILE, Machine, Payload, host, languages, vm

from . import costs, programs

# Chance would make counts differ from run to run.
STEADY = "nokaslr norandmaps randomize_kstack_offset=off"

MACHINES = {
    "32": Machine(cpu="neoverse-n1"),
    "64": Machine(cpu="max"),
    # Without VHE the hardware cannot tell a guest from its host, so exclude_guest means work.
    "nvhe": Machine(cpu="cortex-a53", kvm=True),
    # The hypervisor's own KASLR keeps its addresses apart from the guest's.
    "guest": Machine(cpu="max", in_kvm=True, memory=512),
}

PREPARE = """set -e
[ ! -e /proc/sys/kernel/perf_user_access ] || echo 1 >/proc/sys/kernel/perf_user_access
# PAPI gives up at Debian's 3, even as root.
echo 2 >/proc/sys/kernel/perf_event_paranoid
# PAPI does not know QEMU's "max". The events that we ask for are the architecture's.
export LIBPFM_FORCE_PMU=arm_n1
echo -1 >/proc/sys/kernel/sched_rt_runtime_us"""
# Less to emulate while waiting for a rotation.
HURRY = "for f in /sys/bus/event_source/devices/*/perf_event_mux_interval_ms; do echo 1 >$f; done"


class Setup(NamedTuple):
    kernel: str
    machine: str

    def __str__(self) -> str:
        return f"{self.kernel}-{self.machine}"


def machine_of(setup: Setup) -> Machine:
    return replace(MACHINES[setup.machine], kernel=setup.kernel, icount=True, append=STEADY)


def _script(files: Sequence[Path], drivers: Sequence[str], arguments: Sequence[str]) -> str:
    lines = [PREPARE]
    for driver in sorted(drivers, key=costs.DRIVERS.index):
        if driver != "kernel":
            lines.append("[ -e /sys/module/el0pmu ] || insmod /el0pmu.ko")
        lines.append(HURRY)
        option = "el0pmu" if driver == "el0pmu" else "kernel"
        for file in files:
            lines.append(f"echo run {file.name} {driver}")
            lines.append(f"/{file.name} --metered --driver {option} {shlex.join(arguments)}")
    return "\n".join([*lines, "cat /proc/kallsyms >/out/kallsyms"])


def measure(
    setup: Setup,
    files: Sequence[Path],
    drivers: Sequence[str],
    arguments: Sequence[str],
    folder: Path,
) -> costs.Results:
    """Run programs, with these arguments, on some drivers. The logs replace what was in folder."""
    payload = Payload({file.name: file for file in files}, driver=set(drivers) != {"kernel"})
    if programs.PAPI in payload.files:
        payload = replace(payload, packages=programs.papi_packages(), suite=programs.PAPI_SUITE)
    if programs.LANGUAGES in payload.files:
        packages = [*payload.packages, *languages.python_packages(payload.suite)]
        more = programs.language_files()
        payload = replace(payload, files={**payload.files, **more}, packages=packages)
    out = str(folder / "reports").replace(",", ",,")
    plugin = ["-seed", "1", "-plugin", f"{programs.meter()},out={out}"]
    machine = replace(machine_of(setup), qemu_args=plugin)

    outcome = vm.boot(machine, payload, _script(files, drivers, arguments), folder)
    if outcome.exit_status():
        raise host.Error(f"the benchmark failed on {setup}:\n{outcome.output[-1000:]}")

    kernel = (outcome.files / "kallsyms").read_text()
    outside = costs.HYPERVISOR if machine.in_kvm else "[unnamed kernel code]"
    symbols = {
        file.name: costs.Symbols(kernel, host.call(f"{CROSS_COMPILE}nm", file), outside)
        for file in files
    }
    with (folder / "reports").open() as reports:
        return costs.parse(outcome.output, reports, symbols)
