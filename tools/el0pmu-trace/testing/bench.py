#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times el0pmu-trace beside perf script, by CPU time, on generated SPE recordings."""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "testing/vm"))

import generate
from case import PLAIN

from suites import trace as suite
from vmtest import OUT, cli, host, vm

BASELINE = "perf script"
# The options of each view, and how many times as fast as the baseline it must be.
VIEWS: dict[str, tuple[list[str], int]] = {
    "summary": ([], 10),
    "--csv": (["--csv"], 3),
    "--json": (["--json"], 0),
    "--packets": (["--packets"], 0),
}


def cpu_seconds(*command: str) -> float:
    """User and system time. The output is thrown away."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode(errors='replace')}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(program: str, perf: str, megabytes: int, seed: int, folder: Path) -> bool:
    path = folder / "spe.data"
    payload = generate.write_workload(path, megabytes * 10**6, seed, generate.Scale())
    commands = {BASELINE: [perf, "script", "-i", str(path)]}
    commands |= {name: [program, "spe", *view[0], str(path)] for name, view in VIEWS.items()}

    # A direct child would count this process's memory as its own, so time(1) runs the
    # first round. That adds a millisecond, which only a short run would show.
    times, peaks, report = {}, {}, folder / "report"
    for name, command in commands.items():
        times[name] = [cpu_seconds("time", "--format=%M", f"--output={report}", *command)]
        peaks[name] = int(report.read_text()) / 1e3
    # In turns, so that a change in the machine's load falls on all alike.
    repeats = max(1, min(15, 120 // megabytes))
    for _ in range(repeats - 1):
        for name, command in commands.items():
            times[name].append(cpu_seconds(*command))
    seconds = {name: statistics.median(times[name]) for name in commands}

    print(f"\n{payload / 1e6:.1f} MB of SPE payload, seed {seed}, median of {repeats}")
    print(f"{'':12} {'CPU s':>8} {'MB/s':>7} {'peak MB':>8} {'speed-up':>9}")
    met = True
    for name, spent in seconds.items():
        ratio, goal = seconds[BASELINE] / spent, VIEWS.get(name, ([], 0))[1]
        verdict = f"  goal {goal}: {'met' if ratio >= goal else 'MISSED'}" if goal else ""
        speed, peak = payload / 1e6 / spent, peaks[name]
        print(f"{name:12} {spent:8.3f} {speed:7.0f} {peak:8.0f} {ratio:9.1f}{verdict}", flush=True)
        met &= ratio >= goal
    return met


def time_etm(program: str, seed: int, folder: Path) -> None:
    path = folder / "etm.data"
    megabytes = generate.write_etm_workload(path, 8 * 10**6, seed) / 1e6
    seconds = statistics.median(cpu_seconds(program, "etm", str(path)) for _ in range(5))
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

    host.install([*vm.HOST_PACKAGES, *suite.HOST_PACKAGES])
    host.make("trace")
    program, perf = str(PLAIN), options.perf or str(suite.perf())

    print(host.call(perf, "--version"), end="", flush=True)
    # The usual temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=OUT) as folder:
        met = [
            compare(program, perf, size, options.seed, Path(folder)) for size in options.megabytes
        ]
        time_etm(program, options.seed, Path(folder))
    return bool(options.check and not all(met))


cli.main(main)
