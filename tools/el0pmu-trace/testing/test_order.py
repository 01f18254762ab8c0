# SPDX-License-Identifier: MIT
"""The result does not depend on how perf ordered or carried the records."""

import itertools
import random

import elf
import etm
import perfdata
import spe
from case import Case

CPUS, ROUNDS = 3, 6
BASE = 0xAAAA00000000
SPE_VIEWS = (
    ["--top=0"],
    ["--csv"],
    *([f"--by={view}", "--json"] for view in ("line", "thread", "cache-line")),
)


def at_the_end_compressed(records):
    return perfdata.compressed(b"".join(records), piece=500)


def at_the_end_shuffled(records):
    return b"".join(random.Random(0).sample(records, len(records)))


def ticks(recording):
    """Gives each record a time of its own."""
    for recording.time in itertools.count(1000, 10):
        yield recording.time


class Order(Case):
    def spe_workload(self, seed, **settings):
        """Processes fork, rename themselves and map code over older code as they run."""
        rng, recording = random.Random(seed), spe.recording(CPUS * (seed % 2), **settings)
        clock, pids = ticks(recording), [100]
        programs = [
            self.save(elf.image([elf.Symbol(name, 0, 0x1000)], name.encode() * 20), name)
            for name in "abc"
        ]

        def become(pid):
            next(clock)
            recording.comm(pid, pid, b"name %d" % rng.randrange(99))
            recording.mmap(pid, range(BASE, BASE + 0x1000), 0x1000, str(rng.choice(programs)))

        def sample(pid):
            # Every other workload has only the switch events to go by.
            more = [spe.context(2, pid)] * (seed % 2)
            more += [
                spe.address(spe.DATA_VA, 8 * rng.randrange(99)),
                spe.source(rng.choice((0, 9))),
            ]
            pc, latency = BASE + 4 * rng.randrange(20), rng.randrange(999)
            return spe.sample(pc, *more, latency=latency, time=next(clock))

        become(100)
        for _ in range(ROUNDS):
            for cpu in range(CPUS):
                next(clock)
                recording.fork(pids[-1] + 1, pids[-1] + 1, rng.choice(pids))
                pids.append(pids[-1] + 1)
                become(rng.choice(pids))
                fragments = []
                for pid in rng.sample(pids, 2):
                    next(clock)
                    recording.switch_in(cpu, pid)
                    fragments.append(b"".join(sample(pid) for _ in range(rng.randint(1, 9))))
                # The hardware cuts one short, which only its announced end shows.
                recording.trace(cpu, fragments[0] + sample(0)[:5], fragments[1])
            recording.end_round()
        return recording

    def etm_workload(self, seed, **settings):
        rng = random.Random(seed)
        recording = etm.recording(*map(etm.Unit, range(CPUS)), version=2, **settings)
        clock = ticks(recording)
        for turn in range(ROUNDS):
            for cpu in range(CPUS):
                tid = next(clock)
                recording.comm(tid, tid, b"name %d" % tid)
                if not turn:
                    recording.hardware_id(cpu, 1 + cpu, sink=9)
                trace = etm.run(rng.randrange(99), el1=tid)
                if seed % 2:
                    recording.trace(cpu, trace, flags=perfdata.AUX_UNFORMATTED)
                else:
                    recording.trace(cpu, etm.frames([(1 + cpu, trace)]))
            recording.end_round()
        return recording

    def report(self, path, command, views, piped=False):
        runs = [self.trace(path, command, *view, piped=piped) for view in views]
        # Only a record's offset in the file may differ.
        return [
            ([{**row, "offset": 0} for row in run.rows] if view == ["--csv"] else run.out, run.err)
            for view, run in zip(views, runs, strict=True)
        ]

    def check(self, workload, seed, command, views):
        plain = self.save(workload(seed), "plain")
        expected = self.report(plain, command, views)
        carriers = {
            "through a pipe": lambda: plain,
            "pipe format": lambda: workload(seed, pipe=True),
            "compressed": lambda: workload(seed, rearrange=at_the_end_compressed),
            "shuffled": lambda: workload(seed, rearrange=at_the_end_shuffled),
            "injected": lambda: self.injected(plain),
        }
        # This replaces the recording's CPUID by the host's, so the metadata must have the model.
        if command == "etm" or seed % 2:
            carriers["injected into a pipe"] = lambda: self.perf(plain, "inject", "-b", "-o", "-")
        for name, carry in carriers.items():
            found = self.report(self.save(carry(), "carried"), command, views, "pipe" in name)
            self.assertEqual(found, expected, f"{name}, seed {seed}")
        return expected

    def injected(self, path):
        self.perf(path, "inject", "-b", "-o", self.folder / "injected")
        return self.folder / "injected"

    def test_spe(self):
        for seed in range(2):
            (summary, _), (rows, _), *_ = self.check(self.spe_workload, seed, "spe", SPE_VIEWS)
            self.assertNotRegex(summary, r"(?m)load +0x\w+( \(.*)?$")
            whole = [row for row in rows if "partial" not in row]
            self.assertEqual(len(rows) - len(whole), CPUS * ROUNDS)
            self.assertTrue(all("comm" in row and "source_name" in row for row in whole))

    def test_etm(self):
        for seed in range(2):
            ((report, _),) = self.check(self.etm_workload, seed, "etm", [["--json"]])
            self.assertIn('"sound": true', report)
            self.assertEqual(report.count('"name": "name'), CPUS * ROUNDS)


