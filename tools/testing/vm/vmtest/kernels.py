# SPDX-License-Identifier: GPL-2.0-only
"""The kernels: Debian's own, unmodified, and a debug kernel built from Debian's source."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import debian, host

# name: (suite, what follows linux-image- and linux-headers- in the meta-packages, GCC)
STOCK = {
    "5.10": ("bullseye", "arm64", 10),
    "6.1": ("bookworm", "arm64", 12),
    "6.1-rt": ("bookworm", "rt-arm64", 12),
    "6.12": ("bookworm", "6.12-arm64", 12),
    "6.12-rt": ("bookworm", "6.12-rt-arm64", 12),
    "6.12-16k": ("bookworm", "6.12-arm64-16k", 12),
    "7.3": ("trixie-backports", "arm64", 14),
}
NAMES = [*STOCK, "debug"]
# One kernel of each version.
VERSIONS = ["5.10", "6.1", "6.12", "7.3"]

MAKE = ("make", "-s", f"-j{host.CPUS}", "ARCH=arm64", f"CROSS_COMPILE={host.CROSS_COMPILE}")
BUILD_PACKAGES = [*host.COMPILER, "bc", "bison", "flex", "perl"]


@dataclass(frozen=True)
class Kernel:
    image: Path
    headers: Path
    # The command that runs Kbuild with this kernel's compiler.
    make: tuple[str, ...]
    modules: Path | None = None

    @property
    def release(self) -> str:
        return (self.headers / "include/generated/utsrelease.h").read_text().split('"')[1]


def source() -> Path:
    """Return the 6.12 source, which also has checkpatch, kernel-doc and kselftest."""

    def fill(folder: Path) -> None:
        host.note("fetching the source of Linux 6.12")
        [deb] = debian.Archive("bookworm").download(["linux-source-6.12"])
        script = """dpkg-deb --fsys-tarfile "$0" | tar -xO --wildcards '*/linux-source-*.tar.xz' |
            xz -dT0 | tar -x --no-same-owner --strip-components=1"""
        host.call("bash", "-o", "pipefail", "-c", script, deb, cwd=folder)

    return host.cached("linux-source", fill)


def _debug() -> Kernel:
    fragment = host.HARNESS / "debug.config"
    wanted = re.findall(r"^CONFIG_.*", fragment.read_text(), re.MULTILINE)

    def fill(folder: Path) -> None:
        host.install(BUILD_PACKAGES)
        make = (*MAKE, f"-C{source()}", f"O={folder}")
        host.note("building the debug kernel, once; this takes about 10 minutes of CPU time")
        host.call(*make, f"KCONFIG_ALLCONFIG={fragment}", "allnoconfig")
        if lost := set(wanted) - set((folder / ".config").read_text().splitlines()):
            raise host.Error(f"{fragment}: Kconfig dropped {' '.join(sorted(lost))}")
        host.call(*make, "Image", "modules")

    folder = host.cached(f"linux-debug-{host.digest(sorted(wanted))}", fill)
    return Kernel(folder / "arch/arm64/boot/Image", folder, MAKE)


def _stock(name: str) -> Kernel:
    suite, flavour, gcc = STOCK[name]

    def fill(root: Path) -> None:
        host.note(f"fetching Debian's Linux {name}")
        archive = debian.Archive(suite)
        needed = archive.closure([f"linux-image-{flavour}", f"linux-headers-{flavour}"])
        parts = [p for p in needed if re.match(r"linux-(image|binary|modules|headers|base)-", p)]
        debian.unpack(archive.download(parts), root)

        # The headers come with build programs for arm64; the host needs its own.
        [kbuild] = [p.split("=")[0] for p in needed if p.startswith("linux-kbuild-")]
        programs = debian.host_tools(suite, [kbuild])
        (root / "usr/lib" / kbuild).symlink_to(programs / "usr/lib" / kbuild)
        for makefile in root.glob("usr/src/*arm64*/Makefile"):
            makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))

    root = host.cached(f"linux-{name}", fill)
    # Modules are built with the compiler that built the kernel, as DKMS does.
    package = f"gcc-{gcc}" if host.ARCH == "arm64" else f"gcc-{gcc}-aarch64-linux-gnu"
    compiler = debian.host_tools(suite, [package]) / "usr/bin"
    pahole = next(root.glob("usr/lib/linux-kbuild-*")).readlink().parents[1] / "bin"
    path = f"PATH={compiler}:{pahole}:{os.environ['PATH']}"
    options = (f"CC={host.CROSS_COMPILE}gcc-{gcc}", "CONFIG_DEBUG_INFO_BTF_MODULES=")
    [modules] = root.glob("usr/lib/modules/*")
    return Kernel(
        image=next(file for file in root.rglob("vmlinuz*") if file.is_file()),
        headers=next(root.glob("usr/src/*arm64*")),
        make=("env", path, *MAKE, *options),
        modules=modules,
    )


def get(name: str) -> Kernel:
    """Return a kernel, which is fetched or built on first use."""
    if name not in NAMES:
        raise host.Error(f"there is no kernel {name}; choose from {', '.join(NAMES)}")
    return _debug() if name == "debug" else _stock(name)
