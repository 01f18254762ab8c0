# SPDX-License-Identifier: MIT
"""el0pmu diff. EL0PMU names the command, and TODAY a folder of the reports that it writes now.

The first release (commit 9885931) wrote the reports in format-1/, in QEMU: the profiles are
those of "sample 10000" and "sample 11000", and stat counted ten times as many turns. Those in
libreoffice/ are the same, saved as a workbook and then as CSV by LibreOffice 7.4. Never edit
either.
"""

import csv
import io
import itertools
import json
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

OLD = Path(__file__).parent / "format-1"
LIBREOFFICE = Path(__file__).parent / "libreoffice"
TODAY = Path(os.environ["TODAY"])
SYNTAXES = ["csv", "json"]
FINE, REGRESSION, TROUBLE = 0, 1, 2


def edited(path, old, new):
    text = path.read_text()
    assert old in text, f"{path} has no {old}"
    return text.replace(old, new)


def resaved(path, cell=lambda text: text, **dialect):
    """A report as a spreadsheet on Windows writes it."""
    out = io.StringIO()
    rows = csv.reader(path.read_text().splitlines())
    csv.writer(out, **dialect).writerows([map(cell, row) for row in rows])
    return out.getvalue()


def profile(**regions):
    """A report with one median of cycles for each region."""
    rows = [f'"{name}","cycles",1,{median},"m"\n' for name, median in regions.items()]
    return "region,event,count,median,machine\n" + "".join(rows)


class Case(unittest.TestCase):
    def diff(self, old, new, *options):
        """Return the status and the output. A report is a path, or a file's text or bytes."""
        with tempfile.TemporaryDirectory() as folder:
            for name, report in {"OLD": old, "NEW": new}.items():
                data = report.read_bytes() if isinstance(report, Path) else report
                Path(folder, name).write_bytes(data.encode() if isinstance(data, str) else data)
            command = [os.environ["EL0PMU"], "diff", *options, "OLD", "NEW"]
            done = subprocess.run(
                command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
            )
        output = done.stdout.decode()
        self.assertNotRegex(output, "[\0-\t\v-\x1f\x7f-\x9f\u202e]|Sanitizer|runtime error")
        return done.returncode, output

    def expect(self, status, pattern, old, new, *options):
        found, output = self.diff(old, new, *options)
        self.assertRegex(output, re.compile(pattern, re.DOTALL))
        self.assertEqual(found, status, output)
        return output


class RealReports(Case):
    def test_profiles_in_any_two_syntaxes(self):
        for folder, a, b in itertools.product([OLD, TODAY], SYNTAXES, SYNTAXES):
            with self.subTest(f"{folder.name} {a} {b}"):
                fast, slow = folder / f"profile.{a}", folder / f"profile-slower.{b}"
                row = r"20,0\d\d +22,0\d\d +\+(9\.9\d|10\.00)%  cycles +parse  REGRESSION\n"
                output = self.expect(REGRESSION, row + ".*2 figures grew", fast, slow, "-t5")
                self.assertEqual(output.count(" same "), 6, output)
                self.assertNotRegex(output, "added|missing")
                self.expect(FINE, "no figure grew by more than 11%", fast, slow, "-t11%")
                self.expect(FINE, r"-9\.\d\d%", slow, fast, "-t0", "-ecycles")

    def test_stat_in_any_two_syntaxes_and_versions(self):
        for folder, a, b in itertools.product([OLD, TODAY], SYNTAXES, SYNTAXES):
            with self.subTest(f"{folder.name} {a} {b}"):
                fast, slow = OLD / f"stat.{a}", folder / f"stat-slower.{b}"
                row = r"2,598,018 .*%  cycles  REGRESSION.*elapsed_ns  \(not judged\).*2 figures"
                output = self.expect(REGRESSION, row, fast, slow, "-t2")
                self.assertIn("OLD does not name its machine", output)
                self.assertNotIn("top-down", output)

    def test_comparisons(self):
        old, new = TODAY / "compare.csv", TODAY / "compare.json"
        self.expect(FINE, "candidate.*cycles +true\n", old, new, "-t1")

    def test_a_profile_of_format_1_has_its_overhead_in(self):
        for a, b in itertools.product(SYNTAXES, SYNTAXES):
            old, new = OLD / f"profile.{a}", TODAY / f"profile.{b}"
            told = "overhead was taken out of NEW, but not out of OLD"
            output = self.expect(FINE, told + ".*20,064", old, new)
            self.assertNotRegex(output, "added|missing")
            self.expect(TROUBLE, told + ".*no verdict", old, new, "-t5")
            self.expect(FINE, told + ".*no figure grew", old, new, "-t5", "--force")

    def test_other_figures(self):
        old, new = OLD / "profile.csv", OLD / "profile-slower.json"
        self.expect(FINE, "old total.*180,576 +198,576", old, new, "--figure=total")
        self.expect(TROUBLE, "OLD is a profile, and has no figure 'self'", old, new, "-fself")

    def test_rows_of_paths_and_threads_are_left_out(self):
        whole = 'region,event,median,path,thread\n"a","cycles",5,,\n'
        details = whole + '"a","cycles",9,"b;a",\n"c","cycles",9,,"412"\n'
        self.assertEqual(self.diff(whole, details), self.diff(whole, whole))


