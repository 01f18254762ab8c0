# SPDX-License-Identifier: GPL-2.0-only
"""The project's own programs, built for guests."""

from dataclasses import replace
from pathlib import Path

from . import host, kernels
from .initramfs import Payload

SCRAMBLER = "tools/testing/selftests/el0pmu/scramble"


def build(name: str) -> Path:
    """Build a program by its path in the output folder, such as bin/el0pmu."""
    folder = host.OUT / "arm64"
    host.make(folder / name, f"O={folder}", f"CROSS_COMPILE={host.CROSS_COMPILE}", "STATIC=1")
    return folder / name


def selftests() -> Payload:
    """Build the kselftests, which appear in /selftests."""
    # kselftest installs with it.
    host.install(["rsync"])
    folder = host.OUT / "arm64"
    harness = kernels.source() / "tools/testing/selftests"
    settings = [f"O={folder}", f"CROSS_COMPILE={host.CROSS_COMPILE}", f"KSELFTEST_DIR={harness}"]
    host.make("selftests", *settings)
    return Payload(files={"/selftests": folder / "selftests"})


def with_scripts(payload: Payload | None = None) -> Payload:
    """Add the scripts of guest/, at /guest, and the workload that they measure."""
    payload = payload or Payload()
    ours = {"/guest": host.HARNESS / "guest", "/bin/workload": build("vm/workload")}
    return replace(payload, files={**payload.files, **ours})
