# SPDX-License-Identifier: GPL-2.0-only
"""The harness itself must not let a failure pass."""

import random
from collections.abc import Iterator

from vmtest import Job, Machine, Payload, Tester, tap, vm
from vmtest.tap import Status

# name: (output, exit status, "passed failed skipped")
OUTPUTS = {
    "plain": ("1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP no PMU\n", 1, "1 1 1"),
    "no output": ("", 0, "0 1 0"),
    "an empty plan": ("1..0\n", 0, "0 1 0"),
    "stopped half way": ("1..2\nok 1 a\n", 0, "1 1 0"),
    "no plan": ("ok 1 a\n", 0, "1 1 0"),
    "bailed out": ("1..1\nok 1 a\nBail out! no\n", 0, "1 1 0"),
    "a bad status after good results": ("1..1\nok 1 a\n", 139, "1 1 0"),
    "a failure under an ok": ("1..1\n    1..1\n    not ok 1 a\nok 1 suite\n", 0, "0 1 0"),
    "a failure above an ok": ("1..1\n# 1..1\n# ok 1 a\nnot ok 1 suite # exit=1\n", 0, "1 1 0"),
    "two programs": ("1..1\nok 1 a\n1..1\nok 1 b\n", 0, "2 0 0"),
}


def random_tree(rng: random.Random, depth: int, nesting: str) -> tuple[list[str], list[Status]]:
    """Return nested TAP and the statuses of its leaves."""
    count = rng.randint(1, 4)
    lines, leaves = [f"1..{count}"], []
    for number in range(1, count + 1):
        if depth and rng.random() < 0.5:
            inner, statuses = random_tree(rng, depth - 1, nesting)
            lines += [nesting + line for line in inner]
        else:
            statuses = [rng.choice(list(Status))]
        leaves += statuses
        verdict = "not ok" if Status.FAIL in statuses else "ok"
        lines += ["# chatter", f"{verdict} {number} case" + " # SKIP" * (statuses == [Status.SKIP])]
    return lines, leaves


def results(t: Tester) -> None:
    for name, (output, status, expected) in OUTPUTS.items():
        judged = Tester(t.folder)
        judged.judge(output, status)
        counts = " ".join(str(sum(r.status is s for r in judged.results)) for s in Status)
        t.check(name, counts == expected, counts)

    rng = random.Random(1)
    trees = (random_tree(rng, 3, rng.choice(["# ", "  ", "    "])) for _ in range(300))
    wrong = [
        "\n".join(lines)
        for lines, leaves in trees
        if [result.status for result in tap.parse("\n".join(lines))] != leaves
    ]
    t.check("nested TAP gives its leaves", not wrong, "".join(wrong[:1]))


def verdicts(t: Tester) -> None:
    def boot(command: str, timeout: int = vm.TIMEOUT) -> vm.Outcome:
        machine = Machine("5.10", cpu="cortex-a53")
        return vm.boot(machine, Payload(driver=False), command, t.folder / "guest", timeout)

    plain = boot("echo said; echo kept >/out/file; exit 3")
    t.check("status and output", (plain.status, plain.output, plain.trouble) == (3, "said\n", None))
    t.check("files", (plain.files / "file").read_text() == "kept\n")
    for name, command, timeout, cause in (
        ("a backtrace", "echo l >/proc/sysrq-trigger", vm.TIMEOUT, "complained"),
        ("a taint", "echo 512 >/proc/sys/kernel/tainted", vm.TIMEOUT, "tainted"),
        ("a guest that vanishes", "poweroff -f", vm.TIMEOUT, "no verdict"),
        ("a guest that hangs", "sleep 1000", 1, "timed out"),
    ):
        trouble = boot(command, timeout).trouble or ""
        t.check(f"{name} fails", cause in trouble, trouble)


def jobs() -> Iterator[Job]:
    yield Job("results", results)
    yield Job("verdicts", verdicts)
