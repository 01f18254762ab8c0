# SPDX-License-Identifier: GPL-2.0-only
"""What a guest has in it: busybox, the module, Debian's programs and the caller's files."""

import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import debian, host, kernels, modules

# Guests have the host's release, so that they can run what its compiler links. Only a host
# that is newer than any release needs sid. perf 6.12 is in the backports of bookworm.
RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
USERLAND = {"bookworm": "bookworm-backports", "forky": "sid", "sid": "sid"}.get(RELEASE, "trixie")

BASE_PACKAGES = ["busybox-static"]
BASE_LIBRARIES = ["libc.so.6", "libm.so.6", "libgcc_s.so.1"]
# In the order of loading. They carry the verdict.
PORT_MODULES = ["virtio_ring", "virtio", "virtio_mmio", "virtio_console"]


@dataclass(frozen=True)
class Payload:
    # Path in the guest: file or folder on the host.
    files: Mapping[str, Path] = field(default_factory=dict)
    # arm64 packages, which come with the shared libraries that they link to.
    packages: Sequence[str] = ()
    suite: str = USERLAND
    # Whether to build /el0pmu.ko, from which source tree, and with which variables for make.
    driver: bool = True
    driver_tree: Path = modules.DRIVER_TREE
    driver_options: Sequence[str] = ()
    # Folders of the project with more modules to build. They appear as /NAME.ko.
    modules: Sequence[str] = ()

    def programs(self) -> list[Path]:
        paths = (path for top in self.files.values() for path in [top, *top.rglob("*")])
        return list(debian.elf_files(paths))


def _archive(root: Path, cpio: Path) -> None:
    script = 'find . | cpio --quiet -o -H newc -R 0:0 >"$0"'
    host.call("sh", "-c", script, cpio, cwd=root)


def _needed(files: Iterable[Path]) -> list[str]:
    programs = list(debian.elf_files(files))
    dynamic = host.call("readelf", "-d", *programs, stderr=subprocess.DEVNULL) if programs else ""
    return re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)


def _add_libraries(root: Path, sysroot: Path) -> None:
    available = {path.name: path for path in sysroot.glob("usr/lib/**/*.so*") if path.exists()}
    folder = root / "usr/lib/aarch64-linux-gnu"
    folder.mkdir(exist_ok=True)
    wanted = BASE_LIBRARIES + _needed(root.glob("usr/**/*"))
    while wanted:
        name = wanted.pop()
        if name in available and not (folder / name).exists():
            (folder / name).unlink(missing_ok=True)
            shutil.copy(available[name], folder / name)
            wanted += _needed([folder / name])
    loader = root / "usr/lib/ld-linux-aarch64.so.1"
    if not loader.exists():
        loader.symlink_to(folder.name + "/" + loader.name)


def _userland(suite: str, packages: Sequence[str]) -> Path:
    names = sorted({*BASE_PACKAGES, *packages})
    archive = debian.Archive(suite)

    def fill(folder: Path) -> None:
        root = folder / "root"
        debian.unpack(archive.download(names), root)
        for unused in ("doc", "man", "locale"):
            shutil.rmtree(root / "usr/share" / unused, ignore_errors=True)
        _add_libraries(root, archive.sysroot([*names, "libc6"]))
        _archive(root, folder / "cpio")
        shutil.rmtree(root)

    return host.cached(f"userland-{suite}-{host.digest(names)}", fill) / "cpio"


def _port_modules(kernel: kernels.Kernel, folder: Path) -> None:
    folder.mkdir()
    for order, name in enumerate(PORT_MODULES):
        for module in kernel.drivers.glob(f"[cv]*/{name}.ko*"):
            # zstdcat reads each of the kernel's compressions, and passes a plain file through.
            host.call("sh", "-c", 'zstdcat "$0" >"$1"', module, folder / f"{order}-{name}.ko")


def _built_modules(kernel: str, payload: Payload) -> Iterator[Path]:
    builds: list[tuple[str, Sequence[str]]] = [(folder, ()) for folder in payload.modules]
    if payload.driver:
        builds.append((".", payload.driver_options))
    for folder, options in builds:
        built, warnings = modules.build(kernel, folder, options, payload.driver_tree)
        sys.stderr.write(warnings)
        yield from built


def build(kernel: str, payload: Payload, command: str, output: Path) -> list[Path]:
    """Write an initramfs that runs a shell command. Return the modules that were built for it."""
    root = output.with_suffix(".root")
    debian.make_root(root)
    shutil.copy(host.HARNESS / "guest/init", root)
    (root / "command").write_text(command + "\n")
    _port_modules(kernels.get(kernel), root / "port-modules")
    built = list(_built_modules(kernel, payload))
    for module in built:
        shutil.copy(module, root)

    for name, source in payload.files.items():
        target = root / name.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        elif source.exists():
            shutil.copy(source, target)
        else:
            raise host.Error(f"cannot put {source} in the guest: there is no such file")

    # The kernel unpacks one archive over the other.
    own = output.with_suffix(".own")
    _archive(root, own)
    with output.open("wb") as whole:
        for part in (_userland(payload.suite, payload.packages), own):
            with part.open("rb") as file:
                shutil.copyfileobj(file, whole)
    own.unlink()
    shutil.rmtree(root)
    return built
