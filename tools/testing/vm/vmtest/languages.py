# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Python and Rust for guests, which the examples' tests and the benchmark share."""

from pathlib import Path

from . import debian, host, initramfs

RUST_TARGET = "aarch64-unknown-linux-gnu"


def python_packages(suite: str = initramfs.USERLAND) -> list[str]:
    """Return the interpreter and its standard library, whose names have its version in them."""
    needed = debian.Archive(suite).closure(["python3"])
    return [name.partition("=")[0] for name in needed if "python3" in name]


def build_rust(source: Path, libraries: Path, program: Path) -> None:
    """Build a program that finds libel0pmu in a folder of libraries."""
    suite = initramfs.USERLAND.removesuffix("-backports")
    rustc = debian.host_tools(suite, ["rustc"]) / "usr/bin/rustc"
    root = debian.Archive(suite).sysroot(["libstd-rust-dev"])
    target = [f"--target={RUST_TARGET}", f"--sysroot={root}/usr"]
    linking = [f"-Clinker={host.CROSS_COMPILE}gcc", "-Cstrip=debuginfo", "-L", str(libraries)]
    host.call(rustc, "-O", "--edition=2021", "-Dwarnings", *target, *linking, source, "-o", program)
