# SPDX-License-Identifier: GPL-2.0-only
"""The kernels: Debian's own, unmodified, two built from Debian's source, and the user's."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import debian, foreign, host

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
# Each has the options of guest.config and NAME.config. name: the version of clang, or 0 for GCC
BUILT = {"debug": 0, "clang": 16}
NAMES = [*STOCK, *BUILT]
# The name that adopt() adds to those.
YOURS = "yours"
# One kernel of each version.
VERSIONS = ["5.10", "6.1", "6.12", "7.3"]

MAKE = ("make", "-s", f"-j{host.CPUS}", "ARCH=arm64", f"CROSS_COMPILE={host.CROSS_COMPILE}")
# The suite that has each version of GCC.
GCC_SUITES = {
    9: "bullseye",
    10: "bullseye",
    11: "bookworm",
    12: "bookworm",
    13: "trixie",
    14: "trixie",
}
BUILD_PACKAGES = [*host.COMPILER, "bc", "bison", "flex", "perl"]
# BTF would need the kernel's vmlinux, which packages lack.
NO_BTF = "CONFIG_DEBUG_INFO_BTF_MODULES="
# For order.py. Debian's kernels have this anyway.
SOURCE_LINES = "CFLAGS_MODULE=-g"


@dataclass(frozen=True)
class Kernel:
    image: Path
    headers: Path
    # The command that runs Kbuild with this kernel's compiler, as DKMS does.
    make: tuple[str, ...]
    # Where its modules are, in folders such as char and virtio.
    drivers: Path

    @property
    def release(self) -> str:
        return (self.headers / "include/generated/utsrelease.h").read_text().split('"')[1]


_adopted: dict[str, Kernel] = {}


def source() -> Path:
    """Return the 6.12 source, which also has checkpatch, kernel-doc and kselftest."""

    def fill(folder: Path) -> None:
        host.note("fetching the source of Linux 6.12")
        [deb] = debian.Archive("bookworm").download(["linux-source-6.12"])
        script = """dpkg-deb --fsys-tarfile "$0" | tar -xO --wildcards '*/linux-source-*.tar.xz' |
            xz -dT0 | tar -x --no-same-owner --strip-components=1"""
        host.call("bash", "-o", "pipefail", "-c", script, deb, cwd=folder)

    return host.cached("linux-source", fill)


def _with_clang(version: int) -> tuple[str, ...]:
    host.install(f"{tool}-{version}" for tool in ("clang", "lld", "llvm"))
    return (*MAKE, f"LLVM=-{version}")


def _with_gcc(suite: str, version: int, *path: Path) -> tuple[str, ...]:
    package = f"gcc-{version}" if host.ARCH == "arm64" else f"gcc-{version}-aarch64-linux-gnu"
    folders = [debian.host_tools(suite, [package]) / "usr/bin", *path, os.environ["PATH"]]
    compiler = f"CC={host.CROSS_COMPILE}gcc-{version}"
    return ("env", f"PATH={':'.join(map(str, folders))}", *MAKE, compiler)


def _built(name: str) -> Kernel:
    fragments = "".join((host.HARNESS / f"{n}.config").read_text() for n in ("guest", name))
    wanted = re.findall(r"^CONFIG_.*", fragments, re.MULTILINE)
    make = _with_clang(BUILT[name]) if BUILT[name] else MAKE

    def fill(folder: Path) -> None:
        host.install(BUILD_PACKAGES)
        build = (*make, f"-C{source()}", f"O={folder}")
        host.note(f"building the {name} kernel, once; this takes about 10 minutes of CPU time")
        (folder / "wanted.config").write_text(fragments)
        host.call(*build, f"KCONFIG_ALLCONFIG={folder}/wanted.config", "allnoconfig")
        if lost := set(wanted) - set((folder / ".config").read_text().splitlines()):
            raise host.Error(f"the {name} kernel: Kconfig dropped {' '.join(sorted(lost))}")
        host.call(*build, "Image", "modules")

    folder = host.cached(f"linux-{name}-{host.digest(sorted(wanted))}", fill)
    image = folder / "arch/arm64/boot/Image"
    return Kernel(image, folder, (*make, SOURCE_LINES), folder / "drivers")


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
    pahole = next(root.glob("usr/lib/linux-kbuild-*")).readlink().parents[1] / "bin"
    [modules] = root.glob("usr/lib/modules/*")
    return Kernel(
        image=next(file for file in root.rglob("vmlinuz*") if file.is_file()),
        headers=next(root.glob("usr/src/*arm64*")),
        make=(*_with_gcc(suite, gcc, pahole), NO_BTF),
        drivers=modules / "kernel/drivers",
    )


def adopt(folder: Path) -> str:
    """Take on a built tree, or unpacked kernel and headers packages. Return the kernel's name."""
    found = foreign.examine(folder.expanduser().resolve())
    clang, gcc = (int(found.config.get(f"{c}_VERSION", 0)) // 10000 for c in ("CLANG", "GCC"))
    host.install(host.COMPILER)
    system = int(host.call(f"{host.CROSS_COMPILE}gcc", "-dumpversion").split(".")[0])
    if clang:
        make = _with_clang(clang)
    elif gcc == system:
        make = MAKE
    else:
        nearest = min(GCC_SUITES, key=lambda version: abs(version - gcc))
        make = _with_gcc(GCC_SUITES[nearest], nearest)
    _adopted[YOURS] = Kernel(
        found.image, found.headers, (*make, NO_BTF, SOURCE_LINES), found.drivers
    )
    NAMES.append(YOURS)
    return YOURS


def choose(text: str) -> str:
    """Return the name of the kernel that a user means by a name or a folder."""
    if text in NAMES:
        return text
    if "/" not in text and not Path(text).is_dir():
        raise host.Error(f"there is no kernel {text}; give a folder or one of {', '.join(NAMES)}")
    return adopt(Path(text))


def get(name: str) -> Kernel:
    """Return a kernel, which is fetched or built on first use."""
    if name not in NAMES:
        raise host.Error(f"there is no kernel {name}; choose from {', '.join(NAMES)}")
    return _adopted.get(name) or (_built(name) if name in BUILT else _stock(name))