class Ring:
    """The SPE driver's ring in snapshot mode, and perf's copies of it."""

    SIZE, LONGEST_RECORD = 4096, 64

    def __init__(self, recording):
        self.recording, self.memory = recording, bytearray(self.SIZE)
        self.head = self.copied = 0
        self.wrapped = False
        # The record that each byte belongs to, and the length of each record.
        self.owners, self.lengths = [None] * self.SIZE, {}
        self.captured = set()

    def put(self, data, owner):
        span = slice(self.head, self.head + len(data))
        self.memory[span], self.owners[span] = data, [owner] * len(data)
        self.head = span.stop

    def run(self, cpu, records):
        """Takes (timestamp, bytes) pairs. The driver stops at each half of the ring."""
        while records:
            limit = self.SIZE // 2 if self.head < self.SIZE // 2 else self.SIZE
            if limit - self.head < self.LONGEST_RECORD:
                self.put(bytes(limit - self.head), None)
                self.wrapped |= limit == self.SIZE
                self.head %= self.SIZE
                continue
            start = self.head
            while records and limit - self.head >= self.LONGEST_RECORD:
                time, data = records.pop(0)
                self.lengths[time] = len(data)
                self.put(data, time)
            self.recording.time += 1
            self.recording.announce(cpu, self.head, self.head - start, perfdata.AUX_OVERWRITE, 7)

    def snapshot(self, per_thread):
        if self.wrapped:
            offset, data = self.head, self.memory[self.head :] + self.memory[: self.head]
        else:
            offset, data = self.copied, self.memory[self.copied : self.head]
        if data:
            self.recording.buffer(-1 if per_thread else 0, offset, bytes(data), 7)
        self.copied = self.head
        self.captured |= {
            t for t in set(self.owners) if self.owners.count(t) == self.lengths.get(t)
        }


class Snapshots(Case):
    def check(self, seed, runs_between_snapshots, per_thread=False, **settings):
        rng, recording = random.Random(seed), spe.recording(**settings)
        ring, clock, cpus = Ring(recording), itertools.count(1 << 40), {}
        recording.comm(7, 7, b"name")

        def record(time):
            more = [spe.address(spe.DATA_VA, BASE + time % 9999), spe.counter(spe.ISSUE, 3)]
            more = rng.sample(more, rng.randint(0, 2))
            return time, spe.sample(BASE + 4 * rng.randrange(8), *more, time=time)

        for runs in runs_between_snapshots:
            for _ in range(runs):
                records = [record(next(clock)) for _ in range(rng.randint(1, 30))]
                cpu = rng.randrange(4) * per_thread
                cpus |= {time: cpu for time, _ in records}
                ring.run(cpu, records)
            ring.snapshot(per_thread)

        rows = self.trace(recording, "spe", "--csv").rows
        whole = [row for row in rows if "partial" not in row]
        self.assertEqual([int(row["timestamp"]) for row in whole], sorted(ring.captured), seed)
        self.assertLessEqual(len(rows) - len(whole), len(runs_between_snapshots))
        self.assertEqual(len({row["pc"] for row in rows if "pc" in row}), 8)
        return [row.get("cpu") for row in whole], [str(cpus[t]) for t in sorted(ring.captured)]

    def test_older_laps_cut_no_record(self):
        for seed in range(6):
            self.check(seed, [40, 25], rearrange=at_the_end_shuffled if seed % 2 else None)

    def test_what_two_snapshots_share_counts_once(self):
        for seed in range(6):
            self.check(seed, [2, 2, 5, 1, 0, 3, 30, 2])

    def test_the_last_lap_gives_the_cpus_of_a_thread(self):
        self.assertEqual(*self.check(1, [40, 3], per_thread=True))

    def test_laps_that_end_at_the_same_place(self):
        recording = spe.recording()
        record = spe.sample(BASE, time=1).ljust(32, b"\0")
        # Three laps pass 2048. Only the second, which the snapshot follows, fits its records.
        for middle in (1000, 1024, 1000):
            for start, end in itertools.pairwise((0, middle, 2048, 4096)):
                recording.announce(0, end, end - start, perfdata.AUX_OVERWRITE)
        recording.buffer(0, 2048, record * 128)
        self.assertEqual(self.trace(recording, "spe", "--csv").column("partial"), [None] * 128)
