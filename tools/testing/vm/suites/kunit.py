# SPDX-License-Identifier: GPL-2.0-only
"""The driver's KUnit suites, which run when the module loads into the debug kernel."""

import re
from collections.abc import Iterator

from vmtest import Job, Machine, Payload, Tester


def kunit(t: Tester) -> None:
    machine = Machine("debug", smp=2, append="kunit.enable=1")
    payload = Payload(driver_options=["CONFIG_EL0PMU_KUNIT_TEST=y"])
    command = "insmod /el0pmu.ko && rmmod el0pmu"
    outcome = t.guest(machine, command, payload, name="loads and unloads")
    # Before init, KUnit prints an empty plan for the built-in suites.
    log = outcome.console.partition("Run /init")[2]
    t.judge(re.sub(r"^\[[ \d.]+\] ", "", log, flags=re.MULTILINE), status=0)


def jobs() -> Iterator[Job]:
    yield Job("debug", kunit)
