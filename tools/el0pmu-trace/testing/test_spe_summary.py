# SPDX-License-Identifier: MIT
"""Whose a sample is, and what the summary makes of many."""

import collections
import math
import random
import re

import elf
import perfdata
import spe
from case import Case

BUILD_ID = bytes(range(1, 21))
BASE = 0xAAAA00000000
COLUMNS = ("samples", "share", "p50", "p90", "p99", "max", "l1d", "llc", "tlb", "branch")


def table(run):
    """The summary's lines, the total last."""
    lines = re.findall(r"^ *\d+ +[\d.]+%.*", run.out, re.MULTILINE)
    split = [re.sub("#+", "", line, count=1).split(maxsplit=len(COLUMNS)) for line in lines]
    return [dict(zip((*COLUMNS, "rest"), cells, strict=True)) for cells in split]


def places(run):
    return [(int(line["samples"]), *line["rest"].split(maxsplit=2)[2:]) for line in table(run)[:-1]]


class Threads(Case):
    def rows(self, recording, *names, **how):
        rows = self.trace(recording, "spe", "--csv", **how).rows
        return [tuple(row.get(name) for name in names) for row in rows]

    def test_context_packets(self):
        recording = spe.recording()
        recording.comm(5, 6, b"six")
        contexts = ({1: 6}, {2: 6}, {1: 99, 2: 6}, {1: 6, 2: 0})
        packets = [[spe.context(*item) for item in each.items()] for each in contexts]
        recording.trace(0, *(spe.sample(4, *each) for each in packets))
        self.assertEqual(self.rows(recording, "pid", "tid", "comm"), [("5", "6", "six")] * 4)

    def test_switch_events_even_a_round_late(self):
        recording = spe.recording(pipe=True)
        recording.time = 100
        recording.switch_in(0, 7)
        recording.trace(0, *(spe.sample(4, time=time) for time in (50, 150, 250, 350)))
        recording.end_round()
        for recording.time, cpu, tid in ((200, 0, 8), (210, 1, 1), (300, 0, 9), (400, 0, 7)):
            recording.switch_cpu_wide(cpu, 0, tid)
        recording.trace(0, spe.sample(4, time=390), spe.sample(4, time=410))
        recording.end_round()
        expected = [(tid,) for tid in (None, "7", "8", "9", "9", "7")]
        self.assertEqual(self.rows(recording, "tid", piped=True), expected)

    def test_without_timestamps_only_a_lone_thread_is_certain(self):
        recording = spe.recording()
        for cpu, tid in ((0, 7), (1, 7), (1, 8)):
            recording.switch_in(cpu, tid)
        recording.trace(0, spe.sample(4))
        recording.trace(1, spe.sample(4))
        self.assertEqual(self.rows(recording, "tid"), [("7",), (None,)])

    def test_per_thread_buffer(self):
        recording = spe.recording()
        recording.trace(3, spe.sample(4), owner=42)
        recording.trace(5, spe.sample(4), owner=42)
        self.assertEqual(self.rows(recording, "tid", "cpu"), [("42", "3"), ("42", "5")])

    def in_container(self, outer_ids, switches=True):
        """Threads 1 to 3 take turns, and their context packets hold the IDs outside."""
        recording = spe.recording()
        for tid, outer in enumerate(outer_ids, 1):
            recording.time = 100 * tid
            recording.comm(1, tid, b"inner")
            if switches:
                recording.switch_in(0, tid)
            recording.trace(0, spe.sample(4, spe.context(2, outer), time=recording.time + 1))
        return self.trace(recording, "spe", "--csv")

    def test_container_takes_threads_from_switch_events(self):
        # In the second, two outer IDs are also the inner IDs of other threads.
        for outer_ids in ((9001, 9002, 9003), (2, 3, 4)):
            run = self.in_container(outer_ids)
            self.assertEqual(run.column("tid"), ["1", "2", "3"])
            self.assertIn("outside perf's PID namespace", run.err)

    def test_container_that_cannot_be_mended_is_explained(self):
        run = self.in_container((9001, 9002, 3), switches=False)
        self.assertRegex(run.err, r"2 sample\(s\) have no thread: .* container")
        self.assertIn("perf's own records name other threads", self.in_container((2, 3, 1)).err)

    def test_a_context_that_lags_a_switch_is_no_container(self):
        run = self.in_container((1, 2, 2))
        self.assertEqual((run.column("tid"), run.err), (["1", "2", "2"], ""))

    def test_container_with_per_thread_buffers(self):
        recording = spe.recording()
        recording.comm(1, 1, b"inner")
        recording.trace(0, spe.sample(4, spe.context(2, 9001)), owner=1)
        self.assertEqual(self.rows(recording, "tid", "comm"), [("1", "inner")])

    def test_name_at_the_time_of_the_sample(self):
        recording = spe.recording()
        recording.time = 30
        recording.comm(2, 2, b"child")
        recording.time = 15
        recording.comm(1, 1, b"renamed parent")
        recording.time = 10
        recording.fork(2, 2, 1)
        recording.time = 0
        recording.comm(1, 1, b"parent")
        recording.trace(0, *(spe.sample(4, spe.context(1, 2), time=time) for time in (20, 40)))
        self.assertEqual(self.rows(recording, "comm"), [("parent",), ("child",)])

    def test_events_with_different_sample_ids(self):
        bare = perfdata.Event(id=1, sample_type=perfdata.SAMPLE_IDENTIFIER)
        for pipe in (False, True):
            recording = spe.recording(pipe=pipe, events=(bare, perfdata.Event(id=2)))
            recording.switch_in(4, 7)
            recording.trace(4, spe.sample(4, time=1))
            self.assertEqual(self.rows(recording, "tid", piped=True), [("7",)])

    def test_timestamps_become_perfs_time(self):
        rng = random.Random(1)
        stamps = [rng.getrandbits(50) for _ in range(100)]
        recording = spe.recording()
        recording.clock(shift=21, multiplier=83886081, zero=12345)
        recording.trace(0, b"".join(spe.sample(4, time=stamp) for stamp in stamps))
        expected = [(str(12345 + (stamp * 83886081 >> 21)),) for stamp in stamps]
        self.assertEqual(self.rows(recording, "time_ns"), expected)

    def test_data_sources_are_named_for_each_cpus_model(self):
        recording = perfdata.Recording(cpuid="0x00000000410fd4f0")
        blocks = [0x1010101010101010, 0, 2, 0xC00FAC40, 8, 0x1010101010101010, 1, 1, 0x480FD010]
        recording.describe(perfdata.TRACE_SPE, 2, 4, 8, 2, *blocks)
        for cpu in range(3):
            recording.trace(cpu, spe.sample(4, spe.source(8)))
        self.assertEqual(self.rows(recording, "source_name"), [("l1d",), (None,), ("l2",)])


