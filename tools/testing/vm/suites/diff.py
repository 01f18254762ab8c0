# SPDX-License-Identifier: MIT
"""el0pmu diff, on the host, with the first release's reports and those that a guest writes now."""

from collections.abc import Iterator

from vmtest import OUT, Job, Machine, Payload, Tester, programs

HOST_PACKAGES = ["libcsv-dev", "libjansson-dev"]

SANITIZED = OUT / "sanitized"
SANITIZE = "CFLAGS=-fsanitize=address,undefined -fno-sanitize-recover=all"
WRITE_REPORTS = """
    set -e; insmod /el0pmu.ko; cd /out; mkdir today; cd today
    sample 10000 profile; sample 11000 profile-slower
    for f in csv json; do
        stat="el0pmu stat --$f -e cycles,instructions"
        $stat -r 3 --topdown -o stat.$f sample 100000 /tmp/x
        $stat -r 3 --topdown -o stat-slower.$f sample 200000 /tmp/x
        $stat -r 7 --compare -o compare.$f true --vs echo
    done
    el0pmu diff 2>&1 | grep 'cannot run el0pmu-diff.*install'
"""


def reports(t: Tester) -> None:
    built = map(programs.build, ["bin/el0pmu", "tests/sample"])
    payload = Payload(files={f"/usr/bin/{program.name}": program for program in built})
    machine = Machine(cpu="neoverse-n1", icount=True)
    out = t.guest(machine, WRITE_REPORTS, payload, name="a guest writes reports").files

    t.make(f"O={SANITIZED}", SANITIZE, SANITIZED / "bin/el0pmu", "diff")
    env = {
        "EL0PMU": str(SANITIZED / "bin/el0pmu"),
        "TODAY": str(out / "today"),
        # LeakSanitizer needs ptrace, which containers often forbid.
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    t.host("tools/testing/unittest-tap", "discover", "tools/el0pmu-diff/testing", env=env)


def jobs() -> Iterator[Job]:
    yield Job("reports", reports)
