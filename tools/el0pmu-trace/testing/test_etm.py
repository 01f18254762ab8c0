# SPDX-License-Identifier: MIT
"""CoreSight metadata, and the attribution of trace to threads."""

import collections
import itertools
import random

import etm
import perfdata
from case import Case
from etm import Unit
from perfdata import AUX_UNFORMATTED

EL1, EL2 = "CONTEXTIDR_EL1", "CONTEXTIDR_EL2"


def shares(report):
    return {(t["tid"], c["cpu"]): c["bytes"] for t in report["threads"] for c in t["cpus"]}


def registers(report):
    return [cpu["pid_register"] for cpu in report["cpus"]]


class EtmCase(Case):
    def report(self, recording, **how):
        return self.trace(recording, "etm", "--json", **how).json

    def assert_note(self, report, text):
        self.assertIn(text, "\n".join(report["notes"]))


class Metadata(EtmCase):
    def test_every_version_unit_and_format(self):
        kinds = ("ETMv3", "PTM", "ETMv4", "ETE")
        for version, kind, formatted in itertools.product(range(3), kinds, (True, False)):
            old = kind in kinds[:2]
            units = [Unit(cpu, kind, etm.V3_CONFIG if old else etm.CONFIG_EL1) for cpu in (0, 5)]
            trace = etm.v3_run(kind, 77, 20) if old else etm.run(20, el1=77)
            trace += etm.ETE_SOURCE_ADDRESS * (kind == "ETE")
            recording = etm.recording(*units, version=version)
            recording.comm(77, 77, b"name")
            trace_id = 3 if version == 2 else units[1].trace_id
            if version == 2:
                recording.hardware_id(5, trace_id)
            if formatted:
                recording.trace(5, etm.frames([(trace_id, trace)]))
            else:
                recording.trace(5, trace, flags=AUX_UNFORMATTED)

            with self.subTest(version=version, kind=kind, formatted=formatted):
                report = self.report(recording)
                self.assertEqual(shares(report), {(77, 5): len(trace)})
                self.assertEqual((report["version"], report["notes"]), (version, []))
                expected = {"cpu": 5, "unit": kind, "trace_id": trace_id, "pid_register": EL1}
                expected |= {"bytes": len(trace), "formatted": formatted}
                self.assertEqual(report["cpus"][1], expected)

    def test_pid_register_of_each_cpu(self):
        cases = [
            ({"config": 0}, "none"),
            ({"config": 0x40}, EL1),
            ({"config": 0x80}, EL2),
            ({"config": 0x8001}, "none"),
            ({"config": 0x8041}, EL1),
            ({"config": 0x80C0}, EL2),
            ({"config": 0x80, "idr2": etm.ONLY_EL1}, "none"),
            ({"config": 0xC0, "idr2": etm.ONLY_EL1}, EL1),
            ({"config": 0x40, "idr2": 0x8}, "none"),
            ({"config": 0x4000, "kind": "ETMv3"}, EL1),
            ({"config": 0xC0, "kind": "ETMv3"}, "none"),
        ]
        recording = etm.recording(*(Unit(cpu, **case[0]) for cpu, case in enumerate(cases)))
        self.assertEqual(registers(self.report(recording)), [case[1] for case in cases])

    def test_older_recording_falls_back_on_the_request(self):
        for bit, register, tid in ((14, EL1, 1), (15, EL2, 2)):
            events = (perfdata.Event(id=2, type=1), perfdata.Event(config=1 << bit))
            recording = etm.recording(Unit(0, config=0), version=0, events=events)
            recording.trace(0, etm.run(5, el1=1, el2=2), flags=AUX_UNFORMATTED)
            report = self.report(recording)
            self.assertEqual((registers(report), list(shares(report))), ([register], [(tid, 0)]))

    def test_both_registers_traced_and_one_filled(self):
        recording = etm.recording(*(Unit(cpu, config=0x80C0) for cpu in range(3)))
        for cpu, (el1, el2) in enumerate(((7, 0), (0, 8), (99, 9))):
            recording.trace(cpu, etm.run(5, el1, el2), flags=AUX_UNFORMATTED)
        report = self.report(recording)
        self.assertEqual(registers(report), [EL1, EL2, EL2])
        self.assertEqual(set(shares(report)), {(7, 0), (8, 1), (9, 2)})

    def test_sinks_reuse_ids_that_come_a_round_late(self):
        recording = etm.recording(Unit(0), Unit(1), Unit(2), version=2, pipe=True)
        first, second, third = (etm.run(tid, el1=tid) for tid in (10, 20, 30))
        recording.trace(0, etm.frames([(1, first), (2, second)]))
        recording.trace(2, etm.frames([(1, third)]))
        recording.end_round()
        for cpu, trace_id, sink in ((0, 1, 0xA), (1, 2, 0xA), (2, 1, 0xB)):
            recording.hardware_id(cpu, trace_id, sink)
        expected = {(10, 0): len(first), (20, 1): len(second), (30, 2): len(third)}
        self.assertEqual(shares(self.report(recording, piped=True)), expected)

    def test_an_id_that_moves_to_another_cpu(self):
        trace = etm.run(5, el1=7)
        recording = etm.recording(
            Unit(0), Unit(1), version=2, rearrange=lambda r: b"".join(r[::-1])
        )
        for recording.time, cpu, repeats in ((10, 0, 1), (20, 1, 2)):
            recording.hardware_id(cpu, 1)
            recording.trace(cpu, etm.frames([(1, trace * repeats)]))
        expected = {(7, 0): len(trace), (7, 1): 2 * len(trace)}
        self.assertEqual(shares(self.report(recording)), expected)

    def test_malformed_metadata(self):
        block = Unit(0).block(1)
        for words, message in (
            ([3, 1, 0, *block], "version 3 is not supported"),
            ([1, 2, 0, *block], "block 2 of 2 is malformed"),
            ([1, 2, 0, *block, *block], "block 2 of 2 is malformed"),
            ([1, 1, 0, 0x1234, *block[1:]], "block 1 of 1 is malformed"),
            ([1, 1, 0, *block[:-1]], "block 1 of 1 is malformed"),
            ([1], "has no header"),
        ):
            recording = perfdata.Recording()
            recording.describe(perfdata.TRACE_ETM, *words)
            self.assertRegex(
                self.trace(recording, "etm", status=1).err, rf"offset \d+: .*{message}"
            )


