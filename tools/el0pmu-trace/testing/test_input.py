# SPDX-License-Identifier: MIT
"""Files and pipes, sound and otherwise, and the command line."""

import bz2
import gzip
import itertools
import lzma
import os
import pty
import random
import re
import subprocess

import etm
import generate
import perfdata
import spe
from case import PLAIN, SOURCE, Case

SMALL = {"spe": generate.small_spe, "etm": generate.small_etm}


def without_offsets(run):
    return [{**row, "offset": None} for row in run.rows]


def named_threads(names):
    recording = etm.recording(etm.Unit(0))
    for tid, name in enumerate(names, 1):
        recording.comm(tid, tid, name.encode())
        recording.trace(0, etm.run(1, el1=tid), flags=perfdata.AUX_UNFORMATTED)
    return recording.contents()


class Containers(Case):
    def test_both_formats_from_a_file_or_a_pipe(self):
        for command, make in SMALL.items():
            results = [
                without_offsets(self.trace(make(pipe), command, "--csv", piped=piped))
                for pipe in (False, True)
                for piped in (False, True)
            ]
            self.assertIn("name", results[0][0].values())
            self.assertEqual(results, results[:1] * 4)

    def test_compressed_records(self):
        recording, names = spe.recording(), perfdata.Recording(pipe=True)
        # Enough to fill the reader's window several times.
        tids = range(1, 6000)
        for tid in tids:
            names.comm(tid, tid, f"thread {tid}".encode() * (1 + tid % 3))
        recording.add(perfdata.compressed(names.contents()[names.data_offset :], piece=9001))
        recording.trace(0, b"".join(spe.sample(4, spe.context(1, tid)) for tid in tids))
        run = self.trace(recording, "spe", "--csv")
        self.assertEqual(set(run.column("comm")), {f"thread {t}" * (1 + t % 3) for t in tids})

    def test_records_that_are_of_no_use_are_passed_over(self):
        recording = spe.recording(pipe=True)
        recording.add(perfdata.record(66, perfdata.words(24)) + b"\xff" * 24)
        recording.add(perfdata.record(200, bytes(8)) + perfdata.record(0x8001, bytes(8)))
        recording.trace(0, spe.sample(4))
        self.assertEqual(self.trace(recording, "spe", "--csv").column("pc"), ["0x4"])

    def test_file_of_a_recorder_that_was_killed(self):
        recording = spe.recording()
        recording.trace(0, spe.sample(4))
        end = recording.out.tell()
        content = recording.contents()
        run = self.trace(content[:48] + bytes(8) + content[56:end], "spe", "--csv")
        self.assertEqual(run.column("pc"), ["0x4"])
        self.assertIn("did not finish", run.err)

    def test_directory_and_awkward_names(self):
        content = generate.small_spe(pipe=False)
        expected = self.trace(content, "spe", "--csv").out
        for path in (self.save(content, "kcore/data").parent, self.save(content, "é $(x)\n'.data")):
            self.assertEqual(self.trace(path, "spe", "--csv").out, expected)
        self.assertIn(r"a\x1b: No such", self.trace(self.folder / "a\x1b", "spe", status=1).err)

    def test_thread_names_stay_text(self):
        names = {
            b'a,"b"\\': ('a,"b"\\', 'a,"b"\\'),
            b"=1+1": ("'=1+1", "=1+1"),
            b" @x": ("' @x", " @x"),
            b"\t-1\n": (r"\x09-1\x0a", "\t-1\n"),
            "größe".encode(): ("größe", "größe"),
            "größe".encode()[:3]: (r"gr\xc3", r"gr\xc3"),
        }
        samples, trace = spe.recording(), etm.recording(etm.Unit(0))
        for tid, name in enumerate(names, 1):
            samples.comm(tid, tid, name)
            samples.trace(0, spe.sample(4, spe.context(1, tid)))
            trace.comm(tid, tid, name)
            trace.trace(0, etm.run(1, el1=tid), flags=perfdata.AUX_UNFORMATTED)
        in_csv, in_json = map(list, zip(*names.values(), strict=True))
        samples, trace = samples.contents(), trace.contents()
        self.assertEqual(self.trace(samples, "spe", "--csv").column("comm"), in_csv)
        self.assertEqual(self.trace(trace, "etm", "--csv").column("name"), in_csv)
        self.assertEqual([r["comm"] for r in self.trace(samples, "spe", "--json").json], in_json)
        threads = self.trace(trace, "etm", "--json").json["threads"]
        self.assertEqual([thread["name"] for thread in threads], in_json)

    def test_no_format_lets_a_name_drive_the_terminal(self):
        names = ["\x7f", "\x9b31m", "\u202eab", "\u200fab", "\u061c", "a\u2028b", "\U0010ffff"]
        trace = named_threads(names)
        for view in ([], ["--csv"], ["--json"]):
            self.assertRegex(self.trace(trace, "etm", *view).out, r"\A[ -~\n]+\Z")
        threads = self.trace(trace, "etm", "--json").json["threads"]
        self.assertEqual([thread["name"] for thread in threads], names)

    def test_names_of_any_width_keep_the_columns(self):
        out = self.trace(named_threads(["plain", "größe", "日本語"]), "etm").out
        for name, width in (("plain", 5), ("größe", 5), ("日本語", 6)):
            self.assertIn(f"{name}{' ' * (17 - width)}0\n", out)