class Verdicts(Case):
    def test_the_threshold_itself_passes(self):
        self.expect(FINE, "no figure", profile(a=1000), profile(a=1020), "-t2")
        self.expect(REGRESSION, "1 figure grew", profile(a=1000), profile(a=1021), "-t2")
        self.expect(REGRESSION, "from 0", profile(a=0), profile(a=1), "-t50")
        self.expect(FINE, r"\+100.00%  cycles  a\n$", profile(a=1), profile(a=2))

    def test_added_and_missing_regions_are_listed(self):
        old, new = profile(a=1, gone=2), profile(fresh=3, a=1)
        self.expect(FINE, "added region: fresh\n.*missing region: gone\n", old, new, "-t1")
        self.expect(TROUBLE, "a region is missing", old, new, "-t1", "--require-all")
        self.expect(TROUBLE, "no figure in common", profile(a=1), profile(b=1), "-t1", "--force")

    def test_machines(self):
        old = TODAY / "stat.json"
        new = edited(TODAY / "stat.csv", "0x414fd0c1", "0x410fd4f0")
        self.expect(FINE, "machines differ: OLD has the cores 0x414fd0c1.*cycles", old, new)
        self.expect(TROUBLE, "machines differ.*no verdict", old, new, "-t5")

    def test_back_ends_matter_while_the_overhead_is_in(self):
        for folder, status in {OLD: TROUBLE, TODAY: FINE}.items():
            old = folder / "profile.csv"
            self.expect(status, "back ends differ", old, edited(old, "el0pmu", "syscall"), "-t5")

    def test_events(self):
        old = OLD / "stat.csv"
        renamed = edited(old, '"cycles"', '"CPU_CYCLES:u"')
        self.assertNotIn("events differ", self.expect(FINE, "same  CPU_CYC", old, renamed, "-t0"))
        other = edited(old, '"cycles"', '"cycles:uk"')
        self.expect(TROUBLE, "'cycles' is in OLD, but not in NEW", old, other, "-t5")
        self.expect(FINE, "no figure", old, other, "-t5", "-e", "INST_RETIRED")
        self.expect(TROUBLE, "'cycles' is not in NEW", old, other, "-e", "cycles")
        more = old.read_text() + '"r3",1,0,1,1,3,1,false\n'
        self.expect(FINE, "'r3' is in NEW, but not in OLD", old, more, "-t5")

    def test_a_time_is_judged_when_it_is_named(self):
        old, new = OLD / "stat.json", OLD / "stat-slower.json"
        self.expect(REGRESSION, "user_ns  REGRESSION", old, new, "-t1", "-euser_ns")

    def test_what_was_not_counted_does_not_pass(self):
        old = OLD / "stat.csv"
        lost = edited(old, '"cycles",2598018', '"cycles",')
        self.expect(TROUBLE, "NEW has no count of 'cycles'", old, lost, "-t5")
        part = edited(old, "1.000000", "0.500000")
        self.expect(TROUBLE, "NEW has only part of the count", old, part, "-t5")
        self.expect(FINE, "estimated", old, part.replace("false", "true"), "-t5")
        failed = edited(OLD / "stat.json", '"status": 0', '"status": 139')
        self.expect(TROUBLE, "the command of NEW failed", old, failed, "-t5")

    def test_kinds_do_not_mix(self):
        told = "OLD is a profile, but NEW is a report of stat"
        self.expect(TROUBLE, told, OLD / "profile.csv", OLD / "stat.json")

    def test_mistakes_are_not_regressions(self):
        for option in ["-t", "-t-1", "-tnan", "-t2,5", "--figure=best", "--thresh0ld", "third"]:
            self.expect(TROUBLE, "^el0pmu diff: [^\n]*\n$", profile(a=1), profile(a=9), option)


