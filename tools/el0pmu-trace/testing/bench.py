#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times el0pmu-trace beside perf script, by CPU time, on generated SPE recordings."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import generate

BASELINE = "perf script"
# The options of each view, and how many times as fast as the baseline it must be.
VIEWS = {
    "summary": ([], 10),
    "--csv": (["--csv"], 3),
    "--json": (["--json"], 0),
    "--packets": (["--packets"], 0),
}


def measure(command: list[str], report: Path) -> tuple[float, int]:
    """Returns the CPU seconds, user and system, and the peak memory in kB."""
    # A direct child would count this process's memory as its own.
    timed = ["time", "--format=%M", f"--output={report}", *command]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode(errors='replace')}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, int(report.read_text())


def compare(program: str, perf: str, megabytes: int, seed: int, folder: Path) -> bool:
    path = folder / "spe.data"
    payload = generate.write_workload(path, megabytes * 10**6, seed, generate.Scale())
    commands = {BASELINE: [perf, "script", "-i", str(path)]}
    commands |= {name: [program, "spe", *view[0], str(path)] for name, view in VIEWS.items()}

    # In turns, so that a change in the machine's load falls on all alike.
    repeats = max(1, min(7, 100 // megabytes))
    rounds = [
        {name: measure(command, folder / "report") for name, command in commands.items()}
        for _ in range(repeats)
    ]
    seconds = {name: statistics.median(r[name][0] for r in rounds) for name in commands}

    print(f"\n{payload / 1e6:.1f} MB of SPE payload, seed {seed}, median of {repeats}")
    print(f"{'':12} {'CPU s':>8} {'MB/s':>7} {'peak MB':>8} {'speed-up':>9}")
    met = True
    for name, spent in seconds.items():
        ratio, goal = seconds[BASELINE] / spent, VIEWS.get(name, ([], 0))[1]
        peak = max(r[name][1] for r in rounds) / 1e3
        verdict = f"  goal {goal}: {'met' if ratio >= goal else 'MISSED'}" if goal else ""
        speed = payload / 1e6 / spent
        print(f"{name:12} {spent:8.3f} {speed:7.0f} {peak:8.0f} {ratio:9.1f}{verdict}", flush=True)
        met &= ratio >= goal
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("megabytes", type=int, nargs="+")
    parser.add_argument("--perf", default="perf")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    print(subprocess.check_output([options.perf, "--version"], text=True), end="")
    # Beside the program, since the usual temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(options.program).parent) as folder:
        met = [
            compare(options.program, options.perf, size, options.seed, Path(folder))
            for size in options.megabytes
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
