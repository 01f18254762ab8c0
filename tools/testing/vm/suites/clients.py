# SPDX-License-Identifier: GPL-2.0-only
"""Debian's DPDK, PAPI, libcpucycles, libperf and perf, unmodified, on both drivers.

The programs in tools/testing/clients measure known work and print what they
counted. Throughout, perf counts a bystander that competes with them for the CPU.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from vmtest import (
    CROSS_COMPILE,
    OUT,
    TOP,
    Job,
    Machine,
    Payload,
    Tester,
    debian,
    host,
    kernels,
    programs,
)

SOURCE = TOP / "tools/testing/clients"
# No release has DPDK's lib/pmu or libcpucycles yet.
SUITE = "sid"
# The development packages, and which of their dependencies the programs need.
LIBRARIES = {
    "libcpucycles-dev": r"libcpucycles\d+",
    "libdpdk-dev": r"librte-(?:eal|pmu)\d+",
    "libpapi-dev": r"libpapi[\d.]+",
}

# Event counters have 32 bits on these. On the second, PAPI names the kernel's PMU.
NARROW = "neoverse-n1"
NAMED = "cortex-a57"
WIDE = "max"

# Instructions that a count may have besides the work: the reads, and the loops around them.
READ_OVERHEAD = 30_000
# What perf counts besides: a client's start, most of all libcpucycles trying its counters.
START_OVERHEAD = 300_000_000
BYSTANDER_OVERHEAD = 1_000_000
# With the kernel counted too, read(2) takes more instructions than this and an EL0 read fewer.
SYSTEM_CALL = 1000

Judge = Callable[[str], Iterator[str]]


def counts(output: str) -> list[tuple[str, int, int]]:
    found = re.findall(r"^(.*): counted (-?\d+) of (\d+)$", output, re.MULTILINE)
    return [(label, int(counted), int(expected)) for label, counted, expected in found]


def numbers(label: str, output: str) -> list[int]:
    return [int(number) for number in re.findall(rf"^{label}: (-?\d+)$", output, re.MULTILINE)]


def within(fits: Callable[[int, int], bool], output: str) -> Iterator[str]:
    if not counts(output):
        yield "no count"
    for label, counted, expected in counts(output):
        if not fits(counted - expected, expected):
            yield f"{label}: counted {counted} of {expected}"


exact: Judge = partial(within, lambda excess, work: 0 <= excess <= min(READ_OVERHEAD, work))
# The kernel's driver stops every counter for a moment whenever it moves its own events.
keeps_time: Judge = partial(within, lambda excess, time: abs(excess) <= time // 500)


def counts_loops(output: str) -> Iterator[str]:
    """libperf's and perf's tests count five loops with each of two events.

    perf's passes with read(2) too, so only the cost of a read shows how it was made.
    """
    loops = [(int(n), int(c)) for n, c in re.findall(r"loop = (\d+), count = (\d+)", output)]
    if len(loops) != 10:
        yield f"{len(loops)} loops counted"
        return
    # An iteration is a few instructions. Ticks and switches add a little to some loops.
    iteration = min(count // length for length, count in loops)
    for length, count in loops:
        if not 0 < length * iteration <= count <= length * iteration * 1.1:
            yield f"counted {count} in {length} iterations of {iteration}"
    if (cost := min(count - length * iteration for length, count in loops)) >= SYSTEM_CALL:
        yield f"system calls: a read took {cost} instructions"


def reads_with(system_calls: int, output: str) -> Iterator[str]:
    if set(made := numbers("system calls in a read", output)) != {system_calls}:
        yield f"system calls in a read: {made}"


at_el0: Judge = partial(reads_with, 0)


def through_el0pmu(output: str) -> Iterator[str]:
    if not min(numbers("references to el0pmu", output), default=0):
        yield "no el0pmu event"


def on_the_pmu(output: str) -> Iterator[str]:
    if not re.search(r"^implementation: arm64-(perf)?pmc$", output, re.MULTILINE):
        yield "libcpucycles chose another counter"


def perf_counts(work: int, overhead: int, output: str) -> Iterator[str]:
    for event in ("cycles", "instructions"):
        line = re.search(rf"^(\d+),,\S*{event}\S*,\d+,100\.00,", output, re.MULTILINE)
        if not line:
            yield f"perf did not count {event} all the time"
        elif not 0 <= int(line[1]) - work <= overhead:
            yield f"perf counted {line[1]} {event} of {work}"


def perf_agrees(output: str) -> Iterator[str]:
    return perf_counts(sum(expected for _, _, expected in counts(output)), START_OVERHEAD, output)


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    # Each yields what is wrong with the output.
    judges: Sequence[Judge]
    # What goes before the command when el0pmu is loaded.
    prefix: str = ""
    # kernel.perf_user_access. At 0, no EL0 read can be the doing of the kernel's driver.
    user_access: int = 0
    # What the manual says goes wrong with the kernel's driver, as a pattern for one fault.
    kernel_fault: str | None = None

    def under_perf(self) -> "Case":
        name, prefix = f"{self.name}, under perf stat", f"perf_stat {self.prefix}"
        return replace(self, name=name, prefix=prefix, judges=[*self.judges, perf_agrees])

    def without_el0pmu(self) -> "Case":
        judges = [judge for judge in self.judges if judge is not through_el0pmu]
        return replace(self, prefix="", user_access=1, judges=judges)

    def faults(self, output: str) -> list[str]:
        if (status := numbers("exit status", output)) != [0]:
            return [f"exit status {status}"]
        return [fault for judge in self.judges for fault in judge(output)]


READER = [exact, at_el0, through_el0pmu]
SIGILL = r"exit status \[132\]"


def papi(name: str, arguments: str, kernel_fault: str | None = None) -> Case:
    return Case(name, f"papi {arguments}", READER, user_access=1, kernel_fault=kernel_fault)


DPDK = Case(
    "DPDK lib/pmu",
    "dpdk-pmu --no-huge -m 16 --no-shconf --no-telemetry --lcores 0@0,1@0",
    READER,
    kernel_fault="instructions: counted 0 ",
)
RDTSC = Case(
    "DPDK rte_rdtsc", "dpdk-rdtsc", [keeps_time, at_el0], "with_global_cycles", kernel_fault=SIGILL
)
PAPI_READ = papi("PAPI_read", "read PAPI_TOT_INS")
# After a reset PAPI leaves the page's protocol, and so misreads any driver's 32-bit counter.
PAPI_RESETS = [
    papi("PAPI_accum", "accum PAPI_TOT_INS", r"sum of short runs: counted 1073\d{6} "),
    papi("PAPI_reset", "reset PAPI_TOT_INS", r"long run: counted 1073\d{6} "),
]
PAPI = [
    PAPI_READ,
    papi("PAPI_accum of cycles", "accum PAPI_TOT_CYC", r"sum of short runs: counted 1073\d{6} "),
    *PAPI_RESETS,
]
CPUCYCLES = Case("libcpucycles", "cpucycles", [*READER, on_the_pmu])
THREADS = Case(
    "libcpucycles in a thread and a child",
    "cpucycles threads",
    CPUCYCLES.judges,
    "el0pmu run --",
    # SIGILL in either, or a count that is somebody else's.
    kernel_fault=rf"{SIGILL}|exit status \[1\]|second thread|forked child",
)
# These need nothing from SUITE.
RELEASED = [
    Case("libperf's test-evsel", "test-evsel -v", [counts_loops]),
    Case("perf test", "perf test -vv 'User space counter reading'", [counts_loops]),
    Case("own PMU", "own-pmu", READER, "el0pmu run --own-pmu --", kernel_fault=SIGILL),
]
CLIENTS = [DPDK, RDTSC, *PAPI, CPUCYCLES, THREADS, *RELEASED]
VARIATIONS = [
    *(case.under_perf() for case in (DPDK, PAPI_READ, CPUCYCLES, THREADS)),
    # As the NMI watchdog's does, this event starts on the cycle counter.
    replace(
        CPUCYCLES, name="libcpucycles beside a pinned event", prefix="perf stat -a -e cycles:D"
    ),
    replace(DPDK, name="DPDK lib/pmu as a member of access_gid", prefix="as_member"),
    Case("PAPI with perf_user_access=0", PAPI_READ.command, [exact, partial(reads_with, 1)]),
]


def sdk() -> Path:
    """Return a root with the clients' headers and libraries, and a list of the latter."""

    def fill(root: Path) -> None:
        archive = debian.Archive(SUITE)
        needed = archive.apt("apt-cache", "depends", *LIBRARIES)
        names = re.findall(rf"Depends: ({'|'.join(LIBRARIES.values())})$", needed, re.MULTILINE)
        debian.unpack(archive.download([*LIBRARIES, *names]), root)
        (root / "packages").write_text(" ".join(names))

    return host.cached(f"clients-{host.digest(SUITE, LIBRARIES)}", fill)