class Attribution(EtmCase):
    def unformatted(self, *fragments, config=etm.CONFIG_EL1, owner=None, status=0):
        recording = etm.recording(Unit(0, config=config))
        recording.trace(0, *fragments, flags=AUX_UNFORMATTED, owner=owner)
        return self.report(recording, status=status)

    def test_interleaved_cpus_and_threads(self):
        rng = random.Random(1)
        units = [Unit(cpu, config=etm.CONFIG_EL2) for cpu in range(4)]
        recording, expected = etm.recording(*units), collections.Counter()
        for _ in range(4):
            pieces, started = [], set()
            for _ in range(300):
                unit, tid = rng.choice(units), rng.randrange(1, 6)
                data = b"" if unit in started else etm.SYNC
                data += etm.context(el2=tid) + etm.ATOM * rng.randrange(500)
                started.add(unit)
                pieces.append((unit.trace_id, data))
                expected[tid, unit.cpu] += len(data)
            recording.trace(rng.randrange(4), etm.frames(pieces))
            recording.end_round()
        self.assertEqual(shares(self.report(recording)), expected)

    def test_table_csv_and_json(self):
        recording = etm.recording(Unit(0), Unit(1))
        recording.comm(5, 6, b"worker")
        for cpu, tid, size in ((0, 6, 100), (1, 6, 200), (1, 7, 100)):
            recording.trace(cpu, etm.run(size - 30, el1=tid), flags=AUX_UNFORMATTED)
        path = self.save(recording)
        self.assertEqual(
            self.trace(path, "etm", "--csv").out.splitlines(),
            ["tid,pid,name,bytes,share,cpus", '6,5,"worker",300,75.00,0 1', "7,,,100,25.00,1"],
        )
        table = self.trace(path, "etm").out
        self.assertRegex(table, r"1 +ETMv4 +0x12 +CONTEXTIDR_EL1 +300 +unformatted")
        self.assertRegex(table, r"6 +5 +300 +75.0% #{10} +worker +0,1\n +7 +- +100 +25.0% ### ")
        first = self.report(path)["threads"][0]
        self.assertEqual((first["name"], first["share"]), ("worker", 75))

    def test_a_thread_does_not_outlast_its_fragment_or_a_barrier(self):
        named, nameless = etm.run(5, el1=7), etm.run(9)
        reports = [self.unformatted(named, nameless)]
        for kind in ("ETMv4", "ETE"):
            recording = etm.recording(Unit(0, kind))
            before, after = etm.frames([(0x10, named)]), etm.frames([(0x10, nameless)])
            recording.trace(0, before + etm.BARRIER + after)
            reports.append(self.report(recording))
        for report in reports:
            self.assertEqual(shares(report), {(7, 0): len(named), (None, 0): len(nameless)})
            self.assert_note(report, "root PID namespace")

    def test_padding_is_not_trace(self):
        trace = etm.run(5, el1=7)
        recording = etm.recording(Unit(0))
        recording.comm(7, 7, b"name")
        for offset in (0, 64, 64 + len(trace)):
            recording.announce(0, offset, len(trace), AUX_UNFORMATTED)
        recording.buffer(0, 0, trace.ljust(64, b"\x70") + trace)
        recording.buffer(0, 64 + len(trace), trace)
        report = self.report(recording)
        self.assertEqual((shares(report), report["notes"]), ({(7, 0): 3 * len(trace)}, []))

    def test_snapshot(self):
        old, new = etm.run(5, el1=7), etm.run(15)
        flags = AUX_UNFORMATTED | perfdata.AUX_OVERWRITE
        recording = etm.recording(Unit(0))
        recording.announce(0, 5000 + len(old), 4000, flags)
        recording.announce(0, 5000 + len(old + new), len(new), flags)
        recording.buffer(0, 5000, old + new)
        report = self.report(recording)
        self.assertEqual(shares(report), {(7, 0): len(old), (None, 0): len(new)})
        self.assertEqual(report["missing_bytes"], 0)

    def test_missing_pid_is_explained(self):
        report = self.unformatted(etm.run(5), config=0)
        self.assertEqual(list(shares(report)), [(None, 0)])
        self.assert_note(report, "record with -e cs_etm/contextid/")
        self.assert_note(self.unformatted(etm.run(5, el1=0)), "CONFIG_PID_IN_CONTEXTIDR")

    def test_no_advice_that_perf_would_refuse(self):
        for unit, trace in (
            (Unit(0, "ETMv3", 0), etm.V3_SYNC + b"\x08\x21" + bytes(4) + etm.V3_ATOM),
            (Unit(0, config=0, idr2=0x8), etm.run(5)),
        ):
            recording = etm.recording(unit)
            recording.trace(0, trace, flags=AUX_UNFORMATTED)
            (note,) = self.report(recording)["notes"]
            self.assertRegex(note, rf"^{len(trace)} bytes have no thread.*with --per-thread$")

    def test_only_a_result_with_all_its_threads_is_sound(self):
        for trace_id, tid, sound in (
            (0x10, 7, True),
            (0x10, 8, False),
            (0x10, None, False),
            (0x10, 0, False),
            (0x33, 7, False),
        ):
            trace, recording = etm.run(5, el1=tid), etm.recording(Unit(0))
            recording.comm(7, 7, b"known")
            recording.trace(0, etm.frames([(trace_id, trace)]))
            report = self.report(recording)
            self.assertEqual(report["sound"], sound)
            self.assertEqual([f"{len(trace)} bytes" in n for n in report["notes"]], [True][sound:])

    def test_instrumentation_packets_hide_no_context(self):
        rng, expected = random.Random(2), collections.Counter()
        values = [bytes(8), b"\xff" * 8, b"\x09" * 8, bytes(7) + b"\x85"]
        trace = etm.SYNC
        for value in values + [rng.randbytes(8) for _ in range(3000)]:
            tid = rng.randrange(1, 4)
            piece = etm.context(el1=tid) + etm.instrumentation(value) * rng.randint(1, 2)
            expected[tid, 0] += len(piece) + len(etm.SYNC) * (not expected)
            trace += piece
        for payload, flags in ((trace, AUX_UNFORMATTED), (etm.frames([(0x10, trace)]), 0)):
            recording = etm.recording(Unit(0, "ETE"))
            recording.trace(0, payload, flags=flags)
            self.assertEqual(shares(self.report(recording)), expected)
        # ETMv4 has no such packet.
        self.unformatted(etm.run(5, el1=7) + etm.instrumentation(bytes(8)), status=1)

    def test_per_thread_buffer_needs_no_pid(self):
        self.assertEqual(list(shares(self.unformatted(etm.run(5), config=0, owner=9))), [(9, 0)])

    def test_per_thread_buffer_with_no_cpu(self):
        event = perfdata.Event(sample_type=perfdata.SAMPLE_TID)
        recording = etm.recording(Unit(0), events=(event,))
        recording.trace(0, etm.run(5), flags=AUX_UNFORMATTED, owner=9)
        self.assertEqual(list(shares(self.report(recording))), [(9, None)])

    def test_losses_are_explained(self):
        trace = etm.run(5, el1=7) + etm.OVERFLOW + etm.run(5, el1=7)
        recording = etm.recording(Unit(0))
        pieces = [(0x10, etm.ATOM * 40 + trace), (0x33, etm.ATOM * 25)]
        recording.trace(0, etm.frames(pieces), etm.frames([(0x10, etm.SYNC)]))
        recording.announce(0, 4096, 1000, perfdata.AUX_TRUNCATED)
        recording.lost(3)
        report = self.report(recording)
        self.assertEqual(shares(report), {(7, 0): len(trace)})
        for name, count, note in (
            ("unsynced_bytes", 40, "40 bytes come before a synchronisation packet"),
            ("undescribed_bytes", 25, "25 bytes are from a trace ID"),
            ("idle_bytes", len(etm.SYNC), "15 bytes only synchronise"),
            ("missing_bytes", 1000, "1000 bytes of trace are missing"),
            ("truncations", 1, "truncated 1 time"),
            ("overflows", 1, "overflowed 1 time"),
            ("lost_records", 3, "perf lost 3 record"),
        ):
            self.assertEqual(report[name], count)
            self.assert_note(report, note)

    def test_damage_makes_up_no_thread(self):
        good, bad = etm.run(5, el1=7), etm.RESERVED + etm.context(el1=666) + etm.ATOM
        recording = etm.recording(Unit(0))
        recording.trace(0, good + bad + good, flags=AUX_UNFORMATTED)
        content = recording.contents()
        run = self.trace(content, "etm", "--json", status=1)
        self.assertEqual((shares(run.json), run.json["sound"]), ({(7, 0): 2 * len(good)}, False))
        self.assertIn(f"offset {content.index(bad)}: damaged: {len(bad)} bytes", run.err)

    def test_decoding_resumes_after_a_bad_frame(self):
        good = etm.run(5, el1=7)
        framed = etm.frames([(0x10, good)])
        recording = etm.recording(Unit(0))
        recording.trace(0, framed + etm.BARRIER[:4] + bytes(12) + framed)
        self.assertEqual(shares(self.report(recording, status=1)), {(7, 0): 2 * len(good)})


class Published(EtmCase):
    def check(self, name, register, *tids):
        path = self.data(f"etm/{name}.data")
        report = self.report(path)
        self.assertEqual(set(registers(report)), {register})
        self.assertEqual([thread["tid"] for thread in report["threads"]], list(tids))
        self.assertTrue(all(thread["name"] for thread in report["threads"]))
        self.assertEqual(self.report(path, piped=True), report)
        return report

    def test_pixel_3(self):
        self.check("2019-08-20-perf", EL1, 16049)

    def test_truncated_aux(self):
        self.assert_note(self.check("2021-03-30-perf_kernel", EL1, 16857), "truncated")

    def test_unformatted(self):
        self.check("2021-05-25-perf_with_unformatted_trace", EL2, 520)

    def test_pixel_5(self):
        self.check("2022-11-22-perf_etm", EL1, 17235)

    def test_no_payload(self):
        self.assert_note(self.check("2023-05-03-perf_with_missing_aux_data", EL1), "no trace data")

    def test_ete_with_a_hardware_id(self):
        self.check("2024-01-30-perf_for_small_binary", EL2, 487)