class RoundTrips(Case):
    def assert_same(self, original, copy):
        other = original.with_name(f"{original.stem}-slower.json")
        self.assertEqual(self.diff(copy, other, "-t5"), self.diff(original, other, "-t5"))

    def test_libreoffice(self):
        self.assert_same(OLD / "profile.csv", LIBREOFFICE / "profile.csv")
        self.assert_same(OLD / "stat.csv", LIBREOFFICE / "stat.csv")
        copy = LIBREOFFICE / "profile-windows-1252.csv"
        self.expect(TROUBLE, "OLD, row 4, is not UTF-8", copy, OLD / "profile.csv")

    def test_line_endings_and_marks(self):
        for name, ending in itertools.product(["profile.csv", "stat.json"], ["\r\n", "\r"]):
            self.assert_same(OLD / name, "\ufeff" + edited(OLD / name, "\n", ending).rstrip())

    def test_the_habits_of_spreadsheets(self):
        def german(text):
            if re.fullmatch(r"[\d.]+", text):
                return f"{float(text):.2f}".replace(".", ",")
            return {"false": "FALSCH"}.get(text, text.removeprefix("'"))

        for path in [OLD / "profile.csv", OLD / "stat.csv", TODAY / "profile.csv"]:
            with self.subTest(path.name):
                self.assert_same(path, resaved(path) + ",,,\r\n\r\n")
                self.assert_same(path, resaved(path, delimiter="\t"))
                self.assert_same(path, "sep=;\r\n" + resaved(path, german, delimiter=";"))

    def test_json_through_another_program(self):
        path = TODAY / "profile.json"
        self.assert_same(path, json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True))

    def test_damage_is_named(self):
        table, tree = OLD / "profile.csv", OLD / "profile.json"
        for told, copy in [
            ("'2.01E.04' has lost digits", edited(table, "20064", "2.01E+04")),
            ("thousands separator", edited(table, "20064", '"20,064"')),
            ("thousands separator", edited(table, "20064", "20.064")),
            ("gained a comma", edited(table, "20064", "20,064")),
            ("now '7'", resaved(table).replace("parse", "7")),
            ("UTF-16", tree.read_text().encode("utf-16")),
            ("line 5, is not UTF-8", tree.read_text().encode("cp1252", "replace")),
            ("workbook", b"PK\3\4\0"),
            ("cut short", table.read_text()[:120]),
            ("cut short", tree.read_text()[:-9]),
            ("second report at row 12", table.read_text() * 2),
            ("goes on after its report", tree.read_text() * 2),
            ("is empty", "\r\n"),
            ("a table cannot be compared", "back end: el0pmu, read at EL0\n"),
            ("newer el0pmu", edited(TODAY / "profile.json", '"format": 2', '"format": 3')),
        ]:
            with self.subTest(told):
                self.expect(TROUBLE, told, copy, table, "-t5")

    def test_noise_gives_a_verdict_or_a_message(self):
        rng = random.Random(1)
        pieces = [
            b'"',
            b",",
            b"\n",
            b"-",
            b"1e999",
            b"null",
            b"[",
            b"}",
            b"\\x",
            b"\xff",
            b"'",
            b"",
        ]
        for _ in range(100):
            path = rng.choice(sorted(TODAY.iterdir()))
            data = bytearray(path.read_bytes())
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(data))
                data[at : at + rng.randrange(8)] = rng.choice(pieces)
            self.assertIn(self.diff(path, bytes(data), "-t5")[0], [FINE, REGRESSION, TROUBLE])
