# SPDX-License-Identifier: GPL-2.0-only
"""The harness itself must not let a failure pass, and must serve users' kernels and boards."""

import random
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from vmtest import (
    TOP,
    Job,
    Machine,
    Payload,
    Tester,
    debian,
    foreign,
    host,
    kernels,
    programs,
    tap,
    vm,
)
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


def refusals(t: Tester) -> None:
    """A user's kernel that cannot be tested is refused with the cause."""

    def refused(name: str, folder: Path, *causes: str) -> None:
        try:
            foreign.examine(folder)
            message = ""
        except host.Error as error:
            message = str(error)
        named = set(re.findall(r"CONFIG_\w+=.", message))
        right = all(cause in message for cause in causes) and named <= set(causes)
        t.check(name, right, message)

    def configure(**changes: str) -> None:
        options = {name: values[0] for name, (values, _) in foreign.NEEDED.items()} | changes
        lines = (f"CONFIG_{name}={value}\n" for name, value in options.items() if value != "n")
        (tree / "include/config/auto.conf").write_text("".join(lines))

    tree = t.folder / "my linux"
    refused("no folder", tree, "there is no folder")
    for folder in ("include/config", "arch/arm64/boot"):
        (tree / folder).mkdir(parents=True)
    refused("a tree that was not built", tree, "make Image modules")
    (tree / "Module.symvers").touch()
    configure(VIRTIO_MMIO="n", SERIAL_AMBA_PL011="m")
    refused("options that it lacks", tree, "CONFIG_VIRTIO_MMIO=y", "CONFIG_SERIAL_AMBA_PL011=y")
    configure(MODULE_SIG_FORCE="y")
    refused("signatures", tree, "CONFIG_MODULE_SIG_FORCE=n")
    configure(VIRTIO_CONSOLE="m")
    refused("no image", tree, "no vmlinuz")
    (tree / "arch/arm64/boot/Image").touch()
    refused("no modules", tree, "virtio_console.ko")


def own_kernel(folder: Path, t: Tester) -> None:
    command = "insmod /el0pmu.ko && rmmod el0pmu"
    t.host(host.HARNESS / "run", "--kernel", folder, command, name="builds, boots and loads")


def own_packages(t: Tester) -> None:
    """As a user would unpack them, with the programs for arm64 that they bring."""
    archive = debian.Archive("bookworm")
    needed = archive.closure(["linux-image-arm64", "linux-headers-arm64"])
    root = t.folder / "packages"
    for deb in archive.download([p for p in needed if re.match("linux-(image|headers|kbuild)", p)]):
        host.call("dpkg-deb", "-x", deb, root)
    own_kernel(root, t)
    shutil.rmtree(root)


def report(t: Tester) -> None:
    """The file that a user sends has the results, and nothing private."""
    files = {
        "/home/alice/build/bin/el0pmu": programs.build("bin/el0pmu"),
        "/home/alice/build/bench/el0pmu-bench": programs.build("bench/el0pmu-bench"),
        "/home/alice/build/selftests": programs.selftests().files["/selftests"],
        "/report.sh": TOP / "tools/testing/report.sh",
    }
    machine = Machine(icount=True, append="ip=192.0.2.7 maxcpus=1 root=UUID=0123-4567")
    command = """
        hostname falcon; cd /home/alice; cp /el0pmu.ko .
        echo 'el0pmu: falcon, 192.0.2.7, 2001:db8::1, 02:00:5e:10:00:01, /home/alice/x' >/dev/kmsg
        echo 'usb 1-1: SerialNumber: 4711' >/dev/kmsg
        SUDO_USER=alice PROGRAMS=abi PATHS=read/1 /report.sh build el0pmu.ko >/out/report"""
    outcome = t.guest(machine, command, Payload(files), name="it runs")
    text = (outcome.files / "report").read_text()
    t.write(text)
    for wanted in ("6.12", "maxcpus=1", "CPU part", "ok 1 abi_test", "read/1", "el0pmu: HOST"):
        t.check(f"it has '{wanted}'", wanted in text)
    for private in ("falcon", "alice", "192.0.2", "db8", "5e:10", "0123-4567", "SerialNumber"):
        t.check(f"it lacks '{private}'", private not in text)


def jobs() -> Iterator[Job]:
    yield Job("refusals", refusals)
    yield Job("report", report)
    yield Job("own-tree", lambda t: own_kernel(kernels.get("debug").headers, t), quick=False)
    yield Job("own-packages", own_packages, quick=False)
    yield Job("results", results)
    yield Job("verdicts", verdicts)
