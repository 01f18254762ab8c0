# SPDX-License-Identifier: GPL-2.0-only
"""What el0pmu sets out to achieve, checked against the worst case that was measured."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from .costs import Results
from .guest import Setup
from .text import label, table

# Paths that allocate memory vary by nearly this many per cent from one trial to the next.
NOISE = 1

# Yields each case that a boot has measured, with its value.
Values = Callable[[Results], Iterator[tuple[str, float]]]


def value(path: str, column: str, results: Results) -> Iterator[tuple[str, float]]:
    for exclude_guest in (False, True):
        if ours := results.cost(path, "el0pmu", exclude_guest):
            yield label(path, exclude_guest), getattr(ours, column)


def pairs(
    paths: str, driver: str, column: str, results: Results
) -> Iterator[tuple[str, float, float]]:
    """Yield the cost with no module, and that with a driver, of the paths that match."""
    for path, exclude_guest in results.cases():
        peer, cost = (results.cost(path, d, exclude_guest) for d in ("kernel", driver))
        if peer and cost and re.fullmatch(paths, path):
            yield label(path, exclude_guest), getattr(peer, column), getattr(cost, column)


def times_fewer(path: str, column: str, results: Results) -> Iterator[tuple[str, float]]:
    return ((case, peer / ours) for case, peer, ours in pairs(path, "el0pmu", column, results))


def per_cent_more(paths: str, driver: str, results: Results) -> Iterator[tuple[str, float]]:
    found = pairs(paths, driver, "instructions", results)
    return ((case, 100 * (cost / peer - 1)) for case, peer, cost in found)


def per_cent_beside_a_set(results: Results) -> Iterator[tuple[str, float]]:
    added, idle = results.cost("set-bystander", "el0pmu"), results.cost("idle-switch", "kernel")
    if added and idle:
        yield "set-bystander", 100 * added.instructions / idle.instructions


def accesses_added(paths: str, results: Results) -> Iterator[tuple[str, float]]:
    return ((case, cost - peer) for case, peer, cost in pairs(paths, "loaded", "accesses", results))


def version(kernel: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", kernel)[:2]))


@dataclass(frozen=True)
class Target:
    name: str
    values: Values
    limit: float
    at_least: bool = False
    applies: Callable[[tuple[int, ...]], bool] = lambda kernel: kernel >= (6, 12)


IDLE = "idle-.*"
COUNTED = "(?!idle-).*"

TARGETS = [
    Target("read/1: instructions", partial(value, "read/1", "instructions"), 14),
    Target("read/4: instructions", partial(value, "read/4", "instructions"), 30),
    Target("span/4: instructions", partial(value, "span/4", "instructions"), 80),
    Target("region/4: instructions", partial(value, "region/4", "instructions"), 150),
    Target("scope-off: instructions", partial(value, "scope-off", "instructions"), 5),
    Target("set-switch/4: instructions", partial(value, "set-switch/4", "instructions"), 300),
    Target("set-switch/4: PMU accesses", partial(value, "set-switch/4", "accesses"), 8),
    Target("set-switch/7: instructions", partial(value, "set-switch/7", "instructions"), 400),
    Target(
        "set-switch-both/4: instructions", partial(value, "set-switch-both/4", "instructions"), 600
    ),
    Target("run-threads/1: instructions", partial(value, "run-threads/1", "instructions"), 250),
    Target("open-set/4: instructions", partial(value, "open-set/4", "instructions"), 40_000),
    Target("beside a set: % more instructions", per_cent_beside_a_set, 1),
    Target("switch/1: PMU accesses", partial(value, "switch/1", "accesses"), 6),
    Target("switch/4: PMU accesses", partial(value, "switch/4", "accesses"), 12),
    Target("switch/7: PMU accesses", partial(value, "switch/7", "accesses"), 18),
    Target("switch/4: ISBs", partial(value, "switch/4", "isbs"), 12),
    Target(
        "switch/4: times fewer instructions",
        partial(times_fewer, "switch/4", "instructions"),
        1.2,
        at_least=True,
    ),
    Target(
        "switch/4 on 6.1: times fewer accesses",
        partial(times_fewer, "switch/4", "accesses"),
        2.4,
        at_least=True,
        applies=lambda kernel: kernel == (6, 1),
    ),
    Target("enable/4: PMU accesses", partial(value, "enable/4", "accesses"), 14),
    Target("no counters: added PMU accesses", partial(accesses_added, IDLE), 0),
    Target("no counters: % more instructions", partial(per_cent_more, IDLE, "loaded"), 1),
    Target("kernel's events: % more instructions", partial(per_cent_more, COUNTED, "loaded"), 3),
    Target("any path: % more instructions", partial(per_cent_more, COUNTED, "el0pmu"), NOISE),
]


class Finding(NamedTuple):
    # Above 0, the target is missed.
    excess: float
    value: float
    case: str
    setup: Setup


def findings(target: Target, runs: Mapping[Setup, Results]) -> list[Finding]:
    """Return the worst first. A KVM guest's counts are mostly its hypervisor's."""
    found = [
        Finding((target.limit - number) * (1 if target.at_least else -1), number, case, setup)
        for setup, results in runs.items()
        if setup.machine != "guest" and target.applies(version(setup.kernel))
        for case, number in target.values(results)
    ]
    return sorted(found, key=lambda finding: -finding.excess)


def summary(runs: Mapping[Setup, Results]) -> str:
    rows = [["target", "verdict", "limit", "worst"]]
    for target in TARGETS:
        if found := findings(target, runs):
            verdict = "missed" if found[0].excess > 0 else "met"
            limit = f"{'at least' if target.at_least else 'at most'} {target.limit}"
            rows.append([target.name, verdict, limit, f"{round(found[0].value, 2) + 0:g}"])
    return table(rows, left=2) if rows[1:] else ""


def misses(runs: Mapping[Setup, Results]) -> str:
    """Return a table of the paths that miss a target, each at its worst; or nothing."""
    rows = [["missed target", "path", "worst on", "value"]]
    for target in TARGETS:
        worst: dict[str, Finding] = {}
        for finding in findings(target, runs):
            if finding.excess > 0:
                worst.setdefault(finding.case.split()[0], finding)
        rows += [[target.name, p, str(f.setup), f"{f.value:.1f}"] for p, f in worst.items()]
    return table(rows, left=3) if rows[1:] else ""
