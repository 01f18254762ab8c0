# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's own instruments. No result here depends on how fast el0pmu is."""

from collections.abc import Iterator
from functools import partial

from vmtest import Job, Tester

# Each class of tests, and whether it is quick.
GROUPS = {"meter": True, "verdicts": True, "board": False, "exits": False}


def check(group: str, t: Tester) -> None:
    t.host("tools/testing/unittest-tap", "discover", "tools/testing/bench", "-k", group.title())


def jobs() -> Iterator[Job]:
    for group, quick in GROUPS.items():
        yield Job(group, partial(check, group), quick=quick)
