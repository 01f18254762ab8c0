# SPDX-License-Identifier: GPL-2.0-only
"""The ways to install: make install, Debian's packages, and a place in a kernel tree."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from vmtest import CROSS_COMPILE, TOP, Job, Machine, Payload, Tester, debian, host, kernels

HOST_PACKAGES = ["git", "pkgconf"]
DEB_PACKAGES = ["build-essential", "debhelper", "dh-dkms", "lintian", "linux-source-6.12", "rsync"]
DIFF_PACKAGES = ["libcsv-dev", "libjansson-dev"]
TRACE_PACKAGES = ["libdw-dev", "libelf-dev", "libiberty-dev", "libopencsd-dev", "libzstd-dev"]
# What "make deb" builds for any architecture and profile.
COMMON_PACKAGES = ["el0pmu-dkms", "el0pmu-tools", "libel0pmu-dev", "libel0pmu0"]

TESTS = TOP / "packaging/tests"
VERSION = (TOP / "VERSION").read_text().strip()
TIMEOUT = 4 * 3600

# The guest: Debian's essential packages that get used, and what the manual says to install.
SUITE = "bookworm"
SYSTEM = """
    base-files base-passwd bash coreutils dash diffutils dpkg findutils grep gzip libc-bin mawk
    passwd sed systemd sysvinit-utils util-linux
    ccache dkms gcc git libc6-dev make openssl pkgconf rsync
