# SPDX-License-Identifier: GPL-2.0-only
"""Packages from any Debian suite, fetched with private apt state and unpacked in the cache."""

import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from . import host

KEYRINGS = [f"/usr/share/keyrings/debian-archive-{k}.gpg" for k in ("keyring", "removed-keys")]
# The security archive drops the packages of a release that is out of support.
WITHOUT_SECURITY = ("bullseye", "sid")
LISTS_LIFETIME = 24 * 3600


def mirror(label: str, default: str) -> str:
    """Return the mirror that the system uses for one of Debian's archives."""
    found = host.call("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}")
    return next(iter(found.split()), f"http://deb.debian.org/{default}")


def sources(suite: str) -> str:
    release = suite.removesuffix("-backports")
    archives = {name: mirror("Debian", "debian") for name in (release, suite)}
    if release not in WITHOUT_SECURITY:
        archives[f"{release}-security"] = mirror("Debian-Security", "debian-security")
    # The index of a release that is out of support is no longer renewed.
    options = f"signed-by={','.join(KEYRINGS)} check-valid-until=no"
    return "".join(f"deb [{options}] {url} {name} main\n" for name, url in archives.items())


class Archive:
    """One suite, such as bookworm, bookworm-backports or sid, for one architecture."""

    # The suites that this run may not use, each with the reason.
    refused: ClassVar[dict[str, str]] = {}

    def __init__(self, suite: str, arch: str = "arm64") -> None:
        if suite in self.refused:
            raise host.Error(f"this run may not use {suite}: {self.refused[suite]}")
        self.suite = suite
        self.arch = arch
        self.state = host.CACHE / "apt" / f"{suite}-{arch}"

    def apt(self, tool: str, *arguments: str) -> str:
        """Run apt-get or apt-cache as on a system with nothing installed."""
        with host.locked(self.state):
            config = self.state / "apt.conf"
            updated = self.state / "updated"
            if not updated.exists() or time.time() - updated.stat().st_mtime > LISTS_LIFETIME:
                self._configure(config)
                host.call("apt-get", "-c", config, "update", "--error-on=any")
                updated.touch()
            if self.suite.endswith("-backports"):
                arguments = ("-t", self.suite, *arguments)
            return host.call(tool, "-c", config, *arguments, cwd=self.state / "archives")

    def _configure(self, config: Path) -> None:
        for folder in ("lists", "archives"):
            (self.state / folder / "partial").mkdir(parents=True, exist_ok=True)
        (self.state / "sources.list").write_text(sources(self.suite))
        # The system's proxy settings stay; its hooks and its idea of what is installed go.
        config.write_text(f"""
            #clear APT::Architectures;
            #clear APT::Update;
            #clear APT::Default-Release;
            #clear DPkg;
            APT::Architecture "{self.arch}";
            APT::Architectures {{ "{self.arch}"; }};
            APT::Install-Recommends "false";
            APT::Sandbox::User "root";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            Dir::Cache "{self.state}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::State "{self.state}";
            Dir::State::status "/dev/null";
            Dir::Etc::SourceList "{self.state}/sources.list";
            Dir::Etc::SourceParts "/dev/null";
            Dir::Etc::Preferences "/dev/null";
            Dir::Etc::PreferencesParts "{self.state}/lists/partial";
        """)

    def closure(self, packages: Iterable[str]) -> list[str]:
        """Return these packages and all that they depend on, as NAME=VERSION."""
        plan = self.apt("apt-get", "install", "--simulate", *packages)
        steps = [line.split() for line in plan.splitlines() if line.startswith("Inst ")]
        return [f"{step[1]}={step[2].lstrip('(')}" for step in steps]

    def download(self, packages: Sequence[str]) -> list[Path]:
        """Return the .deb files of just these packages."""
        self.apt("apt-get", "download", *packages)
        wanted = self.apt("apt-cache", "show", "--no-all-versions", *packages).splitlines()
        names, versions = (
            [line.split()[1] for line in wanted if line.startswith(field)]
            for field in ("Package:", "Version:")
        )
        present = {
            tuple(unquote(deb.name).split("_")[:2]): deb
            for deb in (self.state / "archives").glob("*.deb")
        }
        return [present[key] for key in zip(names, versions, strict=True)]

    def sysroot(self, packages: Iterable[str]) -> Path:
        """Return a folder with these packages and their dependencies unpacked in it."""
        names = sorted(set(packages))

        def fill(root: Path) -> None:
            host.note(f"fetching {' '.join(names)} ({self.suite}, {self.arch})")
            unpack(self.download(self.closure(names)), root)

        return host.cached(f"root-{self.suite}-{self.arch}-{host.digest(names)}", fill)


def make_root(root: Path) -> None:
    """Lay out an empty root with a merged /usr."""
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")


def unpack(debs: Iterable[Path], root: Path) -> None:
    make_root(root)
    script = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink --no-same-owner'
    for deb in debs:
        host.call("bash", "-o", "pipefail", "-c", script, deb, cwd=root)
    confine_links(root)


def confine_links(root: Path) -> None:
    """An absolute link would lead out of the root."""
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(f"{root}{target}", link.parent))


def elf_files(files: Iterable[Path]) -> Iterable[Path]:
    for path in files:
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def host_tools(suite: str, packages: Iterable[str]) -> Path:
    """Return a root whose programs use its own libraries, and so run on any release."""
    names = sorted(packages)
    archive = Archive(suite, host.ARCH)

    def fill(root: Path) -> None:
        host.note(f"fetching {' '.join(names)} ({suite})")
        unpack(archive.download(archive.closure(names)), root)
        for path in list(elf_files(root.glob("usr/**/*"))):
            if ".so" in path.name or not os.access(path, os.X_OK):
                continue
            if "INTERP" in host.call("readelf", "-lW", path, stderr=subprocess.DEVNULL):
                # A root of static programs has no loader.
                loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux-*"))
                host.call("patchelf", "--set-interpreter", loader, path)
                # Unlike RUNPATH, RPATH also holds for the libraries of libraries.
                host.call("patchelf", "--force-rpath", "--set-rpath", loader.parent, path)

    return host.cached(f"tools-{suite}-{host.digest(names)}", fill)