def payload(t: Tester, driver: bool, released: bool) -> Payload:
    built = OUT / "clients"
    t.make(
        f"-C{SOURCE}",
        f"O={built}",
        f"CROSS_COMPILE={CROSS_COMPILE}",
        f"LINUX={kernels.source()}",
        "without-sdk" if released else f"SDK={sdk()}",
    )
    files = {
        "/usr/local/bin": built / "bin",
        "/usr/local/bin/el0pmu": programs.build("bin/el0pmu"),
        "/guest.sh": SOURCE / "guest.sh",
    }
    if released:
        return Payload(files, ["linux-perf"], driver=driver)
    packages = ["linux-perf", *(sdk() / "packages").read_text().split()]
    return Payload(files, packages, SUITE, driver)


def run(t: Tester, machine: Machine, cases: Sequence[Case], driver: bool) -> list[str]:
    """Return what each case printed, and check perf's count of the bystander."""
    script = [". /guest.sh"]
    if machine.cpu == WIDE:
        # PAPI does not know this core. The events that we ask for are the architecture's.
        script.append("export LIBPFM_FORCE_PMU=arm_n1")
    if driver:
        script.append("insmod /el0pmu.ko")
    # With more CPUs, QEMU's counters on each also count what the others execute.
    with_bystander = machine.smp == 1
    if with_bystander:
        script.append("start_bystander")
    for number, case in enumerate(cases):
        script.append(f"user_access {case.user_access}")
        script.append(f"record {number} {case.prefix} {case.command}")
    if with_bystander:
        script.append("stop_bystander")

    contents = payload(t, driver, released=all(case in RELEASED for case in cases))
    outcome = t.guest(machine, "\n".join(script), contents, name="the clients run")
    if outcome.exit_status():
        raise host.Error("the guest did not run every client")

    def fetch(name: str, file: str) -> str:
        output = (outcome.files / file).read_text()
        t.write(f"# {name}\n{output}")
        return output

    if with_bystander:
        output = fetch("the bystander", "bystander")
        [work] = numbers("instructions executed", output)
        faults = list(perf_counts(work, BYSTANDER_OVERHEAD, output))
        t.check("perf stays right beside them", not faults, "\n".join(faults))
    return [fetch(case.name, str(number)) for number, case in enumerate(cases)]


