# SPDX-License-Identifier: MIT
"""The header, the exported symbols and the manual name the same functions."""

import os
import re
import unittest
from pathlib import Path

from vmtest import CROSS_COMPILE, TOP, host

LIBRARY = TOP / "tools/lib/el0pmu"
PAGES = sorted((LIBRARY / "man").glob("*.3"))
HEADER = re.sub(r"/\*.*?\*/", "", (LIBRARY / "el0pmu.h").read_text(), flags=re.DOTALL)
DECLARED = re.findall(r"^(\w.*?)\b(el0pmu_\w+)\(", HEADER, flags=re.MULTILINE)


class Interface(unittest.TestCase):
    def test_the_functions_of_the_header_are_exported_and_nothing_else(self):
        symbols = host.call(f"{CROSS_COMPILE}nm", "-D", os.environ["SHARED_LIBRARY"])
        exported = set(re.findall(r" T (\w+)@@LIBEL0PMU_", symbols))
        extern = {name for start, name in DECLARED if "EL0PMU_INLINE" not in start}
        self.assertEqual(exported, extern)
        self.assertEqual(len(re.findall(" [TDBR] ", symbols)), len(exported), symbols)

    def test_each_function_has_a_man_page(self):
        names = " ".join(re.findall(r"\.SH NAME\n(.*?) \\-", "".join(map(Path.read_text, PAGES))))
        public = {name for _, name in DECLARED if not name.endswith("_")}
        self.assertEqual(set(re.findall(r"\bel0pmu_\w+", names)), public)

    def test_the_man_pages_are_well_formed(self):
        host.call("mandoc", "-Tlint", "-Wwarning", *PAGES, TOP / "tools/el0pmu/el0pmu.1")

    def test_the_include_folder_has_only_the_public_header(self):
        self.assertEqual([path.name for path in LIBRARY.glob("*.h")], ["el0pmu.h"])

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
                host.call(*compiler, *strict, TOP / "examples/readme.c", "-o", os.devnull)
