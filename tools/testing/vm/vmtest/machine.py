# SPDX-License-Identifier: GPL-2.0-only
"""The emulated machines, as QEMU command lines."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import debian, host, kernels

# How the firmware describes the PMU.
PMU_NODES = ("one", "clusters", "no-irq", "dead-irq", "none")

BOOT_ARGUMENTS = (
    "console=ttyAMA0 loglevel=7 panic=-1 oops=panic cryptomgr.notests printk.devkmsg=on "
    # A busy host must not look like a stuck guest.
    "rcupdate.rcu_cpu_stall_timeout=300 watchdog_thresh=60"
)
# For long searches. KASLR turns on page table isolation, which slows QEMU by a fifth.
WITHOUT_KPTI = "kpti=off"


@dataclass(frozen=True)
class Machine:
    kernel: str = "6.12"
    # As for QEMU's -cpu: cortex-a53, neoverse-n1, max, "max,pmu=off"...
    cpu: str = "max"
    # The number of cores, and of the CPUs that SMT makes of each.
    smp: int = 1
    threads: int = 1
    # One instruction is one cycle and one nanosecond, and instructions are counted.
    icount: bool = False
    memory: int = 1024
    # One of PMU_NODES. "clusters" gives each half of the CPUs a PMU of its own, and
    # "dead-irq" names an interrupt that the PMU never raises.
    pmu_node: str = "one"
    # Leave the kernel only this many of the six event counters.
    counters: int | None = None
    # Offer an idle state around which the kernel saves and restores registers.
    idle: bool = False
    # Start the kernel at EL2, so that it has /dev/kvm.
    kvm: bool = False
    # Be a KVM guest of a kernel on this machine. The next two settings imply it.
    in_kvm: bool = False
    # The host's kernel, which then runs as Debian ships it. With none named, the host stands
    # in for silicon: it is 6.12 with guest/kvm-traps, which also hides the faults of a host.
    kvm_host: str | None = None
    # Whether KVM gives the guest a virtual PMU.
    guest_pmu: bool = True
    # Be dom0 of Xen 4.17, which advertises a PMU and provides none.
    xen: bool = False
    acpi: bool = False
    # Fail if our code breaks the architecture's rules for the PMU's registers; see order.py.
    check_order: bool = False
    append: str = ""
    qemu_args: Sequence[str] = ()

    @property
    def cpus(self) -> int:
        return self.smp * self.threads

    @property
    def is_kvm_guest(self) -> bool:
        return self.in_kvm or self.kvm_host is not None or not self.guest_pmu

    def size(self) -> list[str]:
        """Return QEMU's options for the CPUs and the memory."""
        # Xen keeps half for itself and for the images that it loads.
        memory = self.memory * (2 if self.xen else 1)
        return ["-smp", f"{self.cpus},threads={self.threads}", "-m", str(memory)]

    def board(self) -> list[str | Path]:
        """Return the command line of the hardware, with nothing to boot."""
        el2 = self.kvm or self.xen or self.counters is not None
        # Linux cannot put QEMU's GICv3 redistributors to sleep.
        board = f"virt,gic-version={2 if self.idle else 3},virtualization={'on' if el2 else 'off'}"
        # Pointer authentication's own algorithm is very slow to emulate.
        cpu = self.cpu + (",pauth-impdef=on" if self.cpu.startswith("max") else "")
        if self.cpu.startswith("max") and self.counters is not None:
            # The hypervisor that hides counters leaves these trapped.
            cpu += ",sve=off,sme=off"
        command: list[str | Path] = [qemu(), "-nodefaults", "-display", "none", "-no-reboot"]
        command += ["-M", board, "-cpu", cpu, *self.size()]
        if self.icount:
            command += shlex.split("-icount shift=0,sleep=off -rtc clock=vm")
        return command


def narrow_cpu(kernel: str) -> str:
    """Return a core with 32-bit event counters that can boot this kernel."""
    may_have_16k_pages = kernel.endswith("-16k") or kernel == kernels.YOURS
    return "neoverse-n1" if may_have_16k_pages else "cortex-a53"


def qemu() -> Path:
    root = debian.host_tools("bookworm-backports", ["qemu-system-arm"])
    return root / "usr/bin/qemu-system-aarch64"


def uefi() -> Path:
    return debian.Archive("bookworm").sysroot(["qemu-efi-aarch64"]) / (
        "usr/share/qemu-efi-aarch64/QEMU_EFI.fd"
    )


def xen() -> Path:
    root = debian.Archive("bookworm").sysroot(["xen-hypervisor-4.17-arm64"])
    return root / "boot/xen-4.17-arm64"


def counter_limiter(counters: int, folder: Path) -> Path:
    """Build the hypervisor that hides event counters. It runs from flash, out of harm's way."""
    program = folder / "limit-counters"
    source = host.HARNESS / "guest/limit-counters.S"
    flags = ["-nostdlib", "-static", "-Wl,-n,-Ttext=0x1000,--build-id=none"]
    host.call(f"{host.CROSS_COMPILE}gcc", *flags, f"-DCOUNTERS={counters}", "-o", program, source)
    return program
