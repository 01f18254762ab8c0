#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only

"""Count the instructions, PMU register accesses and ISBs of each path, in QEMU."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vm"))

from benchmark import guest, text

from vmtest import OUT, cli, kernels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="such as switch/4, switch or 'read*'")
    add("-k", "--kernel", action="append", choices=kernels.NAMES)
    add("-m", "--machine", action="append", choices=guest.MACHINES)
    add("-d", "--driver", action="append", choices=guest.DRIVERS)
    add("-p", "--profile", type=int, metavar="N", help="show the N dearest functions")
    args = parser.parse_args()

    for kernel in args.kernel or ["6.12"]:
        for machine in args.machine or ["32"]:
            setup = guest.Setup(kernel, machine)
            folder = OUT / "bench" / str(setup)
            results = guest.measure(setup, args.driver or guest.DRIVERS, args.paths, folder)
            print(f"{setup}: instructions / PMU accesses / ISBs")
            print(text.comparison(results))
            for key, reason in results.skipped.items():
                print(f"skipped {key.path} on {key.driver}: {reason}")
            if args.profile:
                print(*text.profiles(results, args.profile), sep="\n")
    return 0


cli.main(main)
