#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only

"""Count the instructions, PMU register accesses and ISBs of each path, in QEMU.

With no arguments, this runs every path on every kernel and machine. Naming a
path, a kernel or a machine narrows the other two to 6.12 and 32-bit counters.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vm"))

from benchmark import guest, page, programs, targets, text
from benchmark.costs import DRIVERS, Results
from benchmark.guest import Setup

from vmtest import OUT, cli, host, kernels, vm

FOLDER = OUT / "bench"
EVERY_SETUP = [
    *(Setup(kernel, width) for kernel in kernels.VERSIONS for width in ("32", "64")),
    Setup("6.12", "nvhe"),
    page.GUEST,
]
# The paths for which these machines are there. The others run all.
USUAL_PATHS = {
    "nvhe": ["idle-switch", "set-switch/4", "switch*", "enable", "syscall"],
    "guest": ["*server", "read/1", "*switch/4", "*switch-both/4", "enable/4", "run-threads/1"],
}
# A thousand threads take as long to emulate as all else, so only one machine has them.
USUAL_THREADS = 100


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="such as switch/4, switch or 'read*'")
    add("-k", "--kernel", action="append", choices=kernels.NAMES)
    add("-m", "--machine", action="append", choices=guest.MACHINES)
    add(
        "-d", "--driver", action="append", choices=DRIVERS, help="loaded: the kernel's, with el0pmu"
    )
    add("-p", "--profile", type=int, metavar="N", help="show each path's N dearest functions")
    add("-j", "--jobs", type=int, default=host.CPUS, metavar="N", help="guests at a time")
    add("--check", action="store_true", help="exit with 1 if a target is missed")
    add("--page", action="store_true", help="rewrite the manual's tables and chart")
    args = parser.parse_intermixed_args()
    args.narrowed = bool(args.paths or args.kernel or args.machine)
    if args.page and (args.narrowed or args.driver):
        parser.error("the page needs every path, kernel, machine and driver")
    if args.jobs < 1 or (args.profile is not None and args.profile < 1):
        parser.error("N must be 1 or more")
    return args


def measure(setup: Setup, args: argparse.Namespace) -> Results:
    paths = args.paths or USUAL_PATHS.get(setup.machine, [])
    drivers = args.driver or (text.PAIR if setup.machine == "guest" else DRIVERS)
    limit = [] if args.narrowed or setup == page.MAIN else [f"--largest={USUAL_THREADS}"]
    arguments = [*limit, "--", *paths]
    # Starting Python takes long, and what the languages add does not depend on the kernel.
    files = programs.build(paths, with_languages=args.narrowed or setup == page.MAIN)
    results = guest.measure(setup, files, drivers, arguments, FOLDER / str(setup))
    if not results.profiles and not results.skipped:
        raise host.Error(f"no path matches {' '.join(paths)}; {page.PAGE.name} lists them")
    return results


def show(setup: Setup, results: Results, functions: int | None) -> None:
    if setup.machine == "guest":
        print(f"{setup}: with the hypervisor's instructions\n{text.exits(results)}")
    else:
        print(f"{setup}: instructions / PMU accesses / ISBs\n{text.comparison(results)}")
    for reason in dict.fromkeys(results.skipped.values()):
        paths = (key.path for key, why in results.skipped.items() if why == reason)
        print(f"skipped {' '.join(dict.fromkeys(paths))}: {reason}\n")
    for path, exclude_guest in results.cases() if functions else ():
        print(text.profile(results, path, exclude_guest, functions or 0))
    sys.stdout.flush()


def main() -> int:
    args = parse()
    setups = EVERY_SETUP
    if args.narrowed:
        machines = args.machine or [page.MAIN.machine]
        setups = [Setup(k, m) for k in args.kernel or [page.MAIN.kernel] for m in machines]
    setups = list(dict.fromkeys(setups))

    host.install([*vm.HOST_PACKAGES, *host.COMPILER])
    runs: dict[Setup, Results] = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for setup, results in zip(
            setups, pool.map(lambda s: measure(s, args), setups), strict=True
        ):
            runs[setup] = results
            show(setup, results, args.profile)

    missed = targets.misses(runs)
    print(targets.summary(runs), missed, sep="\n", end="")
    if not args.narrowed and not args.driver:
        page.draw(runs, FOLDER / "performance.png")
        host.note(f"the chart is {FOLDER}/performance.png")
    if args.page:
        page.update(runs)
    return bool(args.check and missed)


cli.main(main)
