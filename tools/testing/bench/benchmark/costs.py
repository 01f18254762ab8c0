# SPDX-License-Identifier: GPL-2.0-only
"""What a path costs, function by function, from the meter's reports."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vmtest import host

# The kernel's driver with no module loaded, el0pmu, and the kernel's beside an idle el0pmu.
DRIVERS = ("kernel", "el0pmu", "loaded")
HYPERVISOR = "[hypervisor]"
# No function is this long, so an address that far past a symbol is not in it.
LONGEST_FUNCTION = 1 << 16


class Cost(NamedTuple):
    instructions: float = 0
    accesses: float = 0
    isbs: float = 0
    # How often a function's first instruction ran.
    calls: float = 0
    exception_returns: float = 0


Profile = Mapping[str, Cost]


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def difference(profile: Profile, other: Profile) -> Profile:
    def subtract(name: str) -> Cost:
        pairs = zip(profile.get(name, Cost()), other.get(name, Cost()), strict=True)
        return Cost(*(a - b for a, b in pairs))

    return {name: cost for name in {*profile, *other} if any(cost := subtract(name))}


class Symbols:
    """Names addresses, from listings in the format of kallsyms and nm."""

    def __init__(self, kernel: str, program: str, outside: str) -> None:
        """Kernel addresses that are in no function get the last name."""
        self.outside = outside
        self.names: dict[int, str] = {}
        for suffix, listing in (("", kernel), (" [user]", program)):
            for line in listing.splitlines():
                words = line.split()
                if len(words) >= 3 and words[1] in "tTwW" and not words[2].startswith("$"):
                    self.names.setdefault(int(words[0], 16), " ".join(words[2:]) + suffix)
        self.starts = sorted(self.names)

    def find(self, address: int) -> tuple[str, bool]:
        """Return the function, and whether the address is its first."""
        start = self.starts[bisect_right(self.starts, address) - 1]
        if not 0 <= address - start < LONGEST_FUNCTION:
            return self.outside if address >> 63 else "[shared libraries]", False
        return self.names[start], address == start


def profile_of(report: str, symbols: Symbols, operations: int) -> Profile:
    sums: dict[str, list[int]] = defaultdict(lambda: [0] * len(Cost._fields))
    for address, kind, hits in json.loads(report):
        name, first = symbols.find(address)
        entry = sums[name]
        entry[0] += hits
        entry[1] += hits * (kind == "pmu")
        entry[2] += hits * (kind == "isb")
        entry[3] += hits * first
        entry[4] += hits * (kind == "eret")
    return {name: Cost(*(n / operations for n in entry)) for name, entry in sums.items()}


class Key(NamedTuple):
    path: str
    exclude_guest: bool
    driver: str


@dataclass
class Results:
    """All that one boot measured."""

    profiles: dict[Key, Profile] = field(default_factory=dict)
    skipped: dict[Key, str] = field(default_factory=dict)

    def cost(self, path: str, driver: str, exclude_guest: bool = False) -> Cost | None:
        profile = self.profiles.get(Key(path, exclude_guest, driver))
        return None if profile is None else total(profile.values())

    def exits(self, path: str, driver: str, exclude_guest: bool = False) -> float:
        """The hypervisor ends each exit with a return to its guest."""
        profile = self.profiles[Key(path, exclude_guest, driver)]
        return profile.get(HYPERVISOR, Cost()).exception_returns

    def cases(self, exclude_guest: bool = True) -> list[tuple[str, bool]]:
        """Return each path and its setting of exclude_guest, or only those with it off."""
        keys = (key for key in self.profiles if exclude_guest or not key.exclude_guest)
        return list(dict.fromkeys(key[:2] for key in keys))


def parse(output: str, reports: Iterator[str], symbols: Mapping[str, Symbols]) -> Results:
    """Pair the guest's lines with the meter's. A line "run PROGRAM DRIVER" precedes each run."""
    results = Results()
    controls: dict[str, Profile] = {}
    program = driver = ""
    for line in output.splitlines():
        match line.split():
            case ["run", new_program, new_driver]:
                program, driver = new_program, new_driver
            case ["skip", path, exclude_guest, *reason]:
                results.skipped[Key(path, exclude_guest == "1", driver)] = " ".join(reason)
            case ["control" | "trial" as role, path, exclude_guest, operations]:
                if (report := next(reports, None)) is None:
                    raise host.Error(f"the meter has no report for {path}")
                profile = profile_of(report, symbols[program], int(operations))
                if role == "control":
                    controls[path] = profile
                else:
                    key = Key(path, exclude_guest == "1", driver)
                    results.profiles[key] = difference(profile, controls.get(path, {}))
    if next(reports, None) is not None:
        raise host.Error("the meter has more reports than the guest had trials")
    return results
