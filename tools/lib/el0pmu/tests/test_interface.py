# SPDX-License-Identifier: MIT
"""The header, the exported symbols and the manual name the same functions."""

import os
import re
import unittest
from pathlib import Path

from vmtest import CROSS_COMPILE, TOP, host

LIBRARY = TOP / "tools/lib/el0pmu"
PAGES = sorted((LIBRARY / "man").glob("*.3"))
HEADERS = sorted(LIBRARY.glob("*.h"))
HEADER = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, HEADERS)), flags=re.DOTALL)
DECLARED = re.findall(r"^(?!typedef)(\w.*?)\b(el0pmu_\w+)\(", HEADER, flags=re.MULTILINE)


class Interface(unittest.TestCase):
    def test_the_functions_of_the_header_are_exported_and_nothing_else(self):
        symbols = host.call(f"{CROSS_COMPILE}nm", "-D", os.environ["SHARED_LIBRARY"])
        exported = set(re.findall(r" T (\w+)@@LIBEL0PMU_", symbols))
        # Other languages need a symbol for each inline function, but for the private ones.
        private = {
            name for start, name in DECLARED if "inline" in start.lower() and name[-1] == "_"
        }
        self.assertEqual(exported, {name for _, name in DECLARED} - private)
        self.assertEqual(len(re.findall(" [TDBR] ", symbols)), len(exported), symbols)

    def test_each_function_has_a_man_page(self):
        names = " ".join(re.findall(r"\.SH NAME\n(.*?) \\-", "".join(map(Path.read_text, PAGES))))
        public = {name for _, name in DECLARED if not name.endswith("_")}
        self.assertEqual(set(re.findall(r"\bel0pmu_\w+", names)), public)

    def test_the_man_pages_are_well_formed(self):
        host.call("mandoc", "-Tlint", "-Wwarning", *PAGES, TOP / "tools/el0pmu/el0pmu.1")

    def test_the_include_folder_has_only_the_public_headers(self):
        parts = re.findall(r'#include "(.*)"', (LIBRARY / "el0pmu.h").read_text())
        self.assertEqual([path.name for path in HEADERS], sorted(["el0pmu.h", *parts]))

    def test_the_header_compiles(self):
        strict = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{LIBRARY}", "-c"]
        clang = ["clang", "--target=aarch64-linux-gnu", "-isystem/usr/aarch64-linux-gnu/include"]
        for compiler in (
            [f"{CROSS_COMPILE}gcc", "-std=c99", "-O0"],
            [f"{CROSS_COMPILE}g++", "-std=c++20", "-xc++", "-O3"],
            [*clang, "-std=c11", "-O0"],
            [*clang, "-std=c++11", "-xc++", "-O2"],
        ):
            with self.subTest(" ".join(compiler)):
                for source in (TOP / "examples/readme.c", LIBRARY / "tests/markers/plugin.c"):
                    host.call(*compiler, *strict, source, "-o", os.devnull)