def as_the_manual_advises(case: Case, machine: Machine) -> Case:
    if case not in PAPI_RESETS or machine.cpu == WIDE:
        return case
    judges = [exact, partial(reads_with, 1)]
    return replace(case, name=f"{case.name} with perf_user_access=0", user_access=0, judges=judges)


def with_el0pmu(machine: Machine, cases: Sequence[Case], t: Tester) -> None:
    cases = [as_the_manual_advises(case, machine) for case in cases]
    for case, output in zip(cases, run(t, machine, cases, driver=True), strict=True):
        faults = case.faults(output)
        t.check(case.name, not faults, "\n".join([*faults, output]))


def kernel_fault(case: Case, machine: Machine) -> str | None:
    if machine.kernel == "5.10":
        # Its driver never allows EL0 reads.
        return "exit status|system calls"
    return None if case is DPDK and machine.cpu == WIDE else case.kernel_fault


def with_kernel_driver(machine: Machine, t: Tester) -> None:
    """Keeps the manual's comparison true, and shows that the judges see real faults."""
    cases = [case.without_el0pmu() for case in CLIENTS]
    outputs = run(t, machine, cases, driver=False)
    for client, case, output in zip(CLIENTS, cases, outputs, strict=True):
        faults, known = case.faults(output), kernel_fault(client, machine)
        as_known = any(re.match(known, fault) for fault in faults) if known else not faults
        name = f"{case.name} {'falls short as the manual says' if known else 'works'}"
        t.check(name, as_known, "\n".join([*faults, output]))


def jobs() -> Iterator[Job]:
    def job(name: str, machine: Machine, cases: Sequence[Case]) -> Job:
        return Job(name, partial(with_el0pmu, machine, cases), quick=cases is RELEASED)

    usual = Machine(cpu=NARROW, icount=True)
    yield job("released", usual, RELEASED)
    for kernel in kernels.STOCK:
        for cpu in (NARROW, WIDE) if kernel in kernels.VERSIONS else (NARROW,):
            machine = replace(usual, kernel=kernel, cpu=cpu)
            yield job(f"{kernel}-{cpu}", machine, CLIENTS + VARIATIONS)
            if kernel in kernels.VERSIONS:
                name = f"kernel-driver-{kernel}-{cpu}"
                yield Job(name, partial(with_kernel_driver, machine), quick=False)
    for kernel in kernels.VERSIONS:
        yield job(f"papi-{kernel}-{NAMED}", replace(usual, kernel=kernel, cpu=NAMED), PAPI)
    yield job("rdtsc-idle", replace(usual, smp=2, idle=True), [RDTSC])
