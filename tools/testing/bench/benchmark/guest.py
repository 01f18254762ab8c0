# SPDX-License-Identifier: GPL-2.0-only
"""Runs the programs under the meter: one boot for each kernel and machine."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vmtest import CROSS_COMPILE, OUT, Machine, Payload, host, programs, vm

from . import costs

MACHINES = {
    "32": Machine(cpu="neoverse-n1"),
    "64": Machine(cpu="max"),
    # Here KVM cannot filter guests by exception level, so exclude_guest means work.
    "nvhe": Machine(cpu="cortex-a53", kvm=True),
}
DRIVERS = ("kernel", "el0pmu", "loaded")

PREPARE = """set -e
[ ! -e /proc/sys/kernel/perf_user_access ] || echo 1 >/proc/sys/kernel/perf_user_access
echo -1 >/proc/sys/kernel/sched_rt_runtime_us"""
# Less to emulate while waiting for a rotation.
HURRY = "for f in /sys/bus/event_source/devices/*/perf_event_mux_interval_ms; do echo 1 >$f; done"


class Setup(NamedTuple):
    kernel: str
    machine: str

    def __str__(self) -> str:
        return f"{self.kernel}-{self.machine}"


def metered(machine: Machine, reports: Path) -> Machine:
    meter = OUT / "bench/meter.so"
    host.make(meter, f"O={OUT}")
    # The seed makes the kernel's random choices, and so the counts, the same each time.
    plugin = ["-seed", "1", "-plugin", f"{meter},out={str(reports).replace(',', ',,')}"]
    return replace(machine, icount=True, qemu_args=plugin)


def script(names: Sequence[str], drivers: Sequence[str], patterns: Sequence[str]) -> list[str]:
    lines = [PREPARE]
    for driver in sorted(drivers, key=DRIVERS.index):
        if driver != "kernel":
            lines.append("[ -e /sys/module/el0pmu ] || insmod /el0pmu.ko")
        lines.append(HURRY)
        option = "el0pmu" if driver == "el0pmu" else "kernel"
        for name in names:
            lines.append(f"echo run {name} {driver}")
            lines.append(f"/{name} --metered --driver {option} -- {shlex.join(patterns)}")
    return lines


def measure(
    setup: Setup,
    drivers: Sequence[str],
    patterns: Sequence[str],
    folder: Path,
    files: Mapping[str, Path] | None = None,
) -> costs.Results:
    host.install([*vm.HOST_PACKAGES, *host.COMPILER])
    files = files or {"el0pmu-bench": programs.build("bench/el0pmu-bench")}
    reports = folder / "reports"
    machine = metered(replace(MACHINES[setup.machine], kernel=setup.kernel), reports)
    lines = [*script(list(files), drivers, patterns), "cat /proc/kallsyms >/out/kallsyms"]
    outcome = vm.boot(machine, Payload(files=files), "\n".join(lines), folder)
    if outcome.exit_status():
        raise host.Error(f"the benchmark failed on {setup}:\n{outcome.output[-2000:]}")

    kernel = (outcome.files / "kallsyms").read_text()
    symbols = {
        name: costs.Symbols({"": kernel, " [user]": host.call(f"{CROSS_COMPILE}nm", program)})
        for name, program in files.items()
    }
    with reports.open() as lines_of_meter:
        return costs.parse(outcome.output, lines_of_meter, symbols)
