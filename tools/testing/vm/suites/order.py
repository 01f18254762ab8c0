# SPDX-License-Identifier: GPL-2.0-only
"""The checker of register order on known sequences, and which of the module's ISBs are needed.

The selftests and the torture run under the checker in their own suites.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from vmtest import (
    CROSS_COMPILE,
    TOP,
    Job,
    Machine,
    Payload,
    Tester,
    host,
    modules,
    order,
    programs,
    vm,
)

# A sequence starts with counter 0 running, counter 1 stopped and x0 and x1 as their masks.
# "a:" and "b:" mark the two accesses of a breach, and "needed:" an ISB that alone averts it.
STOP, START = "msr pmcntenclr_el0, x0", "msr pmcntenset_el0, x1"
READ, STOP_ALL = "mrs x9, pmevcntr0_el0", "msr pmcr_el0, xzr"
# name: (words of the rule that it breaks, instructions)
WRONG = {
    "type, start": ("started", f"a: msr pmevtyper1_el0, xzr; b: {START}"),
    "value, start": ("started", f"a: msr pmevcntr1_el0, xzr; b: {START}"),
    "value, start of all": (
        "started",
        f"{STOP_ALL}; isb; a: msr pmevcntr0_el0, xzr; b: msr pmcr_el0, x0",
    ),
    "reset, start": ("started", f"mov x9, #3; a: msr pmcr_el0, x9; b: {START}"),
    "filter, start": (
        "started",
        "mov x9, #1 << 31; a: msr pmccfiltr_el0, xzr; b: msr pmcntenset_el0, x9",
    ),
    "stop, write": ("written", f"a: {STOP}; b: msr pmevcntr0_el0, xzr"),
    "stop, read": ("counter is read", f"a: {STOP}; b: {READ}"),
    "stop of all, read": ("counter is read", f"a: {STOP_ALL}; b: {READ}"),
    "stop, DSB, read": ("counter is read", f"a: {STOP}; dsb sy; b: {READ}"),
    "stop, selected read": ("counter is read", f"a: {STOP}; b: mrs x9, pmxevcntr_el0"),
    "stop, read of flags": ("flag is read", f"a: {STOP}; b: mrs x9, pmovsclr_el0"),
    "stop, clear flag": ("flag is cleared", f"a: {STOP}; b: msr pmovsclr_el0, x0"),
    "enable, disable": ("pair", f"a: {START}; b: msr pmcntenclr_el0, x1"),
    "disable, read of enables": ("pair", f"a: {STOP}; b: mrs x9, pmcntenset_el0"),
    "unmask, mask": ("pair", "a: msr pmintenset_el1, x0; b: msr pmintenclr_el1, x0"),
    "mask, unmask": ("pair", "a: msr pmintenclr_el1, x0; b: msr pmintenset_el1, x0"),
    "clear flag, set it": ("pair", "a: msr pmovsclr_el0, x1; b: msr pmovsset_el0, x1"),
    "clear flag, unmask": ("unmasked", "a: msr pmovsclr_el0, x1; b: msr pmintenset_el1, x1"),
    "select, read": ("selection", "a: msr pmselr_el0, x0; b: mrs x9, pmxevcntr_el0"),
    "an ISB on another CPU": ("counter is read", f"a: {STOP}; bl other_cpu; b: {READ}"),
    "a seventh counter": ("no such counter", "a: b: mrs x9, pmevcntr6_el0"),
    "a seventh, selected": (
        "no such counter",
        "mov x9, #6; msr pmselr_el0, x9; isb; a: b: msr pmxevtyper_el0, xzr",
    ),
    "cycles, selected": (
        "no such counter",
        "mov x9, #31; msr pmselr_el0, x9; isb; a: b: mrs x9, pmxevcntr_el0",
    ),
    "PMMIR_EL1 on Armv8.0": ("no such register", "a: b: mrs x9, s3_0_c9_c14_6"),
    "PMUACR_EL1": ("no such register", "a: b: mrs x9, s3_0_c9_c14_4"),
}
RIGHT = {
    "one ISB": f"{STOP}; needed: isb; {READ}",
    "one ISB, twice": f"{STOP}; mov x9, #2; 1: needed: isb; subs x9, x9, #1; b.ne 1b; {READ}",
    "two ISBs": f"{STOP}; isb; isb; {READ}",
    "an ISB that parts nothing": f"msr pmevcntr1_el0, xzr; isb; {READ}",
    "an exception": f"{STOP}; svc #0",
    "an exception and an ISB": f"{STOP}; udf #0; isb; {READ}",
    "a return": f"adr x9, 1f; msr elr_el1, x9; {STOP}; eret; 1: {READ}",
    "another counter": f"{STOP}; mrs x9, pmevcntr1_el0; msr pmovsclr_el0, x1",
    "a counter that had stopped": "msr pmcntenclr_el0, x1; mrs x9, pmevcntr1_el0",
    "a counter that runs again": f"{STOP_ALL}; msr pmcr_el0, x0; {READ}",
    "the type of a stopping counter": f"{STOP}; mrs x9, pmevtyper0_el0",
    "the same half twice": f"{START}; mrs x9, pmcntenset_el0",
    "the filter, selected": "mov x9, #31; msr pmselr_el0, x9; needed: isb; mrs x9, pmxevtyper_el0",
}
# Each exception's handler reads counter 0, and skips an undefined instruction. other_cpu
# makes the second CPU read its own counter 0 and run an ISB, and waits for that.
PROGRAM = """
    .macro psci, function; ldr x0, =\\function; hvc #0; .endm
    .global _start
