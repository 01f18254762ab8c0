# SPDX-License-Identifier: GPL-2.0-only
"""Finds the parts of a user's own kernel, and checks that the harness can boot it."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import debian, host

# option: (the values that will do, what needs it)
NEEDED = {
    "ARM64": ("y", "the driver"),
    "MODULES": ("y", "the driver"),
    "PERF_EVENTS": ("y", "the driver"),
    "TRACEPOINTS": ("y", "the driver"),
    "MODULE_SIG_FORCE": ("n", "an unsigned module"),
    "ARM_GIC_V3": ("y", "QEMU's interrupt controller"),
    "SERIAL_AMBA_PL011": ("y", "QEMU's serial ports"),
    "SERIAL_AMBA_PL011_CONSOLE": ("y", "the kernel's log"),
    "PRINTK": ("y", "the kernel's log"),
    "VIRTIO_MMIO": ("ym", "the guest's verdict"),
    "VIRTIO_CONSOLE": ("ym", "the guest's verdict"),
    "BLK_DEV_INITRD": ("y", "the guest's files"),
    "DEVTMPFS": ("y", "the guest's files"),
    "PROC_SYSCTL": ("y", "the guest's files"),
    "SYSFS": ("y", "the guest's files"),
    "BINFMT_ELF": ("y", "the guest's programs"),
    "BINFMT_SCRIPT": ("y", "the guest's programs"),
    "FUTEX": ("y", "the selftests"),
    "MULTIUSER": ("y", "the selftests"),
    "MODULE_UNLOAD": ("y", "the selftests"),
    "HOTPLUG_CPU": ("y", "the selftests"),
    "HW_PERF_EVENTS": ("y", "the selftests"),
    "CGROUP_PERF": ("y", "the torture"),
    "KALLSYMS": ("y", "the check of register order"),
}
# What Kbuild's own programs link to. The newest release can run those of older ones.
KBUILD_LIBRARIES = ("trixie", ["libc6", "libdw1t64", "libelf1t64", "libssl3t64"])
# The offset of e_machine in an ELF file, and its value for arm64.
E_MACHINE, AARCH64 = 18, 183


@dataclass(frozen=True)
class Parts:
    image: Path
    headers: Path
    drivers: Path
    # Without the CONFIG_ of each name.
    config: dict[str, str]


def _headers(folder: Path) -> Path:
    places = [folder, *folder.glob("usr/src/*"), *folder.glob("usr/src/kernels/*")]
    found = [place for place in places if (place / "Module.symvers").exists()]
    if not found:
        raise host.Error(
            f"{folder} has no Module.symvers. Build the tree with 'make Image modules', "
            "or unpack the kernel's headers package there too."
        )
    if len(found) > 1:
        raise host.Error(f"{folder} has several kernels: {', '.join(p.name for p in found)}")
    return found[0]


def _image(folder: Path) -> Path:
    for pattern in ("arch/arm64/boot/Image", "boot/vmlinu[xz]*", "**/lib/modules/*/vmlinuz"):
        for file in folder.glob(pattern):
            return file
    raise host.Error(f"{folder} has no arch/arm64/boot/Image and no vmlinuz")


def _config(headers: Path) -> dict[str, str]:
    text = (headers / "include/config/auto.conf").read_text()
    config = dict(re.findall(r"^CONFIG_(\w+)=(.*)", text, re.MULTILINE))
    wrong = [
        f"  CONFIG_{name}={values[0]}, for {user}"
        for name, (values, user) in NEEDED.items()
        if config.get(name, "n") not in values
    ]
    if wrong:
        raise host.Error("\n".join([f"{headers} cannot be tested in QEMU. It needs:", *wrong]))
    return config


def _is_for_arm64(program: Path) -> bool:
    return program.read_bytes()[E_MACHINE] == AARCH64


def _emulate_programs(root: Path) -> None:
    """Replace each of Kbuild's arm64 programs with a script that runs it in QEMU."""
    qemu = debian.host_tools("bookworm-backports", ["qemu-user"]) / "usr/bin/qemu-aarch64"
    suite, packages = KBUILD_LIBRARIES
    command = shlex.join(map(str, [qemu, "-L", debian.Archive(suite).sysroot(packages)]))
    for program in list(debian.elf_files(root.glob("**/scripts/**/*"))):
        if os.access(program, os.X_OK) and _is_for_arm64(program):
            original = shlex.quote(str(program.rename(f"{program}.arm64")))
            # Debian's modpost finds its other half by its own name.
            program.write_text(f'#!/bin/sh\nexec {command} -0 "$0" {original} "$@"\n')
            program.chmod(0o755)


def _usable_copy(folder: Path, headers: Path) -> Path:
    """Packages expect to be at the root, and on arm64. The user's files stay as they are."""
    # Of a built tree, Kbuild needs no object. Of packages, it needs none of the modules.
    unused = shutil.ignore_patterns(".git", "*.o", "*.cmd", "*.ko", "*.ko.*", "vmlinu[xz]*")

    def fill(root: Path) -> None:
        host.note(f"copying the headers of {folder}")
        if headers != folder:
            debian.make_root(root)
        shutil.copytree(folder, root, symlinks=True, ignore=unused, dirs_exist_ok=True)
        if headers != folder:
            debian.confine_links(root)
        for makefile in root.glob("usr/src/*/Makefile"):
            makefile.write_text(makefile.read_text().replace(" /usr/src/", f" {root}/usr/src/"))
        if host.ARCH != "arm64":
            _emulate_programs(root)

    built = (headers / "Module.symvers").stat().st_mtime
    copy = host.cached(f"headers-{host.digest(folder, built)}", fill)
    return copy / headers.relative_to(folder)


def examine(folder: Path) -> Parts:
    if not folder.is_dir():
        raise host.Error(f"there is no folder {folder}")
    headers = _headers(folder)
    config, image = _config(headers), _image(folder)
    drivers = folder / "drivers"
    if headers != folder:
        drivers = next(folder.glob("**/lib/modules/*/kernel/drivers"), drivers)
    for option, module in (
        ("VIRTIO_MMIO", "virtio/virtio_mmio"),
        ("VIRTIO_CONSOLE", "char/virtio_console"),
    ):
        if config[option] == "m" and not any(drivers.glob(f"{module}.ko*")):
            raise host.Error(f"{folder} has no {module}.ko; unpack the kernel's modules there too")
    if headers != folder or (
        host.ARCH != "arm64" and _is_for_arm64(folder / "scripts/mod/modpost")
    ):
        headers = _usable_copy(folder, headers)
    return Parts(image, headers, drivers, config)
