# SPDX-License-Identifier: GPL-2.0-only
"""Each kernel boots."""

from collections.abc import Iterator
from functools import partial

from vmtest import Job, Machine, Payload, Tester


def boot(kernel: str, t: Tester) -> None:
    command = f"uname -r | grep '^{kernel}'"
    t.guest(Machine(kernel), command, Payload(driver=False), name="boots")


def jobs() -> Iterator[Job]:
    yield Job("6.12", partial(boot, "6.12"))
