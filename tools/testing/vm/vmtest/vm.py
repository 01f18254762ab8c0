# SPDX-License-Identifier: GPL-2.0-only
"""Boots one guest, and judges what came back."""

import re
import shlex
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from . import devicetree, host, initramfs, kernels, order
from .initramfs import Payload
from .machine import BOOT_ARGUMENTS, Machine, counter_limiter, uefi, xen

HOST_PACKAGES = [
    "binutils",
    "cpio",
    "debian-archive-keyring",
    "make",
    "patchelf",
    "xz-utils",
    "zstd",
]
TIMEOUT = 1200
# The longest that a kernel may take to print its first line.
SILENCE = 180
KVM_TRAPS = "tools/testing/vm/guest/kvm-traps"
# Where Xen finds dom0's images: clear of Xen and its device tree, at the start of memory.
DOM0_KERNEL = 0x4A000000
DOM0_INITRD = 0x50000000

KERNEL_TROUBLE = re.compile(
    r"WARNING:|BUG:|Oops|Internal error|Unable to handle|Kernel panic|Call trace:|UBSAN:"
    r"|detected stall|hard LOCKUP|new suspected memory leaks"
)
# Bad page, oops, warning and soft lockup: set even if the console missed the message.
BAD_TAINTS = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14

_running: set[subprocess.Popen[str]] = set()
_stopping = threading.Event()


@dataclass(frozen=True)
class Outcome:
    # The command's exit status, or None if the guest never gave one.
    status: int | None
    # What the command printed, and what the kernel did.
    output: str
    console: str
    # What the guest left in /out.
    files: Path
    # Why the run has failed whatever the status: a kernel warning, a lost guest or a breach.
    trouble: str | None
    # On a machine with check_order, if the guest gave a verdict.
    accesses: order.Report | None = None

    def exit_status(self) -> int:
        """Return the command's status, unless there was trouble."""
        if self.trouble or self.status is None:
            raise host.Error(f"{self.trouble}\nThe whole log is {self.files.parent}/console.log")
        return self.status


def _kernel_options(machine: Machine, image: Path, initrd: Path) -> list[str | Path]:
    arguments = f"{BOOT_ARGUMENTS} {machine.append}"
    if not machine.xen:
        return ["-kernel", image, "-initrd", initrd, "-append", arguments]
    # Xen has the first UART, and passes dom0's console on to it. QEMU reads ",," as a comma.
    arguments = arguments.replace("ttyAMA0", "hvc0").replace(",", ",,")
    return [
        *("-kernel", xen(), "-append", f"dom0_mem={machine.memory}M"),
        *("-device", f"guest-loader,addr={DOM0_KERNEL:#x},kernel={image},bootargs={arguments}"),
        *("-device", f"guest-loader,addr={DOM0_INITRD:#x},initrd={initrd}"),
    ]


def _boot_options(machine: Machine, image: Path, initrd: Path, logs: Path) -> list[str | Path]:
    return [
        *_kernel_options(machine, image, initrd),
        *("-serial", f"file:{logs}/console.log", "-serial", "file:/dev/stdout"),
        *("-chardev", f"file,id=verdict,path={logs}/out.tar"),
        *("-device", "virtio-serial-device", "-device", "virtserialport,chardev=verdict"),
    ]


def _command_line(machine: Machine, folder: Path) -> list[str | Path]:
    image = kernels.get(machine.kernel).image
    command = machine.board() + _boot_options(machine, image, folder / "initramfs", folder)
    if machine.pmu_node != "one" or machine.idle:
        devicetree.build(machine, folder / "dtb")
        command += ["-dtb", folder / "dtb"]
    if machine.counters is not None:
        command += ["-device", f"loader,cpu-num=0,file={counter_limiter(machine.counters, folder)}"]
    if machine.acpi:
        command += ["-bios", uefi()]
    if machine.check_order:
        command += order.qemu_options(folder / "order.log")
    return [*command, *machine.qemu_args]


