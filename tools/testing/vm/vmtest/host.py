# SPDX-License-Identifier: GPL-2.0-only
"""The machine that runs the tests: its folders, its packages and its commands."""

import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HARNESS = Path(__file__).resolve().parents[1]
TOP = HARNESS.parents[2]
OUT = TOP / os.environ.get("EL0PMU_OUT", "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "el0pmu"

ARCH = "arm64" if platform.machine() == "aarch64" else "amd64"
CPUS = len(os.sched_getaffinity(0))
# Debian's native compiler has this prefix too.
CROSS_COMPILE = "aarch64-linux-gnu-"
COMPILER = ["gcc", "libc6-dev"] + (
    [] if ARCH == "arm64" else ["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"]
)

# The options and job server of a make that started us are not for our own makes.
for inherited in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"):
    os.environ.pop(inherited, None)


class Error(Exception):
    """A failure whose message tells the user all there is to know."""


def note(message: str) -> None:
    print(f"# {message}", file=sys.stderr, flush=True)


def call(*command: str | Path, **options: Any) -> str:
    """Return what a command prints. If it fails, that goes into the error."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stderr", subprocess.STDOUT)
    done = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, errors="replace", check=False, **options
    )
    if done.returncode:
        raise Error(f"{shlex.join(map(str, command))} failed:\n{done.stdout}")
    return str(done.stdout)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes away from a path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return a folder of the cache, which fill() makes on first use."""
    folder = CACHE / name
    complete = folder / ".complete"
    with locked(folder):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder


def install(packages: Iterable[str]) -> None:
    """Install those of these Debian packages that the system lacks."""
    with locked(CACHE / "install"):
        states = call("dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n").splitlines()
        missing = sorted(name for name in set(packages) if f"installed {name}" not in states)
        if not missing:
            return
        note(f"installing {' '.join(missing)}")
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-oDPkg::Lock::Timeout=600"]
        if os.geteuid():
            apt.insert(0, "sudo")
        # One unreachable third-party source fails the update, and need not stop us.
        subprocess.run([*apt, "-qq", "update"], stdout=sys.stderr, check=False)
        call(*apt, "install", "-y", "--no-install-recommends", *missing)


def make(*arguments: str | Path) -> str:
    """Run the project's Makefile, one make at a time."""
    with locked(OUT / "make"):
        return call(
            "make", "-s", f"-j{CPUS}", f"O={os.path.relpath(OUT, TOP)}", *arguments, cwd=TOP
        )
