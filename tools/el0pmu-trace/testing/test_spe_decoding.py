# SPDX-License-Identifier: MIT
"""From bytes to packets, records and rows."""

import csv
import random

import generate
import perfdata
import spe
from case import PLAIN, Case

DERIVED = {"offset", "tid", "op_details", "event_names"}


def own_cells(row):
    return {name: str(cell) for name, cell in row.items() if name not in DERIVED}


def realistic_records(seed):
    workload = generate.Workload(seed, generate.Scale(instructions=64, outcomes=16))
    return workload.time_slice(perfdata.Recording(time=10**12), 1000, 1001)


class Decoding(Case):
    def raw(self, payload, view="--csv", **how):
        return self.trace(payload, "spe", "--raw", view, **how)

    def test_any_record_survives_csv_and_json(self):
        rng = random.Random(1)
        # Several times the size of the reader's window.
        records = [spe.any_record(rng) for _ in range(3000)]
        payload = b"".join(record.encoded for record in records)
        for rows in (self.raw(payload).rows, self.raw(payload, "--json", piped=True).json):
            self.assertEqual(len(rows), len(records))
            offset = 0
            for row, record in zip(rows, records, strict=True):
                self.assertEqual(own_cells(row), record.cells)
                self.assertEqual(int(row["offset"]), offset)
                offset += len(record.encoded)

    def test_records_that_share_layouts(self):
        rng = random.Random(2)
        # The second number is more than the reader keeps.
        for layouts in (40, 200):
            records = [spe.any_record(rng, rng.randrange(layouts)) for _ in range(1500)]
            rows = self.raw(b"".join(r.encoded + bytes(rng.randrange(2)) for r in records)).rows
            self.assertEqual(list(map(own_cells, rows)), [record.cells for record in records])

    def test_numbers_of_every_length(self):
        values = [max(0, 10**n + d) for n in range(20) for d in (-1, 0, 1)] + [2**64 - 1]
        payload = b"".join(spe.sample(0x1000, time=value) for value in values)
        self.assertEqual(self.raw(payload).column("timestamp"), [str(v) for v in values])

    def test_unknown_packets_are_skipped_by_size_and_counted(self):
        # The payloads would end the record if they were taken for headers.
        unknown = [spe.packet(0xC5, int("01" * size, 16), size) for size in spe.SIZE_BITS]
        unknown += [b"\x3f" + unknown[2], b"\x1f", b"\x24\x02"]
        unknown += [spe.address(7, 1), spe.address(31, 1), spe.counter(4, 1), spe.counter(8, 1)]
        run = self.raw(spe.sample(0x1000, *unknown, time=5) + spe.sample(0x2000))
        self.assertEqual(run.column("pc"), ["0x1000", "0x2000"])
        self.assertEqual(run.column("partial"), [None, None])
        self.assertEqual(run.rows[0]["extra"].split(), [f"0x{p.hex()}" for p in unknown])
        self.assertIn(f"{len(unknown)} unknown packet", run.err)

    def test_alignment_packet_skips_to_its_boundary(self):
        first = spe.sample(0x1000) + b"\x23\x00"
        run = self.raw(first.ljust(32, b"\x71") + spe.sample(0x2000))
        self.assertEqual(run.column("offset"), ["0", "32"])

    def test_names_of_operations_and_events(self):
        expected = {
            (spe.MEMORY, 0x1E): ("load", "atomic exclusive acquire-release"),
            (spe.MEMORY, 0x05): ("store", "simd-fp"),
            (spe.MEMORY, 0x8C): ("load", "sve predicated gather-scatter"),
            (spe.BRANCH, 0x12): ("branch", "indirect return"),
            (spe.OTHER, 0x0E): ("other", "sve fp predicated"),
            (spe.OTHER, 0x00): ("other", None),
        }
        head, tail = spe.code_address(spe.PC, 4), spe.events(0x101202, 4) + spe.END
        rows = self.raw(b"".join(head + spe.operation(*op) + tail for op in expected)).rows
        self.assertEqual([(r["op"], r.get("op_details")) for r in rows], list(expected.values()))
        self.assertEqual(rows[0]["event_names"], "retired llc-miss l2d-miss")

    def test_packets_are_listed(self):
        payload = spe.sample(0xFFFF000000001000, bytes(5), spe.counter(9, 3), b"\x1f", time=7)
        lines = self.raw(payload + b"\xb0\x01", "--packets").out.splitlines()[1:]
        self.assertEqual(
            [" ".join(line.split()) for line in lines],
            [
                "0 b0001000000000ffa0 pc 0xffff000000001000 el=1 ns=1",
                "9 4900 op load gp",
                "11 520200 events 0x0002 retired",
                "14 980a00 total-lat 10",
                "17 00 padding 5",
                "22 21990300 counter 3 index=9",
                "26 1f unknown",
                "27 710700000000000000 timestamp 7",
                "36 b001 cut",
            ],
        )

    def buffers(self, payloads):
        """Returns the rows of each payload, decoded as a buffer of its own."""
        recording = spe.recording()
        for cpu, payload in enumerate(payloads):
            recording.trace(cpu, payload)
        rows = [[] for _ in payloads]
        for row in self.trace(recording, "spe", "--csv").rows:
            del row["offset"]
            rows[int(row.pop("cpu"))].append(row)
        return rows

    def test_record_cut_at_the_end_is_kept(self):
        payload = realistic_records(1)[:128]
        whole, *cuts = self.buffers([payload] + [payload[:size] for size in range(65, 128)])
        for size, (first, cut) in enumerate(cuts, 1):
            self.assertEqual(first, whole[0])
            self.assertEqual(cut.pop("partial"), "end")
            self.assertEqual("pc" in cut, size >= 9)
            self.assertTrue(payload[: 64 + size].hex().endswith(cut.pop("extra", "0x")[2:]))
            self.assertLessEqual(cut.items(), whole[1].items())

    def test_record_cut_at_the_start_is_kept_and_spares_the_next(self):
        for seed in range(3):
            records = realistic_records(seed)
            for at in range(0, 640, 64):
                payload = records[at : at + 256]
                whole, *cuts = self.buffers([payload[skip:] for skip in range(64)])
                for skip, rows in enumerate(cuts, 1):
                    self.assertEqual(rows[-3:], whole[1:], (seed, at, skip))
                    expected = ["start"] if any(payload[skip:64]) else []
                    self.assertEqual([row.get("partial") for row in rows[:-3]], expected)

    def test_fragment_that_the_hardware_cut_does_not_swallow_the_next(self):
        recording = spe.recording()
        recording.trace(0, spe.sample(4)[:-2], spe.sample(8), flags=perfdata.AUX_PARTIAL)
        run = self.trace(recording, "spe", "--csv")
        self.assertEqual(run.column("pc"), ["0x4", "0x8"])
        self.assertEqual(run.column("partial"), ["end", None])
        self.assertIn("the hardware lost part", run.err)

    def test_damage_is_reported_with_its_offset(self):
        good = spe.sample(0x1000)
        for bad in (good[:-1], good[9:], spe.sample(4, b"\x20\x20\x02"), good[:-1] + good[9:]):
            run = self.raw(good * 2 + bad + good, status=1)
            self.assertEqual(run.column("partial"), [None, None, "damaged", None])
            self.assertIn(f"offset {2 * len(good)}: damaged", run.err)

    def test_other_files_are_not_taken_for_raw_buffers(self):
        for content in (b"some notes\n", b"a,b\n1,2\n" * 500, random.Random(1).randbytes(99999)):
            self.assertIn("not look like an SPE buffer", self.raw(content, status=1).err)
        self.assertIn("leave out --raw", self.raw(spe.recording(), status=1).err)

    def test_no_records_is_still_csv_and_json(self):
        self.assertEqual(self.raw(bytes(64), "--json").json, [])
        self.assertRegex(self.raw(bytes(64), program=PLAIN).out, r"\Aoffset,.*,extra\n\Z")