_start: adr x9, vectors; msr vbar_el1, x9; mov x9, #0x3c5; msr spsr_el1, x9
    mov x1, #1; adr x2, second; psci 0xc4000003
    bl prepare
{sequence}
    psci 0x84000008
prepare: mov x0, #1; mov x1, #2; msr pmselr_el0, xzr; msr pmcr_el0, x0; msr pmcntenset_el0, x0
    isb
settle: isb; ret
other_cpu: adr x9, turn; str x0, [x9]
1:  yield; ldr x10, [x9]; cbnz x10, 1b; ret
second: bl prepare; adr x11, turn
1:  yield; ldr x10, [x11]; cbz x10, 1b
    mrs x9, pmevcntr0_el0; bl settle; str xzr, [x11]
1:  wfi; b 1b
    .ltorg
    .balign 0x800
vectors: .skip 0x200
    mrs x9, pmevcntr0_el0; mrs x9, esr_el1; lsr x9, x9, #26; cbnz x9, 1f
    mrs x9, elr_el1; add x9, x9, #4; msr elr_el1, x9
1:  eret
    .balign 0x1000
turn: .quad 0
"""
NOP = bytes.fromhex("1f2003d5")
BARE = Machine(cpu="cortex-a53", smp=2, memory=32)


def run_bare(
    t: Tester, sequence: str, machine: Machine = BARE
) -> tuple[order.Report, dict[str, str]]:
    """Return the checker's report on a sequence, and the source line of each of its labels."""
    source, program, log = (t.folder / f"bare{suffix}" for suffix in (".s", "", ".log"))
    text = PROGRAM.format(sequence=sequence.replace("; ", "\n"))
    source.write_text(text)
    flags = ["-g", "-nostdlib", "-static", "-Wl,-n,-Ttext=0x40200000,--build-id=none"]
    host.call(f"{CROSS_COMPILE}gcc", *flags, "-o", program, source)
    host.call("timeout", "300", *machine.board(), "-kernel", program, *order.qemu_options(log))
    labels = {
        label: f"{str(source.resolve()).removeprefix(f'{TOP}/')}:{number}"
        for number, line in enumerate(text.splitlines(), 1)
        for label in re.findall(r"\b(a|b|needed): ", line)
    }
    return order.Report(log, [program]), labels