def _emulate(
    machine: Machine, folder: Path, timeout: int, echo: TextIO | None
) -> tuple[str, str | None]:
    """Return QEMU's output, and what cut it short, if anything did."""
    lines = []
    with subprocess.Popen(
        _command_line(machine, folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as qemu:
        _running.add(qemu)
        if _stopping.is_set():
            qemu.kill()
        causes = []

        def give_up(cause: str) -> None:
            causes.append(cause)
            qemu.kill()

        def check_console() -> None:
            if not (folder / "console.log").stat().st_size:
                give_up(f"the kernel printed nothing in {SILENCE} s; it may not run on QEMU's virt")

        timers = [
            threading.Timer(timeout, give_up, [f"it timed out after {timeout} s"]),
            threading.Timer(SILENCE, check_console),
        ]
        for timer in timers:
            timer.start()
        try:
            for line in qemu.stdout or ():
                lines.append(line)
                if echo:
                    print(line, end="", file=echo, flush=True)
            qemu.wait()
            return "".join(lines), next(iter(causes), None)
        finally:
            for timer in timers:
                timer.cancel()
            qemu.kill()
            _running.remove(qemu)


def stop_all() -> None:
    """End the guests of other threads, now and to come: a signal does not unwind those."""
    _stopping.set()
    for qemu in list(_running):
        qemu.kill()


def _emulate_in_kvm(
    machine: Machine, folder: Path, timeout: int, echo: TextIO | None
) -> tuple[str, str | None]:
    """As _emulate(), with a second QEMU inside the first. The guest's logs end up in folder."""
    qemu = "qemu-system-aarch64 -nodefaults -display none -no-reboot -M virt,gic-version=3"
    cpu = "host" if machine.guest_pmu else "host,pmu=off"
    options = _boot_options(machine, Path("/Image"), Path("/initramfs"), Path("/out"))
    command = f"{qemu} -accel kvm -cpu {cpu} {shlex.join(map(str, [*machine.size(), *options]))}"
    traps = [] if machine.kvm_host else [KVM_TRAPS]
    files = {"/Image": kernels.get(machine.kernel).image, "/initramfs": folder / "initramfs"}
    hypervisor = Machine(
        kernel=machine.kvm_host or Machine.kernel,
        cpu=machine.cpu,
        smp=machine.cpus,
        icount=machine.icount,
        memory=2 * machine.memory,
        kvm=True,
        qemu_args=machine.qemu_args,
    )
    outer = boot(
        hypervisor,
        Payload(files=files, packages=["qemu-system-arm"], driver=False, modules=traps),
        f"insmod /kvm_traps.ko && {command}" if traps else command,
        folder / "hypervisor",
        timeout,
        echo,
    )
    for log in outer.files.glob("[!.]*"):
        log.replace(folder / log.name)
    return outer.output, outer.trouble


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
    if machine.check_order:
        if machine.is_kvm_guest or machine.xen:
            raise host.Error("the order of accesses cannot be checked under a hypervisor")
        command = order.saving_symbols(command)
    modules = initramfs.build(machine.kernel, payload, command, folder / "initramfs")
    emulate = _emulate_in_kvm if machine.is_kvm_guest else _emulate
    try:
        output, trouble = emulate(machine, folder, timeout, echo)
    finally:
        (folder / "initramfs").unlink()

    # Xen adds a carriage return to the one that dom0 sends.
    console = log.read_bytes().decode(errors="replace").replace("\r", "")
    status, taints = _verdict(folder)
    if status is None:
        last_words = "\n".join(console.splitlines()[-10:] + output.splitlines()[-10:])
        trouble = f"the guest gave no verdict: {trouble or 'it stopped'}\n{last_words}"
    elif taints & BAD_TAINTS:
        trouble = f"the kernel is tainted by a fault: {taints:#x}"
    trouble = kernel_trouble(console) or trouble

    accesses = None
    if machine.check_order and status is not None:
        symbols = (folder / "out/.kallsyms").read_text()
        accesses = order.Report(folder / "order.log", [*modules, *payload.programs()], symbols)
        trouble = trouble or "\n".join(map(str, accesses.breaches())) or None
    return Outcome(status, output, console, folder / "out", trouble, accesses)
