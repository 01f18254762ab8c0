#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""See ../languages.c. The binding is that of examples/regions.py, which is put beside this."""

import importlib
import os
import sys


def main(events: str, flags: int, regions: int) -> None:
    binding = importlib.import_module("regions")
    region = binding.Profile(events, flags).region("empty") if events else None
    while os.read(0, 1):
        if region:
            for _ in range(regions):
                with region:
                    pass
        else:
            for _ in range(regions):
                pass
        os.write(1, b".")


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