"""
FIRST_KERNEL, SECOND_KERNEL = "6.12", "6.1"
CCACHE = host.CACHE / "guest-ccache"


def destdir(t: Tester) -> None:
    t.host(TESTS / "destdir.sh", t.folder)


def build_packages(t: Tester, names: Sequence[str], *settings: str) -> list[Path]:
    """Run "make deb", which must give these packages and nothing for lintian to say."""
    t.write(host.call("make", "deb", f"O={t.folder}", *settings, cwd=TOP))
    debs = sorted(deb for deb in t.folder.glob("deb/*.deb") if "-dbgsym_" not in deb.name)
    built = [deb.name.rsplit("_", 1)[0] for deb in debs]
    t.check("the packages", built == sorted(f"{name}_{VERSION}" for name in names), str(built))
    [changes] = t.folder.glob("deb/*.changes")
    t.host("lintian", "--allow-root", "--fail-on=error,warning", changes, name="lintian")
    return debs


def native_packages(t: Tester) -> None:
    host.install([*DEB_PACKAGES, *DIFF_PACKAGES, *TRACE_PACKAGES])
    names = [*COMMON_PACKAGES, "el0pmu-diff", "el0pmu-trace"]
    build_packages(t, names, "DEB_BUILD_PROFILES=pkg.el0pmu.noselftests")


def dpkg_database(packages: Sequence[str]) -> Path:
    """Return a /var/lib/dpkg in which these packages are installed, and own no files."""

    def fill(folder: Path) -> None:
        (folder / "info").mkdir()
        with (folder / "status").open("w") as status:
            for deb in debian.Archive(SUITE).download(packages):
                control = host.call("dpkg-deb", "--field", deb)
                print(f"Status: install ok installed\n{control}", file=status)
                (folder / "info" / f"{deb.name.split('_')[0]}.list").touch()

    return host.cached(f"dpkg-{SUITE}-{host.digest(packages)}", fill)


def follow_the_manual(t: Tester, route: str, files: dict[str, Path]) -> None:
    """Run guest.sh on a Debian system, then boot the kernel that it built for second."""
    archive = debian.Archive(SUITE)
    first, second = (kernels.get(name).release for name in (FIRST_KERNEL, SECOND_KERNEL))
    late = f"linux-headers-{second}"
    needed = archive.closure([*SYSTEM.split(), f"linux-headers-{first}", late])
    # The kernel's own modules would only slow depmod down.
    packages = [p for p in needed if not p.startswith(("linux-image-", f"{late}="))]

    with host.locked(CCACHE):
        CCACHE.mkdir(exist_ok=True)
        shutil.copytree(CCACHE, t.folder / "ccache")
    files = {
        **files,
        "/guest": host.HARNESS / "guest",
        "/out/ccache": t.folder / "ccache",
        "/srv/readme.c": TOP / "examples/readme.c",
        "/srv/second-kernel.deb": archive.download([late])[0],
        "/srv/tests": TESTS,
        "/var/lib/dpkg": dpkg_database(packages),
    }
    # Only with icount does QEMU count the example's instructions.
    machine = Machine(FIRST_KERNEL, cpu="cortex-a53", icount=True, memory=3072)
    payload = Payload(files, packages, SUITE, driver=False)
    command = f"/srv/tests/guest.sh {route} {VERSION} {second}"
    out = t.guest(machine, command, payload, timeout=TIMEOUT).files
    if (out / "ccache").exists():
        with host.locked(CCACHE):
            shutil.rmtree(CCACHE)
            shutil.move(out / "ccache", CCACHE)

    payload = Payload({"/el0pmu.ko": out / "second-kernel.ko"}, driver=False)
    command = "insmod /el0pmu.ko && cat /sys/bus/event_source/devices/el0pmu/type"
    t.guest(Machine(SECOND_KERNEL), command, payload, name="the new kernel loads its module")


def repository(t: Tester) -> Path:
    """Return a git repository of the project as it is now, with what is not yet committed."""
    folder = t.folder / "el0pmu.git"
    git = ("git", f"--git-dir={folder}", "-c", "user.name=test", "-c", "user.email=test@localhost")
    host.call("git", "init", "--bare", folder)
    host.call(*git, f"--work-tree={TOP}", "add", "--all", cwd=TOP)
    host.call(*git, f"--work-tree={TOP}", "commit", "--no-gpg-sign", "--message=Snapshot")
    return folder


def from_packages(t: Tester) -> None:
    host.install(DEB_PACKAGES)
    # el0pmu-diff and el0pmu-trace would need arm64 libraries on the host.
    settings = [f"CROSS_COMPILE={CROSS_COMPILE}", "DEB_BUILD_PROFILES=pkg.el0pmu.notrace"]
    debs = build_packages(t, [*COMMON_PACKAGES, "el0pmu-selftests"], *settings)
    files = {f"/srv/packages/{deb.name}": deb for deb in debs}
    source = {f"/srv/source/{name}": TOP / name for name in ("Makefile", "VERSION", "packaging")}
    follow_the_manual(t, "packages", files | source)


def from_clone(t: Tester) -> None:
    kselftest = kernels.source() / "tools/testing/selftests"
    harness = ["kselftest.h", "kselftest_harness.h", "lib.mk"]
    files = {f"/srv/kselftest/{name}": kselftest / name for name in harness}
    follow_the_manual(t, "clone", files | {"/srv/el0pmu.git": repository(t)})


def in_kernel_tree(t: Tester) -> None:
    host.install([*kernels.BUILD_PACKAGES, "rsync"])
    tree, output = t.folder / "linux", t.folder / "output"
    debug = kernels.get("debug").headers
    # Links, not a copy. add-to-kernel replaces the files that it changes.
    host.call("cp", "--archive", "--symbolic-link", kernels.source(), tree)
    for _ in range(2):
        host.call(TOP / "packaging/add-to-kernel", tree)
    hooks = (tree / "drivers/perf/Kconfig").read_text().count("el0pmu")
    t.check("adding twice is adding once", hooks == 1)

    # The debug kernel's configuration and symbols save building a kernel around the module.
    output.mkdir()
    config = (debug / ".config").read_text()
    (output / ".config").write_text(f"{config}CONFIG_EL0PMU=m\nCONFIG_EL0PMU_KUNIT_TEST=y\n")
    (output / "vmlinux.o").symlink_to(debug / "vmlinux.o")
    make = (*kernels.MAKE, f"-C{tree}", f"O={output}")
    module = "drivers/perf/el0pmu/el0pmu.ko"
    t.write(host.call(*make, "olddefconfig", "modules_prepare"))
    warnings = host.call(*make, module)
    t.check("the driver builds", not re.search("warning", warnings, re.IGNORECASE), warnings)
    t.write(host.call(*make, "kselftest-install", "TARGETS=el0pmu"))
    listed = "el0pmu" in (tree / "tools/testing/selftests/Makefile").read_text()
    t.check("the selftests are among the default targets", listed)
    shutil.rmtree(tree)

    files = {"/el0pmu.ko": output / module, "/kselftest": output / "kselftest/kselftest_install"}
    command = "insmod /el0pmu.ko && EL0PMU_APPLICABLE=1 /kselftest/run_kselftest.sh"
    machine = Machine("debug", cpu="cortex-a53", icount=True)
    # kselftest's runner needs more of timeout(1) than busybox has.
    t.guest(machine, command, Payload(files, ["coreutils"], driver=False), timeout=TIMEOUT)


def jobs() -> Iterator[Job]:
    yield Job("destdir", destdir)
    yield Job("native-packages", native_packages, quick=False)
    yield Job("from-packages", from_packages, quick=False)
    yield Job("from-clone", from_clone, quick=False)
    yield Job("kernel-tree", in_kernel_tree, quick=False)