class Statistics(Case):
    def test_percentiles_and_rates(self):
        rng = random.Random(2)
        samples = {
            4 * count: [
                (rng.getrandbits(rng.randint(1, 16)), rng.getrandbits(10)) for _ in range(count)
            ]
            for count in (1500, 257, 128, 16, 15, 2, 1)
        }
        records = [
            spe.sample(pc, kind=spe.BRANCH, latency=latency, bits=bits)
            for pc, seen in samples.items()
            for latency, bits in seen
        ]
        rng.shuffle(records)
        lines = table(self.trace(b"".join(records), "spe", "--raw"))

        everything = [each for seen in samples.values() for each in seen]
        for line, seen in zip(lines, [*samples.values(), everything], strict=True):
            self.assertEqual(line["samples"], str(len(seen)))
            self.assertEqual(line["share"], f"{100 * len(seen) / len(everything):.1f}%")
            latencies = sorted(latency for latency, _ in seen)
            self.assertEqual(int(line["max"]), latencies[-1])
            for percent in (50, 90, 99):
                exact = latencies[math.ceil(len(seen) * percent / 100) - 1]
                self.assertIn(exact - int(line[f"p{percent}"]), range(max(1, exact // 32)))
            for name, access, miss in (
                ("l1d", spe.L1D_ACCESS, spe.L1D_REFILL),
                ("llc", spe.LLC_ACCESS, spe.LLC_MISS),
                ("tlb", spe.TLB_ACCESS, spe.TLB_WALK),
                ("branch", 0, spe.MISPREDICTED),
            ):
                tries = [bits for _, bits in seen if not access or bits & (access | miss)]
                misses = sum(bool(bits & miss) for bits in tries)
                self.assertEqual(line[name], f"{100 * misses / len(tries):.1f}" if tries else "-")

    def test_what_was_not_measured_is_not_zero(self):
        record = spe.code_address(spe.PC, 4) + spe.operation(spe.BRANCH) + spe.END
        line = table(self.trace(record, "spe", "--raw"))[0]
        self.assertEqual({line[name] for name in COLUMNS[2:]}, {"-"})

    def test_heading_counts_records_and_instructions(self):
        for count, heading in ((1, "1 record, 1 instruction"), (2, "2 records, 1 instruction")):
            run = self.trace(spe.sample(4) * count, "spe", "--raw")
            self.assertEqual(run.out.splitlines()[0], heading)

    def test_top_and_sort(self):
        counts = random.Random(3).sample(range(1, 51), 50)
        payload = b"".join(spe.sample(4 * n, latency=60000 // n**2) * n for n in counts)

        def ranked(*options):
            return [count for count, *_ in places(self.trace(payload, "spe", "--raw", *options))]

        self.assertEqual(ranked(), list(range(50, 30, -1)))
        self.assertEqual(ranked("--top=0"), list(range(50, 0, -1)))
        self.assertEqual(ranked("--top=3", "--sort=latency"), [1, 2, 3])

    def test_bars_follow_the_share(self):
        run = self.trace(spe.sample(4) * 10 + spe.sample(8) * 3, "spe", "--raw")
        self.assertEqual([len(bar) for bar in re.findall("#+", run.out)], [10, 3])


class Symbols(Case):
    SYMBOLS = (
        elf.Symbol("first", 0, 0x20),
        elf.Symbol("__first", 0, 0x20),
        elf.Symbol("label", 0x8),
        elf.Symbol("_ZN2ns6secondEi", 0x40, 0x20),
        elf.Symbol("assembly", 0x80),
        elf.Symbol("$x", 0x90),
    )

    def setUp(self):
        super().setUp()
        self.recording = spe.recording()

    def install(self, name, symbols=SYMBOLS, build_id=BUILD_ID, **details):
        self.save(elf.image(symbols, build_id, **details), name)

    def map(self, pid, path="/bin/program", base=BASE, build_id=b""):
        self.recording.mmap(pid, range(base, base + 0x1000), elf.TEXT_OFFSET, path, build_id)

    def hit(self, tid, pc, time=None):
        self.recording.trace(0, spe.sample(pc, spe.context(2, tid), time=time))

    def summary(self, *options, **how):
        return self.trace(self.recording, "spe", "--symfs", self.folder, *options, **how)

    def test_kinds_of_symbol(self):
        self.install("bin/program")
        self.map(1)
        for offset in (0x10, 0x20, 0x44, 0x94):
            self.hit(1, BASE + offset)
        self.assertEqual(
            [place for _, place in places(self.summary())],
            [
                "first+0x10 (program)",
                "(program+0x1020)",
                "ns::second(int)+0x4 (program)",
                "assembly+0x14 (program)",
            ],
        )

    def test_one_instruction_in_several_processes(self):
        self.install("bin/program")
        self.map(1)
        self.map(2, base=BASE + 0x70000)
        self.recording.fork(3, 3, 1)
        self.recording.fork(1, 4, 1)
        for tid, pc in ((1, BASE), (2, BASE + 0x70000), (3, BASE), (4, BASE), (2, BASE)):
            self.hit(tid, pc)
        self.assertEqual(places(self.summary()), [(4, "first+0x0 (program)"), (1,)])

    def test_an_address_that_is_mapped_again(self):
        for self.recording.time, path in ((200, "/new"), (100, "/old")):
            self.map(1, path)
        self.recording.time = 150
        self.recording.fork(2, 2, 1)
        for tid, time in ((1, 150), (1, 250), (1, 160), (2, 300)):
            self.hit(tid, BASE, time)
        run = self.summary()
        self.assertEqual(places(run), [(3, "(old+0x1000)"), (1, "(new+0x1000)")])
        self.assertIn("/old is not here", run.out)

    def test_long_line_of_ancestors(self):
        self.install("bin/program")
        self.recording.comm(1, 1, b"eldest")
        self.map(1)
        for pid in range(2, 300):
            self.recording.time = pid
            self.recording.fork(pid, pid, pid - 1)
            if pid % 3:
                self.map(pid, "/other", BASE + 0x1000)
        self.hit(299, BASE)
        path = self.save(self.recording)
        run = self.trace(path, "spe", "--symfs", self.folder)
        self.assertEqual(places(run), [(1, "first+0x0 (program)")])
        self.assertEqual(self.trace(path, "spe", "--csv").column("comm"), ["eldest"])

    def test_process_that_is_its_own_ancestor(self):
        self.recording.fork(1, 1, 2)
        self.recording.fork(2, 2, 1)
        self.hit(1, BASE)
        self.assertEqual(places(self.summary()), [(1,)])

    def test_small_map_beside_an_unmapped_page(self):
        self.recording.mmap(1, range(BASE + 0x1040, BASE + 0x1080), 0, "[jit]")
        self.hit(1, BASE)
        self.hit(1, BASE + 0x1044)
        self.assertEqual(places(self.summary()), [(1,), (1, "([jit]+0x4)")])

    def test_any_maps_against_a_plain_search(self):
        rng, maps, expected = random.Random(4), [], collections.Counter()
        for i in range(60):
            grain = rng.choice((64, 4096))
            start = BASE + grain * rng.randrange(0x20000 // grain)
            span = range(start, start + grain * rng.randint(1, 20))
            self.recording.time = rng.randrange(20)
            self.recording.mmap(1, span, 0, f"[{i}]")
            maps.append((self.recording.time, i, span))
        pc = BASE
        for _ in range(3000):
            # Mostly near the last, where a remembered answer is tried first.
            pc, time = BASE + (pc + 4 * rng.randint(-50, 150)) % 0x20000, rng.randrange(25)
            self.hit(1, pc, time)
            if found := [m for m in maps if m[0] <= time and pc in m[2]]:
                _, i, span = max(found)
                expected[f"([{i}]+{pc - span.start:#x})"] += 1
        named = [place for place in places(self.summary("--top=0")) if len(place) == 2]
        self.assertEqual({place: count for count, place in named}, expected)

    def test_another_build_gives_no_symbols(self):
        self.install("rebuilt", build_id=b"\xee" * 20)
        self.install("replaced", build_id=b"\xee" * 20)
        self.install("x86", machine=62)
        self.map(1, "/rebuilt", build_id=BUILD_ID)
        self.map(2, "/replaced")
        self.recording.build_id("/replaced", BUILD_ID)
        self.map(3, "/x86")
        for tid in (1, 2, 3):
            self.hit(tid, BASE)
        path = self.save(self.recording)
        for piped in (False, True):
            out = self.trace(path, "spe", "--symfs", self.folder, piped=piped).out
            self.assertNotIn("first", out)
            self.assertEqual(out.count("has another build ID"), 2)
            self.assertIn("x86 is not an arm64 ELF file", out)

    def test_build_id_cache_debug_file_and_dynamic_symbols(self):
        cached, stripped = b"\xab" * 20, b"\xcd" * 20
        self.install(f".debug/.build-id/ab/{'ab' * 19}/elf", build_id=cached)
        self.install(f"usr/lib/debug/.build-id/cd/{'cd' * 19}.debug", build_id=stripped)
        self.install("stripped", (), stripped, table_type=elf.SHT_DYNSYM)
        self.install("dynamic", table_type=elf.SHT_DYNSYM)
        self.map(1, "/gone", build_id=cached)
        self.map(2, "/stripped")
        self.map(3, "/dynamic")
        for tid in (1, 2, 3):
            self.hit(tid, BASE)
        expected = [(1, f"first+0x0 ({name})") for name in ("dynamic", "gone", "stripped")]
        self.assertEqual(places(self.summary()), expected)

    def test_relocated_kernel(self):
        text = 0xFFFFB00012340000
        self.install("vmlinux", [elf.Symbol("_text", 0x100), elf.Symbol("schedule", 0x200, 0x40)])
        self.recording.mmap(-1, range(text, text + 0x1000), text, "[kernel.kallsyms]_text")
        self.hit(1, text + 0x108)
        run = self.summary("--vmlinux", self.folder / "vmlinux")
        self.assertEqual(places(run), [(1, "schedule+0x8 ([kernel.kallsyms])")])

    def test_names_cannot_drive_the_terminal(self):
        self.install("a\x1b[2J", [elf.Symbol("b\x1b]0;\x07\u202e", 0, 4)])
        self.map(1, "/a\x1b[2J")
        self.map(2, "/c\x1b[2J")
        self.hit(1, BASE)
        self.hit(2, BASE)
        out = self.summary().out
        self.assertIn(r"b\x1b]0;\x07\xe2\x80\xae+0x0 (a\x1b[2J)", out)
        self.assertNotIn("\x1b", out)