def checker(t: Tester) -> None:
    for name, (rule, sequence) in WRONG.items():
        report, labels = run_bare(t, sequence)
        found = [(rule in b.rule, str(b.first), str(b.second)) for b in report.breaches()]
        t.check(
            f"wrong: {name}", found == [(True, labels["a"], labels["b"])], str(report.breaches())
        )
    for name, sequence in RIGHT.items():
        report, labels = run_bare(t, sequence)
        found_isbs = set(map(str, report.isbs_missed()))
        right = not report.breaches() and found_isbs == set(labels.values())
        t.check(f"right: {name}", right, f"{report.breaches()}, needed {found_isbs}")

    # With -icount the CPUs share a thread, and QEMU confuses them in code that both run.
    report, _ = run_bare(t, WRONG["an ISB on another CPU"][1], replace(BARE, icount=True))
    t.check("CPUs that take turns", len(report.breaches()) == 1, str(report.breaches()))

    for name, cpu, count in (("PMMIR_EL1 on Armv8.4", "max", 0), ("no PMU", "max,pmu=off", 1)):
        report, labels = run_bare(t, "a: mrs x9, s3_0_c9_c14_6", replace(BARE, cpu=cpu))
        breaches = [breach for breach in report.breaches() if str(breach.first) == labels["a"]]
        t.check(name, len(breaches) == count, str(report.breaches()))


ONE = Machine(cpu="cortex-a53", icount=True, check_order=True)
SELFTESTS = "/selftests/run.sh --module /el0pmu.ko --applicable"
# Between them, these run as much of the module as QEMU can.
TOUR = [
    (ONE, SELFTESTS),
    (replace(ONE, smp=2, pmu_node="none"), f"{SELFTESTS} count hotplug own_pmu stress"),
    (replace(ONE, cpu="max", smp=2), f"{SELFTESTS} hotplug stress"),
    (replace(ONE, kvm=True), f"{SELFTESTS} kvm"),
    (replace(ONE, idle=True), f"{SELFTESTS} power"),
    (replace(ONE, pmu_node="dead-irq"), f"{SELFTESTS} count"),
    (replace(ONE, kernel="5.10"), f"{SELFTESTS} sample share stress"),
    (replace(ONE, kernel="debug", append="irqchip.gicv3_pseudo_nmi=1"), f"{SELFTESTS} sample"),
]


def has_reason(line: str) -> bool:
    """Whether a comment stands before the ISB, or before the function of which it is the start."""
    file, _, number = line.rpartition(":")
    above = (TOP / file).read_text().splitlines()[: int(number) - 1]
    return any(text.endswith("*/") for text in above[-3:])


def isbs(t: Tester) -> None:
    """Take away each ISB in turn. If no rule misses it, it must have its reason in a comment."""
    ran: set[order.Place] = set()
    missed: dict[order.Place, order.Breach] = {}
    for machine, command in TOUR:
        if report := t.guest(machine, command, programs.selftests()).accesses:
            ran |= report.isbs_that_ran()
            missed |= report.isbs_missed()

    copies: dict[str, set[order.Place]] = defaultdict(set)
    for kernel in {machine.kernel for machine, _ in TOUR}:
        [module], _ = modules.build(kernel)
        for place in order.Binary(module).isbs():
            if place.lines[0].startswith("drivers/"):
                copies[place.lines[0]].add(place)
    for line, places in sorted(copies.items()):
        for place in sorted(places):
            verdict = "missed" if place in missed else "not missed" if place in ran else "never ran"
            t.write(f"{place}: {verdict}" + (f", as {missed[place]}" if place in missed else ""))
        if any(place in missed for place in places):
            t.check(f"{line} is needed", True)
        else:
            t.check(f"{line} has its reason in a comment", has_reason(line))


def removal(t: Tester) -> None:
    """What the checker predicts for a missing ISB is what it finds when one is really gone."""
    command = f"{SELFTESTS} count"
    report = t.guest(ONE, command, programs.selftests()).accesses
    [module], _ = modules.build(ONE.kernel)
    whole, missed = order.Binary(module), report.isbs_missed() if report else {}
    offsets = [offset for offset in whole.find(order.ISB) if whole.place(offset) in missed]
    predicted = missed[whole.place(offsets[0])]

    broken = t.folder / "el0pmu.ko"
    broken.write_bytes(whole.content[: offsets[0]] + NOP + whole.content[offsets[0] + len(NOP) :])
    payload = Payload({**programs.selftests().files, "/el0pmu.ko": broken}, driver=False)
    trouble = vm.boot(ONE, payload, command, t.folder / "broken").trouble or ""
    t.check("the guest fails, and names both lines", str(predicted) in trouble, trouble)


def jobs() -> Iterator[Job]:
    yield Job("checker", checker)
    yield Job("removal", removal, quick=False)
    yield Job("isbs", isbs, quick=False)