class Published(Case):
    def rows(self, name):
        return self.trace(self.data(f"spe/{name}.raw"), "spe", "--raw", "--csv").rows

    def test_arms_expected_rows(self):
        for name in ("arm-b1-ts0", "arm-b1-ts1"):
            (arm,) = csv.DictReader(self.data(f"spe/{name}.csv").read_text().splitlines())
            (row,) = self.rows(name)
            details = row["op_details"].split()
            ours = {
                "op": {"branch": "B"}[row["op"]],
                "condition": str("conditional" in details).lower(),
                "indirect": str("indirect" in details).lower(),
                "event": row["event_names"].upper(),
                "br_tgt": row["target"],
                "br_tgt_lvl": row["target_el"],
                "pbt": row.get("prev_target", ""),
                "context": row.get("tid", ""),
                "ts": row.get("timestamp", "0"),
            } | {name: row[name] for name in ("pc", "el", "issue_lat", "total_lat")}
            self.assertEqual(ours, {name: arm[name] for name in ours})

    def test_unterminated_load(self):
        self.assertEqual(
            [(row["partial"], row.get("op")) for row in self.rows("arm-load")],
            [("start", None), ("end", "load")],
        )

    def test_threads_from_el2_context_packets(self):
        run = self.trace(self.data("spe/synthetic-spe-small.data"), "spe", "--csv")
        self.assertEqual(run.column("tid"), ["24448", "14", None])
        self.assertEqual([row["pc"] for row in self.rows("quipper-2rec")], run.column("pc")[:2])