class BadInput(Case):
    def test_wrong_kinds_of_file(self):
        samples, intel = generate.small_spe(pipe=False), perfdata.Recording()
        intel.describe(1, 0)
        traceless = perfdata.Recording()
        traceless.comm(1, 1, b"init")
        for content, command, message in (
            (b"", "spe", "0: the file is empty"),
            (b"hello", "spe", "0: not a perf.data file; for a bare SPE buffer, add --raw"),
            (b"2ELIFREP" + samples[8:], "spe", "0: big-endian"),
            (gzip.compress(samples), "spe", "0: the file is compressed; unpack it with gzip"),
            (lzma.compress(samples), "etm", "0: the file is compressed; unpack it with xz"),
            (bz2.compress(samples), "etm", "0: the file is compressed; unpack it with bzip2"),
            (bz2.compress(samples, 1), "spe", "0: the file is compressed; unpack it with bzip2"),
            (self.folder, "spe", "a directory, with no recording named data in it"),
            (samples, "etm", "this is Arm SPE, not CoreSight ETM; use el0pmu-trace spe"),
            (generate.small_etm(pipe=True), "spe", "use el0pmu-trace etm"),
            (intel, "spe", "another kind of trace (type 1)"),
            (traceless, "etm", "holds no CoreSight ETM trace"),
        ):
            run = self.trace(content, command, status=1)
            self.assertEqual(run.out, "")
            self.assertIn(message, run.err)

    def test_joined_recordings_are_not_taken_for_one(self):
        for command, make in SMALL.items():
            for pipe, piped in itertools.product((False, True), repeat=2):
                content = make(pipe)
                run = self.trace(content * 2, command, "--csv", status=1, piped=piped)
                self.assertIn(f"offset {len(content)}: a second recording starts", run.err)
                self.assertEqual(run.out, self.trace(content, command, "--csv").out)

    def test_truncation_anywhere_is_reported(self):
        for command, make in SMALL.items():
            content = make(pipe=False)
            for size in range(8, len(content), 23):
                run = self.trace(content[:size], command, status=1, piped=size % 2, program=PLAIN)
                self.assertIn(f"offset {size}: truncated", run.err)

    def test_what_precedes_a_truncation_is_kept(self):
        recording = spe.recording(pipe=True)
        recording.trace(0, spe.sample(4) + spe.sample(8) + spe.sample(12))
        content = recording.contents()[:-10]
        for piped in (False, True):
            rows = self.trace(content, "spe", "--json", status=1, piped=piped).json
            self.assertEqual([row.get("partial") for row in rows], [None, None, "end"])

    def test_damaged_records(self):
        for bad, message in (
            (bytes(8), "not a record"),
            (b"\x03\0\0\0\0\0\xf8\xff", "runs past the end"),
            (perfdata.record(3, bytes(8)), "malformed COMM"),
            (perfdata.record(10, b"x" * 128), "malformed MMAP2"),
            (perfdata.record(71, perfdata.words(2**63, 0, 0, 0, 0)), "does not fit"),
            (perfdata.record(81, b"not zstd"), "cannot unpack"),
        ):
            recording = spe.recording()
            recording.trace(0, spe.sample(4))
            offset = recording.out.tell()
            recording.add(bad)
            run = self.trace(recording, "spe", "--csv", status=1)
            self.assertRegex(run.err, f"offset {offset}: damaged: .*{message}")
            self.assertEqual(run.column("pc"), ["0x4"])

    def test_random_damage_gives_a_result_or_a_message(self):
        rng = random.Random(1)
        for _ in range(60):
            command = rng.choice(list(SMALL))
            content = bytearray(SMALL[command](pipe=rng.random() < 0.5))
            for _ in range(rng.randint(1, 8)):
                content[rng.randrange(len(content))] = rng.choice((0, 255, rng.getrandbits(8)))
            run = self.trace(bytes(content), command, "--json", status=(0, 1))
            if run.out:
                self.assertIsNotNone(run.json)
            else:
                self.assertRegex(run.err, r"offset \d+: ")


