# SPDX-License-Identifier: GPL-2.0-only
"""Boots one guest, and judges what came back."""

import re
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from . import devicetree, host, initramfs, kernels
from .initramfs import Payload
from .machine import BOOT_ARGUMENTS, Machine, counter_limiter, uefi

HOST_PACKAGES = ["binutils", "cpio", "debian-archive-keyring", "make", "patchelf", "xz-utils"]
TIMEOUT = 1200

KERNEL_TROUBLE = re.compile(
    r"WARNING:|BUG:|Oops|Internal error|Unable to handle|Kernel panic|Call trace:|UBSAN:"
    r"|detected stall|hard LOCKUP|new suspected memory leaks"
)
# Bad page, oops, warning and soft lockup: set even if the console missed the message.
BAD_TAINTS = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14


@dataclass(frozen=True)
class Outcome:
    # The command's exit status, or None if the guest never gave one.
    status: int | None
    # What the command printed, and what the kernel did.
    output: str
    console: str
    # What the guest left in /out.
    files: Path
    # Why the run has failed whatever the status: a kernel warning or a lost guest.
    trouble: str | None

    def exit_status(self) -> int:
        """Return the command's status, unless there was trouble."""
        if self.trouble or self.status is None:
            raise host.Error(f"{self.trouble}\nThe whole log is {self.files.parent}/console.log")
        return self.status


def _command_line(machine: Machine, folder: Path) -> list[str | Path]:
    command = machine.board()
    command += ["-kernel", kernels.get(machine.kernel).image, "-initrd", folder / "initramfs"]
    command += ["-append", f"{BOOT_ARGUMENTS} {machine.append}"]
    command += ["-serial", f"file:{folder}/console.log", "-serial", "file:/dev/stdout"]
    command += ["-chardev", f"file,id=verdict,path={folder}/out.tar"]
    command += ["-device", "virtio-serial-device", "-device", "virtserialport,chardev=verdict"]
    if machine.pmu_node != "one" or machine.idle:
        devicetree.build(machine, folder / "dtb")
        command += ["-dtb", folder / "dtb"]
    if machine.counters is not None:
        command += ["-device", f"loader,cpu-num=0,file={counter_limiter(machine.counters, folder)}"]
    if machine.acpi:
        command += ["-bios", uefi()]
    return [*command, *machine.qemu_args]


def _emulate(command: list[str | Path], timeout: int, echo: TextIO | None) -> tuple[str, bool]:
    """Return QEMU's output, and whether it ran out of time."""
    lines = []
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as qemu:
        timer = threading.Timer(timeout, qemu.kill)
        timer.start()
        try:
            for line in qemu.stdout or ():
                lines.append(line)
                if echo:
                    print(line, end="", file=echo, flush=True)
            qemu.wait()
            return "".join(lines), timer.finished.is_set()
        finally:
            timer.cancel()
            qemu.kill()


def _verdict(folder: Path) -> tuple[int | None, int]:
    """Unpack what the guest sent. Return its exit status and its kernel's taints."""
    files = folder / "out"
    files.mkdir()
    try:
        host.call("tar", "-xf", folder / "out.tar", "--no-same-owner", "-C", files)
        return int((files / ".status").read_text()), int((files / ".tainted").read_text())
    except (host.Error, OSError, ValueError):
        return None, 0


def kernel_trouble(console: str) -> str | None:
    """Return the first complaint in a kernel log, with the lines that follow it."""
    lines = console.splitlines()
    for number, line in enumerate(lines):
        if KERNEL_TROUBLE.search(line):
            return "the kernel complained:\n" + "\n".join(lines[max(number - 2, 0) : number + 60])
    return None


def boot(
    machine: Machine,
    payload: Payload,
    command: str,
    folder: Path,
    timeout: int = TIMEOUT,
    echo: TextIO | None = None,
) -> Outcome:
    """Run a shell command as root in a new guest. The logs replace what was in folder."""
    host.install(HOST_PACKAGES)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    log = folder / "console.log"
    log.touch()
    initramfs.build(machine.kernel, payload, command, folder / "initramfs")
    try:
        output, timed_out = _emulate(_command_line(machine, folder), timeout, echo)
    finally:
        (folder / "initramfs").unlink()

    console = log.read_text(errors="replace")
    status, taints = _verdict(folder)
    trouble = kernel_trouble(console)
    if not trouble and taints & BAD_TAINTS:
        trouble = f"the kernel is tainted by a fault: {taints:#x}"
    if not trouble and status is None:
        cause = f"timed out after {timeout} s" if timed_out else "stopped without a verdict"
        trouble = "\n".join([f"the guest {cause}; its log ends:", *console.splitlines()[-15:]])
    return Outcome(status, output, console, folder / "out", trouble)
