#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only

"""Check the benchmark itself. The argument names one of the groups of checks. Prints TAP."""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vm"))

from benchmark import guest, programs, targets
from benchmark.costs import HYPERVISOR, Cost, Key, Results, total
from benchmark.guest import Setup

from vmtest import OUT, Payload, cli, vm
from vmtest.programs import build

FOLDER = OUT / "bench/selftest"
MAIN = Setup("6.12", "32")

# Yields a name, what was found, and what was expected.
Checks = Iterator[tuple[str, object, object]]


def meter() -> Checks:
    """Code of known cost."""
    results = guest.measure(MAIN, [build("bench/known-costs")], ["kernel"], [], FOLDER / "meter")
    known = {
        "nothing": (0, 0, 0),
        "loop": (2001, 0, 0),
        "barriers": (5, 0, 3),
        "registers": (6, 3, 0),
        "ticked": (600001, 0, 0),
        "added": (3, 0, 1),
    }
    for path, expected in known.items():
        cost = results.cost(path, "kernel")
        yield path, cost and cost[:3], expected

    def cost_of(path: str, function: str) -> Cost:
        return results.profiles[Key(path, False, "kernel")].get(function, Cost())

    yield "a block cut short counts once", cost_of("trap", "trap [user]").instructions, 5
    yield "kernel functions are named", cost_of("system-call", "__arm64_sys_getppid").calls, 1
    whole = total(results.profiles[Key("system-call", False, "kernel")].values())
    yield "a system call returns once", whole.exception_returns, 1
    yield "a skip has its reason", results.skipped, {Key("skipped", False, "kernel"): "as asked"}


def verdicts() -> Checks:
    """Made-up costs on either side of a target."""

    def missed(setup: Setup, path: str, **costs: Cost) -> list[str]:
        runs = {setup: Results({Key(path, False, d): {"f": cost} for d, cost in costs.items()})}
        return [
            t.name for t in targets.TARGETS if any(f.excess > 0 for f in targets.findings(t, runs))
        ]

    peer = Cost(1200, 48, 40)
    yield "at the limits", missed(MAIN, "switch/4", kernel=peer, el0pmu=Cost(1000, 12, 12)), []
    yield (
        "past the limits",
        missed(MAIN, "switch/4", kernel=peer, el0pmu=Cost(1001, 13, 13)),
        ["switch/4: PMU accesses", "switch/4: ISBs", "switch/4: times fewer instructions"],
    )
    yield (
        "6.1 has a target of its own",
        missed(Setup("6.1", "32"), "switch/4", kernel=peer, el0pmu=Cost(1100, 21, 30)),
        ["switch/4 on 6.1: times fewer accesses"],
    )
    yield (
        "an idle module costs too much",
        missed(MAIN, "idle-switch", kernel=Cost(1000), loaded=Cost(1020, 1)),
        ["no counters: added PMU accesses", "no counters: % more instructions"],
    )
    yield (
        "a path is slower",
        missed(MAIN, "sample", kernel=peer, el0pmu=Cost(1250), loaded=Cost(1250)),
        ["kernel's events: % more instructions", "any path: % more instructions"],
    )


def board() -> Checks:
    """With -icount an instruction takes a cycle and a nanosecond, so the clock must agree."""
    paths = ["switch/4", "syscall/4", "sample", "read/4"]
    [program] = programs.build(paths)
    counted = guest.measure(MAIN, [program], ["el0pmu", "loaded"], paths, FOLDER / "counted")
    command = f"{guest.PREPARE}\ninsmod /el0pmu.ko\n/{program.name} {' '.join(paths)}"
    payload = Payload({program.name: program})
    timed = vm.boot(guest.machine_of(MAIN), payload, command, FOLDER / "timed")
    yield "the program succeeds", timed.exit_status(), 0

    for path in paths:
        for name, driver in (("kernel", "loaded"), ("el0pmu", "el0pmu")):
            cost = counted.cost(path, driver) or Cost()
            row = re.search(rf"^{path} +{name} +no +([\d.]+) +([\d.]+)$", timed.output, re.M)
            # The clock's loop has a few instructions of its own.
            slack = 4 + cost.instructions / 50
            errors = [float(n) - cost.instructions for n in row.groups()] if row else None
            yield f"{path} on {name}", errors and [e for e in errors if abs(e) > slack], []


def exits() -> Checks:
    """A KVM guest exits once for each access."""
    paths = ["switch/4"]
    setup = Setup("6.12", "guest")
    results = guest.measure(setup, programs.build(paths), ["kernel"], paths, FOLDER / "exits")
    profile = results.profiles[Key("switch/4", False, "kernel")]
    accesses = sum(cost.accesses for name, cost in profile.items() if name != HYPERVISOR)
    yield "the guest has accesses", accesses > 0, True
    yield "each one exits", results.exits("switch/4", "kernel"), accesses


def main() -> int:
    groups: list[Callable[[], Checks]] = [meter, verdicts, board, exits]
    chosen = [group for group in groups if [group.__name__] == sys.argv[1:]]
    if not chosen:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(group.__name__ for group in groups)}")

    checks = list(chosen[0]())
    print(f"TAP version 13\n1..{len(checks)}")
    for number, (name, found, expected) in enumerate(checks, 1):
        if found != expected:
            print(f"# found {found}, expected {expected}")
        print(f"{'ok' if found == expected else 'not ok'} {number} {name}")
    return any(found != expected for _, found, expected in checks)


cli.main(main)
