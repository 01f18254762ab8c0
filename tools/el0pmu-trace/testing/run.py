#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs the tests and prints TAP. Arguments choose tests by a part of their names."""

import sys
import unittest
from collections.abc import Iterator
from pathlib import Path


def each_test(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def main() -> None:
    found = each_test(unittest.defaultTestLoader.discover(str(Path(__file__).parent)))
    tests = [test for test in found if any(part in test.id() for part in sys.argv[1:] or [""])]
    print(f"TAP version 13\n1..{len(tests)}")
    failed = not tests
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for _, trace in result.errors + result.failures:
            print("\n".join(f"#| {line}" for line in trace.splitlines()))
        verdict = "ok" if result.wasSuccessful() else "not ok"
        skip = "".join(f" # SKIP {reason}" for _, reason in result.skipped)
        print(f"{verdict} {number} {test.id().replace('test_', '')}{skip}", flush=True)
        failed |= not result.wasSuccessful()
    sys.exit(failed)


if __name__ == "__main__":
    main()
