# SPDX-License-Identifier: GPL-2.0-only
"""Tests of the benchmark itself."""

import re
import unittest

from benchmark import guest, programs, targets
from benchmark.costs import HYPERVISOR, Cost, Key, Results, total
from benchmark.guest import Setup

from vmtest import OUT, Payload, vm
from vmtest.programs import build

FOLDER = OUT / "bench/selftest"
MAIN = Setup("6.12", "32")


class Meter(unittest.TestCase):
    """Code of known cost."""

    @classmethod
    def setUpClass(cls):
        program = build("bench/known-costs")
        cls.results = guest.measure(MAIN, [program], ["kernel"], [], FOLDER / "meter")

    def profile(self, path):
        return self.results.profiles[Key(path, False, "kernel")]

    def test_known_costs(self):
        known = {
            "nothing": (0, 0, 0),
            "loop": (2001, 0, 0),
            "barriers": (5, 0, 3),
            "registers": (6, 3, 0),
            "ticked": (600001, 0, 0),
            "added": (3, 0, 1),
        }
        for path, expected in known.items():
            with self.subTest(path):
                self.assertEqual(self.results.cost(path, "kernel")[:3], expected)

    def test_a_block_cut_short_counts_once(self):
        self.assertEqual(self.profile("trap")["trap [user]"].instructions, 5)

    def test_kernel_functions_are_named(self):
        self.assertEqual(self.profile("system-call")["__arm64_sys_getppid"].calls, 1)

    def test_a_system_call_returns_once(self):
        self.assertEqual(total(self.profile("system-call").values()).exception_returns, 1)

    def test_a_skip_has_its_reason(self):
        self.assertEqual(self.results.skipped, {Key("skipped", False, "kernel"): "as asked"})


def missed(setup, path, **costs):
    runs = {setup: Results({Key(path, False, d): {"f": cost} for d, cost in costs.items()})}
    return [t.name for t in targets.TARGETS if any(f.excess > 0 for f in targets.findings(t, runs))]


class Verdicts(unittest.TestCase):
    """Made-up costs on either side of a target."""

    peer = Cost(1200, 48, 40)

    def test_at_the_limits(self):
        self.assertEqual(missed(MAIN, "switch/4", kernel=self.peer, el0pmu=Cost(1000, 12, 12)), [])

    def test_past_the_limits(self):
        self.assertEqual(
            missed(MAIN, "switch/4", kernel=self.peer, el0pmu=Cost(1001, 13, 13)),
            ["switch/4: PMU accesses", "switch/4: ISBs", "switch/4: times fewer instructions"],
        )

    def test_6_1_has_a_target_of_its_own(self):
        self.assertEqual(
            missed(Setup("6.1", "32"), "switch/4", kernel=self.peer, el0pmu=Cost(1100, 21, 30)),
            ["switch/4 on 6.1: times fewer accesses"],
        )

    def test_an_idle_module_costs_too_much(self):
        self.assertEqual(
            missed(MAIN, "idle-switch", kernel=Cost(1000), loaded=Cost(1020, 1)),
            ["no counters: added PMU accesses", "no counters: % more instructions"],
        )

    def test_a_path_is_slower(self):
        self.assertEqual(
            missed(MAIN, "sample", kernel=self.peer, el0pmu=Cost(1250), loaded=Cost(1250)),
            ["kernel's events: % more instructions", "any path: % more instructions"],
        )


class Board(unittest.TestCase):
    def test_the_clock_agrees_with_the_meter(self):
        """With -icount an instruction takes a cycle and a nanosecond."""
        paths = ["switch/4", "syscall/4", "sample", "read/4"]
        [program] = programs.build(paths)
        counted = guest.measure(MAIN, [program], ["el0pmu", "loaded"], paths, FOLDER / "counted")
        command = f"{guest.PREPARE}\ninsmod /el0pmu.ko\n/{program.name} {' '.join(paths)}"
        payload = Payload({program.name: program})
        timed = vm.boot(guest.machine_of(MAIN), payload, command, FOLDER / "timed")
        self.assertEqual(timed.exit_status(), 0)

        for path in paths:
            for name, driver in (("kernel", "loaded"), ("el0pmu", "el0pmu")):
                with self.subTest(f"{path} on {name}"):
                    cost = counted.cost(path, driver).instructions
                    row = re.search(
                        rf"^{path} +{name} +no +([\d.]+) +([\d.]+)$", timed.output, re.M
                    )
                    # The clock's loop has a few instructions of its own.
                    for figure in row.groups():
                        self.assertAlmostEqual(float(figure), cost, delta=4 + cost / 50)


class Exits(unittest.TestCase):
    def test_a_kvm_guest_exits_once_for_each_access(self):
        paths = ["switch/4"]
        setup = Setup("6.12", "guest")
        results = guest.measure(setup, programs.build(paths), ["kernel"], paths, FOLDER / "exits")
        profile = results.profiles[Key("switch/4", False, "kernel")]
        accesses = sum(cost.accesses for name, cost in profile.items() if name != HYPERVISOR)
        self.assertGreater(accesses, 0)
        self.assertEqual(results.exits("switch/4", "kernel"), accesses)