class Streaming(Case):
    def peak_memory(self, command, payload, buffers, piped):
        recording = etm.recording(etm.Unit(0)) if command == "etm" else spe.recording()
        for _ in range(buffers):
            recording.trace(0, payload, flags=perfdata.AUX_UNFORMATTED)
            recording.end_round()
        run = self.trace(recording, "-f%M", PLAIN, command, piped=piped, program="/usr/bin/time")
        return int(run.err), run.out

    def test_memory_does_not_grow_with_the_payload(self):
        samples = b"".join(spe.sample(4 * i, latency=i, time=i).ljust(64, b"\0") for i in range(64))
        samples *= 256
        trace = etm.SYNC + (etm.context(el1=7) + b"\x9d" * 9) * 11000
        for command, payload, piped in (
            ("spe", samples, 0),
            ("spe", samples, 1),
            ("etm", trace, 1),
        ):
            small, _ = self.peak_memory(command, payload, 4, piped)
            large, _ = self.peak_memory(command, payload, 48, piped)
            self.assertLess(large - small, 4000)

    def test_large_buffer_in_a_pipe(self):
        payload = spe.sample(4).ljust(1024, b"\0") * 48 * 1024
        peak, out = self.peak_memory("spe", payload, 1, piped=True)
        self.assertIn(f"{48 * 1024} records", out)
        self.assertLess(peak, 24000)

    def test_copy_of_a_pipe_goes_to_tmpdir_and_leaves_nothing(self):
        path = self.save(generate.small_spe(pipe=True))
        self.trace(path, "spe", piped=True)
        self.assertEqual(list(self.folder.iterdir()), [path])
        run = self.trace(path, "spe", piped=True, status=1, env={"TMPDIR": f"{self.folder}/no"})
        self.assertRegex(run.err, "copy of the pipe in .*/no: No such file.*set TMPDIR")

    def test_copy_of_a_pipe_that_fills_its_disk(self):
        recording = spe.recording(pipe=True)
        recording.trace(0, spe.sample(4).ljust(64, b"\0") * 100)
        limited = ("-c", 'trap "" XFSZ; ulimit -f 4; exec "$0" spe "$1"', PLAIN)
        run = self.trace(recording, *limited, piped=True, status=1, program="bash")
        self.assertIn("offset 4096: cannot keep a copy of the pipe", run.err)
        self.assertRegex(run.out, r"\A5\d records")

    def test_progress_only_on_a_terminal(self):
        path = self.save(spe.sample(4).ljust(1024, b"\0") * 9000)
        self.assertEqual(self.trace(path, "spe", "--raw").err, "")
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        command = [PLAIN, "spe", "--raw", path]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=device, check=True)
        os.write(device, b"$")
        os.close(device)
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(terminal, 999)
        self.assertRegex(shown, rb"\rread 4 of 9 MB \(4\d%\).*\r\x1b\[K\$\Z")


class CommandLine(Case):
    def test_mistakes(self):
        for arguments, message in (
            (["sp"], "spe or etm, not 'sp'"),
            (["spe", "other"], "takes one file"),
            (["spe", "--csv", "--json"], "choose one"),
            (["spe", "--top", "-1"], "whole number"),
            (["spe", "--sort", "heat"], "samples, latency, l1d, tlb, branch or llc, not 'heat'"),
            (["spe", "--by", "heat"], "thread or cache-line, not 'heat'"),
            (["spe", "--by=cache-line", "--line-size=48"], "a power of two from 8 to 4096"),
            (["spe", "--line-size=128"], "only for --by cache-line"),
            (["spe", "--cpu=3-1"], "a list of numbers"),
            (["spe", "--pid=1,"], "a list of numbers"),
            (["spe", "--op=loads"], "a list of load, store"),
            (["spe", "--raw", "--pid=1"], "more than a bare buffer holds"),
            (["spe", "--packets", "--op=load"], "does not go with --packets"),
            (["spe", "--csv", "--top=3"], "--top is only for the summary"),
            (["etm", "--raw"], "--raw is only for spe"),
            (["spe", "--nonsense"], "--help"),
        ):
            self.assertIn(message, self.trace(b"", *arguments, status=2, program=PLAIN).err)

    def test_bad_options_are_named_as_text(self):
        for option, message in (
            ("--\x1b[31m", r"'--\x1b[31m' is not an option"),
            ("-\x1bx", r"'-\x1b' is not an option"),
            ("--csv=1", "'--csv=1' is not an option"),
            ("--top", "--top needs a value"),
        ):
            command = [PLAIN, "spe", "file", "--sort=latency", option]
            done = subprocess.run(command, capture_output=True, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr.decode())

    def test_symbol_paths_of_the_wrong_kind(self):
        path = self.save(generate.small_spe(pipe=False))
        for option, value, message in (
            ("--vmlinux", self.folder, "--vmlinux takes a file"),
            ("--symfs", path, "--symfs takes a directory"),
        ):
            self.assertIn(message, self.trace(path, "spe", option, value, status=2).err)

    def test_full_disk_is_an_error(self):
        path = self.save(spe.sample(4) * 5000)
        for view in ([], ["--csv"]):
            with open("/dev/full", "wb") as full:
                command = [PLAIN, "spe", "--raw", *view, path]
                done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"cannot write the output: No space", done.stderr)

    def test_manual_page_and_completion_know_every_option(self):
        def options(text):
            return set(re.findall(r"--[a-z-]+", text.replace("\\-", "-")))

        script = """. "$0"; COMP_WORDS=(el0pmu-trace spe --); COMP_CWORD=2
                    _el0pmu_trace el0pmu-trace -- spe; echo "${COMPREPLY[*]}" """
        offered = subprocess.check_output(["bash", "-c", script, SOURCE / "el0pmu-trace.bash"])
        known = options(self.trace(b"", "--help").out)
        self.assertEqual(options(offered.decode()), known)
        self.assertLessEqual(known, options((SOURCE / "el0pmu-trace.1").read_text()))
