# SPDX-License-Identifier: GPL-2.0-only
"""The kselftests, on each kernel and each kind of machine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from vmtest import Job, Machine, Tester, kernels, tap
from vmtest.machine import narrow_cpu
from vmtest.programs import SCRAMBLER, selftests

A53 = "cortex-a53"
TIMEOUT = 3600

# The programs with cases that need a second CPU, and those that a second CPU can upset.
SMP_PROGRAMS = (
    "access count device global_cycles hotplug loan module own_pmu percpu raw_cycles stress thread"
)

# What the kernel's own driver gets wrong, by program. That it fails these
# cases, and passes the ordinary ones, shows that the cases can tell.
KERNEL_FAULTS = {
    "abi": ["reserved_config_bits_are_refused"],
    "access": [
        "next_task_has_no_access",
        "last_close_ends_access",
        "access_is_not_inherited_unless_the_event_is",
        "exec_that_closes_the_event_ends_access",
        "late_mrs_after_a_disable",
        "late_mrs_after_leaving_the_events_cpu",
        "sysctl_write_during_a_read_loop",
    ],
    "cluster": ["event_follows_its_thread"],
    "count": [
        "reset_after_a_read",
        "mmap_after_a_read",
        "long_instructions_count",
        "second_cycles_event_takes_an_event_counter",
    ],
    "group": ["disabled_group_too_large_is_refused"],
    "raw_cycles": ["threads_on_one_cpu"],
}


def run(
    machine: Machine, features: str, programs: str, t: Tester, driver_options: Sequence[str] = ()
) -> None:
    """Run the cases that apply, on a machine that must have these features."""
    contents = replace(selftests(), driver_options=driver_options)
    command = f"/selftests/run.sh --module /el0pmu.ko --applicable --require {features} {programs}"
    if "scrambler" in features:
        contents = replace(contents, modules=[SCRAMBLER])
        command = f"insmod /el0pmu_scramble.ko && {command}"
    bare = not (machine.xen or machine.is_kvm_guest)
    t.guest(replace(machine, icount=True, check_order=bare), command, contents, timeout=TIMEOUT)


def kernel_driver(t: Tester) -> None:
    machine = Machine(cpu=A53, smp=2, icount=True, pmu_node="clusters")
    pmu = "$(basename $(dirname $(grep -lx 0 /sys/bus/event_source/devices/armv8*/cpus)))"
    command = f"/selftests/run.sh --pmu {pmu} --applicable sample {' '.join(KERNEL_FAULTS)}"
    contents = replace(selftests(), driver=False)
    output = t.guest(machine, f"! {command}", contents, name="fails", timeout=TIMEOUT).output

    verdicts = {result.name: result.status for result in tap.parse(output)}
    for program, cases in KERNEL_FAULTS.items():
        for case in cases:
            verdict = verdicts.get(f"{program}_test: global.{case}")
            t.check(f"fails {program}.{case}", verdict is tap.Status.FAIL, str(verdict))
    for name in ["count_test: global.counts_work", "sample_test: global.signal_comes_each_period"]:
        t.check(f"passes {name}", verdicts.get(name) is tap.Status.PASS)


def job(name: str, machine: Machine, features: str, programs: str = "", quick: bool = False) -> Job:
    return Job(name, partial(run, machine, features, programs), quick)


def kernel_jobs(kernel: str) -> Iterator[Job]:
    """What each kernel gets. All the programs run on one CPU, where counts are exact."""
    usual = "host,counters,sampling,reload" + ",host-rdpmc" * (
        kernel not in ("5.10", kernels.YOURS)
    )
    # Elsewhere the tight bounds apply only if the kernel turns out to allow them.
    exact = "exact,lean" if kernel == "6.12" else "exact"
    for cpu in [narrow_cpu(kernel), "max"]:
        quick = (kernel, cpu) == ("6.12", A53)
        yield job(f"{kernel}-{cpu}", Machine(kernel, cpu), f"{usual},{exact}", quick=quick)
    smp = Machine(kernel, narrow_cpu(kernel), smp=2)
    yield job(f"{kernel}-smp", smp, f"{usual},hotplug", SMP_PROGRAMS)


def version_jobs(kernel: str) -> Iterator[Job]:
    """The machines on which the driver's work depends on the kernel's version."""
    quick = kernel == "6.12"
    one = Machine(kernel, A53)
    two = replace(one, smp=2)
    clusters = replace(two, pmu_node="clusters")
    alone = replace(one, pmu_node="none")
    idle = replace(one, idle=True)
    # Debian's 5.10 has no PSCI idle driver, so there the scrambler calls the notifiers itself.
    power = "scrambler" if kernel == "5.10" else "deep-idle,scrambler"
    machines = [
        ("clusters", clusters, "clusters,reload", "", False),
        ("late-cpus", replace(two, append="maxcpus=1"), "late-cpus", "hotplug", quick),
        ("late-cluster", replace(clusters, append="maxcpus=1"), "late-cpus", "hotplug", False),
        ("alone", alone, "alone,exact,no-sampling", "", False),
        ("alone-smp", replace(alone, smp=2), "alone,hotplug", SMP_PROGRAMS, False),
        ("idle", idle, f"host,{power}", "power", quick),
        ("suspend", two, "suspend,scrambler", "power", False),
        ("alone-idle", replace(idle, pmu_node="none"), f"alone,{power}", "power", False),
        ("kvm-vhe", Machine(kernel, kvm=True), "kvm,counters,exact", "kvm count", False),
        ("kvm-nvhe", replace(one, kvm=True), "kvm,counters,exact", "kvm count", False),
    ]
    for name, machine, features, programs, is_quick in machines:
        yield job(f"{kernel}-{name}", machine, features, programs, is_quick)


def short_jobs() -> Iterator[Job]:
    """For "make test": of each slow job that matters most, the programs particular to it."""
    one = Machine(cpu=A53)
    two = replace(one, smp=2)
    for name, machine, features, programs in [
        ("6.1", replace(one, kernel="6.1"), "host,exact,reload", "access module"),
        ("wide", Machine(), "host,exact", "count thread"),
        ("smp", two, "host,hotplug", "access hotplug percpu"),
        ("clusters", replace(two, pmu_node="clusters"), "clusters", "cluster"),
        ("alone", replace(one, pmu_node="none"), "alone,exact", "generic thread wrap"),
        ("kvm", Machine(kvm=True), "kvm,exact", "kvm"),
    ]:
        yield job(f"short-{name}", machine, features, programs, quick=True)


def jobs() -> Iterator[Job]:
    yield from short_jobs()
    yield Job("kernel-driver", kernel_driver)
    for kernel in kernels.NAMES:
        yield from kernel_jobs(kernel)
    for kernel in [*kernels.VERSIONS, "debug"]:
        yield from version_jobs(kernel)

    one = Machine(cpu=A53)
    nmi = replace(one, kernel="debug", append="irqchip.gicv3_pseudo_nmi=1")
    yield job("no-irq", replace(one, pmu_node="no-irq"), "no-sampling,exact")
    dead = replace(one, pmu_node="dead-irq")
    yield job("dead-irq", dead, "host,no-sampling,exact", "count thread wrap", quick=True)
    yield job("throwaway", replace(one, smp=3), "host,hotplug,throwaway", "cgroup", quick=True)
    yield job("xen", Machine(xen=True), "no-pmu", "module", quick=True)
    yield job("kvm-5.10-no-pmu", Machine(kvm_host="5.10", guest_pmu=False), "no-pmu", "module")
    yield job("smt", Machine("7.3", threads=2), "host,counters", "count device group loan thread")
    yield job("olympus", Machine("7.3", "max,midr=0x4e0f0100"), "host,counters,exact")
    # This builds the module as for a kernel without KVM, which has no preempt notifiers.
    by_probe = ["KCFLAGS=-DEL0PMU_WITHOUT_NOTIFIERS"]
    for name, machine in [("exact", one), ("smp", replace(one, kernel="debug", smp=2))]:
        test = partial(run, machine, "host", "device loan thread", driver_options=by_probe)
        yield Job(f"no-notifiers-{name}", test, quick=False)
    yield job("0-counters", replace(one, counters=0), "el0pmu,exact")
    yield job("2-counters", replace(one, counters=2), "counters,exact")
    yield job("no-pmu", Machine(cpu="max,pmu=off"), "no-pmu", "module")
    yield job("acpi", Machine(smp=2, acpi=True), "host,sampling", "count hotplug sample share")
    guest = Machine(in_kvm=True)
    yield job("in-kvm", guest, "host,counters", "access count group permission thread")
    yield job("pseudo-nmi", nmi, "host,watchdog,exact")
    yield job("pseudo-nmi-smp", replace(nmi, smp=2), "host,watchdog,hotplug", SMP_PROGRAMS)
