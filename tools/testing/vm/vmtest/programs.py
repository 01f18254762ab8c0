# SPDX-License-Identifier: GPL-2.0-only
"""The project's own programs, built for guests."""

from pathlib import Path

from . import host


def build(name: str) -> Path:
    """Build a program by its path in the output folder, such as bin/el0pmu."""
    folder = host.OUT / "arm64"
    host.make(folder / name, f"O={folder}", f"CROSS_COMPILE={host.CROSS_COMPILE}", "STATIC=1")
    return folder / name
