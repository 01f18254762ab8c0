# SPDX-License-Identifier: MIT
"""The view by data cache line, on planted sharing."""

import collections
import itertools
import random
import re

import elf
import planted
import program
import spe
from case import Case
from planted import BASE, Use

LINE = 0xFFFF00001000


class CacheCase(Case):
    def view(self, recording, *options):
        return self.trace(recording, "spe", "--by=cache-line", *options)

    def lines(self, recording, *options):
        return self.view(recording, "--json", *options).json["rows"]

    def verdicts(self, *uses, options=(), recording=None):
        recording = planted.play(recording or planted.start(), uses)
        return [line["sharing"] for line in self.lines(recording, *options)]


class Planted(CacheCase):
    def setUp(self):
        super().setUp()
        self.program = program.build(self.folder / "counters")
        self.path = self.save(planted.three_kinds(self.program))

    def test_three_kinds(self):
        report = self.view(self.path, "--json").json
        self.assertEqual((report["sound"], report["groups"], report["contended"]), (True, 5, 2))
        names = ("variables", "sharing", "loads", "stores", "from_peer", "from_l1d", "cpu_count")
        self.assertEqual(
            [tuple(line[name] for name in names) for line in report["rows"]],
            [
                ("stats", "false", 150, 150, 150, 0, 2),
                ("tickets", "true", 80, 80, 80, 0, 2),
                ("limits", "none", 600, 0, 0, 600, 2),
                ("padded", "none", 201, 201, 0, 201, 1),
                ("padded", "none", 200, 200, 0, 200, 1),
            ],
        )

    def test_who_touches_a_line_and_from_where(self):
        def line_of(text):
            return 1 + program.SOURCE[: program.SOURCE.index(text)].count("\n")

        found = [
            (row["variable"], row["comm"], row["cpus"], row["access_stores"], row["line"])
            + tuple((call["function"], call["line"]) for call in row["inlined_into"])
            for row in self.lines(self.path)[0]["accesses"]
            if row["access_stores"]
        ]
        bump = line_of("++*counter")
        expected = [
            ("stats+0x0", "worker-0", "0", 90, bump, ("on_hit", line_of("on_hit"))),
            ("stats+0x8", "worker-1", "1", 60, bump, ("on_miss", line_of("on_miss"))),
        ]
        self.assertEqual(found, expected)

    def test_table_csv_and_json_agree(self):
        lines = self.lines(self.path)
        flat = [line | access for line in lines for access in line["accesses"]]
        rows = self.view(self.path, "--csv").rows
        self.assertEqual(len(rows), len(flat))
        for row, expected in zip(rows, flat, strict=True):
            for name in row.keys() - {"inlined_into"}:
                self.assertEqual(type(expected[name])(row[name]), expected[name], name)

        table = self.view(self.path).out
        shown = re.findall(r"(?m)^ +\d+ +(\d+) .* (\w+) +(0x\w+) in 100 \((\w+)\)$", table)
        names = ("samples", "sharing", "address", "variables")
        self.assertEqual(shown, [tuple(str(line[name]) for name in names) for line in lines])
        self.assertRegex(table, r"stats\+0x8: bump \(counters.c:\d+\) in on_miss \(counters.c:")

    def test_perf_c2c_finds_the_same(self):
        out = self.perf(self.path, "c2c", "report", "--stdio", "--display=peer").decode()
        pattern = r"(?m)^ +\d+ +(0x\w+) +\S+ +\d+ +[\d.]+% +(\d+) +\d+ +\d+ +(\d+) +(\d+) +(\d+) "
        names = ("address", "from_peer", "samples", "loads", "stores")
        contended = [line for line in self.lines(self.path) if line["sharing"] != "none"]
        ours = [tuple(str(line[name]) for name in names) for line in contended]
        self.assertEqual(len(ours), 2)
        self.assertEqual(re.findall(pattern, out), ours)

    def test_a_chosen_measure_comes_before_contention(self):
        lines = self.lines(self.path, "--sort=samples", "--top=2")
        self.assertEqual([line["samples"] for line in lines], [600, 402])

    def test_neighbours_in_a_program_at_a_fixed_address(self):
        fixed, recording = program.build(self.folder / "fixed", "-no-pie"), planted.start()
        fixed.map(recording, planted.PID, 0)
        left, right = fixed.symbols["left"], fixed.symbols["right"]
        planted.play(recording, [Use(100, left), Use(101, right), Use(100, left + (1 << 20))])
        lines = self.lines(recording, "--line-size=256")
        self.assertEqual(set(lines[0]["variables"].split(", ")), {"left", "right"})
        self.assertIsNone(lines[1]["variables"])


