# SPDX-License-Identifier: GPL-2.0-only
"""Rewrites the figures in the manual's page, and leaves its prose alone."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from vmtest import TOP, host, kernels
from vmtest.machine import qemu

from . import chart, targets, text
from .costs import Results
from .guest import Setup

PAGE = TOP / "Documentation/performance.rst"
MAIN = Setup("6.12", "32")
GUEST = Setup("6.12", "guest")
SERVERS = [
    ("nothing", "idle-server", "kernel"),
    ("the kernel's driver and libperf", "libperf-server/4", "kernel"),
    ("the kernel's driver and PAPI", "papi-server/4", "kernel"),
    ("el0pmu", "server/4", "el0pmu"),
]
FUNCTIONS = 14


def draw(runs: Mapping[Setup, Results], output: Path) -> None:
    title = f"Counts under emulation, not times: Linux {MAIN.kernel} in QEMU. Lower is better."
    chart.draw(runs[MAIN], title, output)


def across(runs: Mapping[Setup, Results]) -> str:
    columns = ["kernel's driver", "el0pmu: a set", "perf events", "with exclude_guest"]
    rows = [["switch, 4 events", *columns]]
    for setup, results in runs.items():
        if setup != GUEST:
            costs = [
                results.cost("switch/4", "kernel"),
                results.cost("set-switch/4", "el0pmu"),
                *(results.cost("switch/4", "el0pmu", setting) for setting in (False, True)),
            ]
            rows.append([str(setup), *map(text.triple, costs)])
    return text.table(rows)


def server(runs: Mapping[Setup, Results]) -> str:
    """A request's whole cost with each way of counting, and what the counting adds."""
    rows = [["counted by", "bare", "added", "in a KVM guest", "added", "added exits"]]
    for name, path, driver in SERVERS:
        row = [name]
        for setup in (MAIN, GUEST):
            idle, added = runs[setup].cost("idle-server", "kernel"), runs[setup].cost(path, driver)
            if not idle or not added:
                raise host.Error(f"the page needs {path}, which was not measured on {setup}")
            more = added.instructions * (path != "idle-server")
            row += [text.number(idle.instructions + more), f"{more / idle.instructions:.1%}"]
        exits = runs[GUEST].exits(path, driver) * (path != "idle-server")
        rows.append([*row, text.number(exits)])
    return text.table(rows)


def versions(runs: Mapping[Setup, Results]) -> str:
    emulator = host.call(qemu(), "--version").split()[3]
    releases = dict.fromkeys(kernels.get(setup.kernel).release for setup in runs)
    return f"QEMU {emulator} ran Debian's kernels\n{', '.join(releases)}.\n"


def update(runs: Mapping[Setup, Results]) -> None:
    parts: dict[str, Callable[[], str]] = {
        "paths": lambda: text.comparison(runs[MAIN], exclude_guest=False),
        "kernels": lambda: across(runs),
        "server": lambda: server(runs),
        "guest": lambda: text.exits(runs[GUEST], exclude_guest=False),
        "targets": lambda: "\n".join(filter(None, [targets.summary(runs), targets.misses(runs)])),
        "profile": lambda: text.profile(runs[MAIN], "set-switch/4", False, FUNCTIONS, text.PAIR),
        "versions": lambda: versions(runs),
    }
    page = PAGE.read_text()
    for name, make in parts.items():
        start, end = f".. make bench-page: {name}\n", ".. make bench-page: end\n"
        found = re.search(f"{re.escape(start)}(.*?){re.escape(end)}", page, re.DOTALL)
        if not found:
            raise host.Error(f"{PAGE} has no part that starts with {start.strip()}")
        page = f"{page[: found.start(1)]}\n{make()}\n{page[found.end(1) :]}"
    draw(runs, PAGE.with_suffix(".svg"))
    PAGE.write_text(page)
