# SPDX-License-Identifier: MIT
"""The groups of the summary, its filters and formats, and what it cannot attribute."""

import collections
import os
import random
import re

import elf
import generate
import program
import spe
from case import Case
from planted import BASE
from test_spe_summary import table


class Groups(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "perf.data"
        scale = generate.Scale(instructions=300, outcomes=200, slices_per_buffer=2)
        generate.write_workload(self.path, 300_000, 3, scale)

    def summary(self, view, *options):
        return self.trace(self.path, "spe", f"--by={view}", *options)

    def test_functions_and_threads_are_perfs(self):
        out = self.perf(self.path, "script", "--itrace=i1i", "-F", "tid,weight,ip,sym").decode()
        samples = [line.split() for line in out.splitlines()]
        for view, name, column in (("function", "function", 3), ("thread", "tid", 0)):
            theirs = collections.defaultdict(list)
            for sample in samples:
                theirs[sample[column]].append(int(sample[1]))
            ours = {
                str(row[name]): (row["samples"], row["lat_sum"], row["lat_max"])
                for row in self.summary(view, "--json").json["rows"]
            }
            self.assertEqual(ours, {k: (len(v), sum(v), max(v)) for k, v in theirs.items()})

    def test_merged_instructions_equal_the_total(self):
        report = self.summary("line", "--json").json
        for name in ("samples", "lat_sum", "l1d_accesses", "llc_misses", "branch_misses"):
            self.assertEqual(sum(row[name] or 0 for row in report["rows"]), report["total"][name])
        (row,) = self.summary("file", "--json").json["rows"]
        self.assertEqual(row, report["total"] | {"file": str(self.path.with_suffix(".elf"))})

    def test_table_csv_and_json_agree(self):
        for view in ("instruction", "function", "line", "file", "thread"):
            rows = self.summary(view, "--json").json["rows"]
            for cells, row in zip(self.summary(view, "--csv").rows, rows, strict=True):
                known = {name: value for name, value in row.items() if value not in (None, [])}
                self.assertEqual({name: type(row[name])(cells[name]) for name in cells}, known)
            shown = [(line["samples"], line["p90"]) for line in table(self.summary(view))[:-1]]
            self.assertEqual(shown, [(str(r["samples"]), str(r["lat_p90"])) for r in rows[:20]])

    def test_ranking_by_misses(self):
        for key in ("l1d", "llc", "tlb", "branch"):
            rows = self.summary("function", "--json", f"--sort={key}").json["rows"]
            misses = [row[f"{key}_misses"] or 0 for row in rows]
            self.assertEqual(misses, sorted(misses, reverse=True))
            self.assertAlmostEqual(rows[0]["share"], 100 * misses[0] / sum(misses), 1)

    def test_filters(self):
        rows = self.trace(self.path, "spe", "--csv").rows
        pid, tid = rows[0]["pid"], rows[-1]["tid"]
        for options, wanted in (
            ([f"--pid={pid}"], lambda row: row["pid"] == pid),
            ([f"--tid={tid}"], lambda row: row["tid"] == tid),
            (["--cpu=0,2-4", "--cpu=7"], lambda row: row["cpu"] in "02347"),
            (
                ["--op=store,branch", "--cpu=1"],
                lambda row: row["op"] in ("store", "branch") and row["cpu"] == "1",
            ),
        ):
            expected = list(filter(wanted, rows))
            self.assertTrue(0 < len(expected) < len(rows))
            self.assertEqual(self.trace(self.path, "spe", "--csv", *options).rows, expected)
            report = self.summary("function", "--json", *options).json
            counts = report["total"]["samples"], report["filtered_out"]
            self.assertEqual(counts, (len(expected), len(rows) - len(expected)))
        self.assertIn("let no record through", self.summary("file", "--cpu=99").out)


class Lines(Case):
    def build(self, name, *flags):
        """With no padding between the functions, which belongs to none of them."""
        return program.build(self.folder / name, "-falign-functions=4", *flags)

    def ours(self, code, addresses, base=BASE):
        """Each stack of frames, innermost first, with its number of addresses."""
        recording = spe.recording()
        code.map(recording, 1, base)
        recording.trace(0, b"".join(spe.sample(base + at, spe.context(2, 1)) for at in addresses))
        found = collections.Counter()
        for row in self.trace(recording, "spe", "--by=line", "--json").json["rows"]:
            if row["line"]:
                frames = [row, *row["inlined_into"]]
                stack = [(f["function"], os.path.normpath(f["source"]), f["line"]) for f in frames]
                found[tuple(stack)] += row["samples"]
        return found

    def addr2line(self, code, addresses):
        text = "".join(f"{address:x}\n" for address in addresses)
        found = collections.Counter()
        for answer in re.split(
            r"(?m)^0x\w+\n", program.tool("addr2line", "-afiCe", code.path, text=text)
        ):
            if frames := re.findall(r"(.*)\n(.*):([1-9]\d*)", answer):
                found[tuple((f, os.path.normpath(path), int(n)) for f, path, n in frames)] += 1
        return found

    def test_each_form_of_dwarf_gives_what_addr2line_does(self):
        for flags in ((), ("-gdwarf-4",), ("-gz",), ("-no-pie",), ("-ffunction-sections",)):
            code = self.build("program", *flags)
            expected = self.addr2line(code, code.text)
            self.assertEqual(max(map(len, expected)), 3)
            base = 0 if "-no-pie" in flags else BASE
            self.assertEqual(self.ours(code, code.text, base), expected, flags)

    def test_dwarf_in_other_files_or_with_no_index(self):
        code = self.build("program")
        expected, debug = self.addr2line(code, code.text), self.folder / ".debug/program.debug"
        # clang leaves this section out.
        program.tool("objcopy", "--remove-section=.debug_aranges", code.path)
        self.assertEqual(self.ours(code, code.text), expected)

        debug.parent.mkdir()
        program.tool("objcopy", "--only-keep-debug", code.path, debug)
        program.tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", code.path)
        self.assertEqual(self.ours(code, code.text), expected)

        split = self.build("split", "-gsplit-dwarf")
        self.assertEqual(self.ours(split, split.text), expected)

    def test_large_cpp_library(self):
        code = program.large()
        addresses = random.Random(6).sample(code.text, 500)
        ours, theirs = self.ours(code, addresses), self.addr2line(code, addresses)
        self.assertGreater(theirs.total(), 450)

        # binutils 2.40 often gives the innermost frame the function or file of another.
        def line_numbers(stacks):
            return sorted([line for *_, line in stack] for stack in stacks.elements())

        self.assertEqual(line_numbers(ours), line_numbers(theirs))


class Gaps(Case):
    def test_each_lost_sample_is_counted_and_explained(self):
        recording, code = spe.recording(), program.build(self.folder / "program")
        bare = self.save(elf.image([elf.Symbol("f", 0, 8)], b"x" * 20), "bare")
        code.map(recording, 1, BASE)
        recording.mmap(2, range(BASE, BASE + 0x1000), elf.TEXT_OFFSET, str(bare))
        recording.mmap(3, range(BASE, BASE + 0x1000), elf.TEXT_OFFSET, "/gone")
        for count, tid, pc in (
            (1, 1, BASE + code.symbols["limit"]),
            (2, 2, BASE),
            (3, 2, BASE + 8),
            (4, 3, BASE),
            (5, 1, 0x1000),
            (6, 9, BASE),
        ):
            recording.trace(0, spe.sample(pc, spe.context(2, tid)) * count)
        path = self.save(recording)

        report = self.trace(path, "spe", "--by=line", "--json").json
        self.assertFalse(report["sound"])
        self.assertEqual(report["unattributed"], {"thread": 6, "file": 11, "symbol": 7, "line": 2})
        patterns = (
            "6 .* no thread: the recording does not describe",
            "6 .* no file: their process is unknown",
            "5 .* no file: no map of their process",
            "4 .* no symbol: /gone is not here",
            "3 .* no symbol: no symbol of .*bare covers",
            "2 .* no line: no DWARF of .*bare",
        )
        for note, pattern in zip(report["notes"], patterns, strict=True):
            self.assertRegex(note, f"^{pattern}")
        for options in ([], ["--csv"]):
            run = self.trace(path, "spe", "--by=line", *options)
            self.assertEqual((run.out + run.err).count("sample(s) have no"), 6)

    def test_a_result_with_no_gap_is_sound(self):
        recording, code = spe.recording(), program.build(self.folder / "program")
        code.map(recording, 1, BASE)
        recording.trace(0, spe.sample(BASE + code.symbols["limit"], spe.context(2, 1)))
        report = self.trace(recording, "spe", "--by=line", "--json").json
        self.assertEqual((report["sound"], report["notes"]), (True, []))