class Verdicts(CacheCase):
    def test_kinds(self):
        def load(tid, offset, **more):
            return Use(tid, LINE + offset, spe.LOAD, **more)

        def store(tid, offset, **more):
            return Use(tid, LINE + offset, **more)

        busy = [store(100, 0, count=200), store(101, 8, count=200)]
        for name, expected, uses in (
            ("readers", "none", [load(100, 0), load(101, 0)]),
            ("reader and writer", "true", [load(100, 0), store(101, 0)]),
            ("beside a writer", "false", [load(100, 0), load(101, 0), store(101, 8)]),
            ("atomics", "true", [Use(tid, LINE, spe.ATOMIC_LOAD) for tid in (100, 101)]),
            ("lock and data", "both", [store(100, 0), store(101, 0), store(100, 8), load(101, 16)]),
            ("rare monitor", "false", [*busy, load(102, 0, count=2), load(102, 8, count=2)]),
            ("one thread that moves", "none", [store(100, 0), store(100, 8, cpu=1)]),
            ("one CPU", "none", [store(100, 0), store(101, 8, cpu=0)]),
            ("handed over", "none", [store(100, 0), load(101, 0, milliseconds=range(30, 40))]),
            ("tagged pointers", "true", [store(100, 0), store(101, 7 << 56)]),
        ):
            self.assertEqual(self.verdicts(*uses), [expected], name)

    def test_line_size(self):
        uses = Use(100, LINE), Use(101, LINE + 64)
        self.assertEqual(self.verdicts(*uses), ["none", "none"])
        self.assertEqual(self.verdicts(*uses, options=["--line-size=128"]), ["false"])

    def test_a_stray_sample_does_not_outrank_real_contention(self):
        uses = [Use(100, LINE, count=500), Use(101, LINE + 8, count=1)]
        uses += [Use(100, LINE + 64, count=9), Use(101, LINE + 72, count=9)]
        lines = self.lines(planted.play(planted.start(), uses))
        self.assertEqual([line["false_sharing_samples"] for line in lines], [18, 2])

    def test_processes_share_only_shared_memory(self):
        for shared, other, expected in (
            (False, LINE, ["none", "none"]),
            (True, LINE + 0x5000, ["false"]),
        ):
            recording = spe.recording()
            for pid, start in ((100, LINE), (101, other)):
                recording.mmap_data(pid, range(start, start + 4096), 0, 77, shared)
            uses = Use(100, LINE), Use(101, other + 8)
            self.assertEqual(self.verdicts(*uses, recording=recording), expected)

    def test_physical_addresses(self):
        uses = [Use(100, LINE, physical=0x8000), Use(101, LINE + 0x5000, physical=0x8000)]
        path = self.save(planted.play(planted.start(), [*uses, Use(100, LINE, count=3)]))
        report = self.view(path, "--json", "--physical").json
        (line,) = report["rows"]
        self.assertEqual((line["physical_address"], line["sharing"]), ("0x8000", "true"))
        self.assertFalse(report["sound"])
        self.assertIn("3 sample(s) are left out", report["notes"][0])

    def test_the_kernels_data_is_the_same_in_every_process(self):
        text, recording = 0xFFFF800080000000, spe.recording()
        recording.mmap(-1, range(text, text + 0x1000), text, "[kernel.kallsyms]_text")
        symbols = f"{text:x} T _text\n{text + 0x8000:x} D jiffies\n{text + 0x8008:x} D next\n"
        planted.play(recording, [Use(tid, text + 0x8000, pc=text) for tid in (100, 101)])
        (line,) = self.lines(recording, "--kallsyms", self.save(symbols.encode(), "kallsyms"))
        self.assertEqual((line["variables"], line["sharing"]), ("jiffies", "true"))

    def test_events_stand_in_for_the_sources_of_an_unknown_cpu(self):
        recording = spe.recording(cpuid="0x1")
        recording.mmap(1, range(BASE, BASE + 0x1000), elf.TEXT_OFFSET, "/program")
        data = spe.address(spe.DATA_VA, LINE), spe.source(spe.FROM_PEER)
        for bits in (spe.L1D_ACCESS, spe.LLC_ACCESS, spe.LLC_MISS, spe.L1D_REFILL):
            recording.trace(0, spe.sample(BASE, *data, bits=bits))
        recording.trace(0, spe.sample(BASE))
        report = self.view(recording, "--json").json
        served = {name for name, count in report["rows"][0].items() if "from_" in name and count}
        self.assertEqual(served, {"from_l1d", "from_llc", "from_dram", "from_unknown"})
        self.assertRegex("".join(report["notes"]), r"4 load\(s\) have no names.*1 load\(s\) and st")

    def test_any_uses_against_a_plain_search(self):
        rng, uses, expected = random.Random(5), [], collections.Counter()
        for line in range(LINE, LINE + 300 * 64, 64):
            # Times lie on a grid that is coarser than the slack around them.
            here = [
                Use(
                    100 + rng.randrange(4),
                    line + 8 * rng.randrange(2),
                    rng.choice((spe.LOAD, spe.STORE)),
                    count=1,
                    milliseconds=range(time, time + 1),
                )
                for time in rng.sample(range(10, 100, 5), rng.randint(1, 5))
            ]
            uses += here

            def times(use, here=here):
                return [other.milliseconds[0] for other in here if other.tid == use.tid]

            conflicts = {
                a.address == b.address
                for a, b in itertools.permutations(here, 2)
                if a.tid != b.tid
                and a.subclass == spe.STORE
                and min(times(a)) < max(times(b))
                and min(times(b)) < max(times(a))
            }
            expected[hex(line)] = (len(here), bool(conflicts), True in conflicts)

        path = self.save(planted.play(planted.start(), uses))
        lines = self.lines(path)
        found = {
            line["address"]: (
                line["samples"],
                line["sharing"] != "none",
                line["true_sharing_samples"] > 0,
            )
            for line in lines
        }
        self.assertEqual(found, expected)
        for top in (1, 7, 200):
            self.assertEqual(self.lines(path, f"--top={top}"), lines[:top])
