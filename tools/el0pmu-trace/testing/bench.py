#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times el0pmu-trace beside perf, by CPU time, on generated recordings."""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "testing/vm"))

import crowds
import generate
import program
from case import PLAIN

from suites import trace as suite
from vmtest import OUT, cli, host, vm

# Without this, perf makes several samples of one record.
ONE_EACH = "--itrace=i1i"
REPORT = f"perf report --stdio {ONE_EACH} --sort"
# Each command of perf's, with the views that match it and how many times as fast they must be.
RIVALS = {
    f"perf script {ONE_EACH}": {"spe": 15, "spe --csv": 8, "spe --json": 0, "spe --packets": 0},
    f"{REPORT} sym": {"spe --by function": 5},
    f"{REPORT} srcline": {"spe --by line": 5},
    f"{REPORT} dso": {"spe --by file": 5},
    f"{REPORT} pid": {"spe --by thread": 5},
    "perf c2c report --stdio --display peer": {"spe --by cache-line": 5},
}
# A command is repeated for about this long, but not more often than this.
SECONDS, RUNS = 5, 15
# perf c2c takes 20 times the size of its input. Stopping it gives a lower bound.
PERF_MEMORY = 6 * 10**9


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    finished: bool


def cpu_seconds(*command: str, check: bool = True) -> tuple[float, bool]:
    """User and system time, and whether the command succeeded. The output is thrown away."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode and check:
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode(errors='replace')}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, not done.returncode


def first_run(command: list[str], report: Path) -> Cost:
    """A direct child would count this process's memory as its own, so time(1) runs it."""
    wrappers = ["prlimit", f"--as={PERF_MEMORY}", "--core=0", "time", "-qf%M", "-o", str(report)]
    seconds, finished = cpu_seconds(*wrappers, *command, check=command[0] == str(PLAIN))
    peak = int(report.read_text()) * 1024
    if not finished and peak < 0.8 * PERF_MEMORY:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(seconds, peak / 1e6, finished)


def measure(commands: dict[str, list[str]], folder: Path) -> dict[str, Cost]:
    costs = {name: first_run(command, folder / "report") for name, command in commands.items()}
    # The wrappers add two milliseconds, which the median leaves out of a short run.
    times = {name: [cost.seconds] for name, cost in costs.items()}
    # In turns, so that a change in the machine's load falls on all alike.
    for _ in range(min(RUNS, int(SECONDS / max(costs.values()).seconds)) - 1):
        for name, command in commands.items():
            times[name].append(cpu_seconds(*command)[0])
    return {name: costs[name]._replace(seconds=statistics.median(times[name])) for name in costs}


def compare(perf: str, megabytes: int, seed: int, folder: Path) -> bool:
    path, scale = folder / "spe.data", generate.Scale(real=program.large())
    payload = generate.write_workload(path, megabytes * 10**6, seed, scale) / 1e6
    met = True

    print(f"\n{payload:.1f} MB of SPE payload, seed {seed}")
    print(f"{'':48} {'CPU s':>8} {'MB/s':>7} {'peak MB':>8} {'speed-up':>9}")
    for rival, goals in RIVALS.items():
        commands = {rival: [perf, *rival.split()[1:], "-i", str(path)]}
        commands |= {view: [str(PLAIN), *view.split(), str(path)] for view in goals}
        costs = measure(commands, folder)
        for name, (seconds, peak, finished) in costs.items():
            ratio, goal = costs[rival].seconds / seconds, goals.get(name, 0)
            verdict = f"  goal {goal}: {'met' if ratio >= goal else 'MISSED'}" if goal else ""
            verdict += "" if finished else "  stopped for lack of memory"
            figures = f"{seconds:8.3f} {payload / seconds:7.1f} {peak:8.0f} {ratio:9.1f}"
            print(f"{name:48} {figures}{verdict}", flush=True)
            met &= ratio >= goal
    return met


def time_growth(folder: Path) -> None:
    print(f"\n{'CPU s and peak MB':48} {'as named':>17} {'ten times that':>17}")
    for write, count, views in (
        (crowds.mappings, 20_000, ["--by instruction"]),
        (crowds.processes, 10_000, ["--by function"]),
        (crowds.threads, 10_000, ["--by thread", "--by cache-line"]),
        (crowds.cpus, 400, ["--by thread", "--by cache-line"]),
    ):
        paths = [folder / "usual", folder / "tenfold"]
        for path, size in zip(paths, (count, 10 * count), strict=True):
            path.write_bytes(write(size).contents())
        for view in views:
            commands = {path.name: [str(PLAIN), "spe", *view.split(), str(path)] for path in paths}
            costs = measure(commands, folder).values()
            figures = " ".join(f"{seconds:10.3f} {peak:6.0f}" for seconds, peak, _ in costs)
            print(f"{f'{count} {write.__name__}, {view}':48} {figures}", flush=True)


def time_etm(seed: int, folder: Path) -> None:
    path = folder / "etm.data"
    megabytes = generate.write_etm_workload(path, 8 * 10**6, seed) / 1e6
    seconds = statistics.median(cpu_seconds(str(PLAIN), "etm", str(path))[0] for _ in range(5))
    print(f"\n{megabytes:.1f} MB of ETM payload: {seconds:.3f} s, {megabytes / seconds:.0f} MB/s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("megabytes", type=int, nargs="*", default=[8, 800], help="of payload; by default 8 and 800")
    add("--perf", help="the perf to compare with; by default Debian's is fetched")
    add("--seed", type=int, default=1)
    add("--check", action="store_true", help="fail if a goal is missed")
    options = parser.parse_args()
    if min(options.megabytes) < 1:
        parser.error("a size is at least 1 megabyte")
    if options.perf and not shutil.which(options.perf):
        parser.error(f"there is no program {options.perf}")

    host.install([*vm.HOST_PACKAGES, *host.COMPILER, *suite.HOST_PACKAGES])
    host.make("trace")
    perf = options.perf or str(suite.perf())
    # perf would spend its time on the network.
    os.environ.pop("DEBUGINFOD_URLS", None)

    print(host.call(perf, "--version"), end="", flush=True)
    # The usual temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=OUT) as folder:
        met = [compare(perf, size, options.seed, Path(folder)) for size in options.megabytes]
        time_growth(Path(folder))
        time_etm(options.seed, Path(folder))
    return bool(options.check and not all(met))


cli.main(main)
