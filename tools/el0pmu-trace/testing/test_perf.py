# SPDX-License-Identifier: MIT
"""Agreement with Linux perf."""

import collections
import re
import subprocess

import etm
import generate
from case import PERF, Case
from test_spe_summary import places


class Perf(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "perf.data"

    def generate(self):
        scale = generate.Scale(instructions=500, outcomes=200, slices_per_buffer=1)
        generate.write_workload(self.path, 200_000, 7, scale)

    def script(self, itrace, fields):
        out = self.perf(self.path, "script", "--ns", f"--itrace={itrace}", "-F", fields).decode()
        return [line.split() for line in out.splitlines()]

    def test_spe_rows(self):
        self.generate()
        rows = self.trace(self.path, "spe", "--csv").rows
        ours = [
            [
                row["comm"],
                f"{row['pid']}/{row['tid']}",
                f"[{int(row['cpu']):03}]",
                f"{row['time_ns'][:-9]}.{row['time_ns'][-9:]}:",
                row["total_lat"],
                row["pc"][2:],
            ]
            for row in rows
        ]
        self.assertEqual(self.script("i1i", "comm,pid,tid,cpu,time,weight,ip"), ours)

        # perf prints a line for each event of a record.
        names = {"l1d-refill": "l1d-miss:", "llc-miss": "llc-miss:", "tlb-walk": "tlb-miss:"}
        misses = [
            [names[name], row["data_va"][2:], row["data_pa"][2:]]
            for row in rows
            for name in row["event_names"].split()
            if name in names
        ]
        theirs = [line for line in self.script("fmt", "event,addr,phys_addr") if "miss" in line[0]]
        self.assertGreater(len(misses), 100)
        self.assertEqual(sorted(theirs), sorted(misses))

    def test_spe_summary(self):
        self.generate()
        theirs = collections.Counter(line[1] for line in self.script("i1i", "ip,sym,symoff"))
        ours = places(self.trace(self.path, "spe", "--top=0"))
        self.assertEqual({place.split()[0]: count for count, place in ours}, theirs)

    def test_generated_etm_is_what_perf_expects(self):
        recording = etm.recording(etm.Unit(0), etm.Unit(1, "ETE"), version=2)
        for cpu in (0, 1):
            recording.hardware_id(cpu, 1 + cpu, sink=9)
        recording.trace(0, etm.frames([(1, etm.run(30, el1=100)), (2, etm.run(7, el1=200))]))
        self.save(recording)

        dump = self.perf(self.path, "report", "-D").decode()
        options = subprocess.check_output([PERF, "version", "--build-options"], text=True)
        if not re.search(r"libopencsd: \[ on", options):
            self.skipTest("this perf cannot decode CoreSight")
        theirs = re.findall(r"ID:(\w+);.*CID=(\w+)", dump)
        threads = self.trace(self.path, "etm", "--json").json["threads"]
        ours = [(thread["cpus"][0]["cpu"] + 1, thread["tid"]) for thread in threads]
        self.assertEqual([(int(i, 16), int(tid, 16)) for i, tid in theirs], ours)
        self.assertEqual(len(ours), 2)
