# SPDX-License-Identifier: GPL-2.0-only
"""Builds modules for each kernel under the output folder, leaving the source tree clean."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import host, kernels

DRIVER = ["Kbuild", "VERSION", "drivers", "include"]
# Another checkout's driver can be put through this one's tests.
DRIVER_TREE = Path(os.environ.get("EL0PMU_DRIVER_TREE") or host.TOP)


def _sources(path: Path) -> Iterator[Path]:
    for file in [path] if path.is_file() else path.rglob("*"):
        # What a build in the source tree left behind is not source.
        built = (
            file.suffix in (".o", ".ko", ".mod", ".cmd", ".order", ".symvers")
            or file.name.endswith(".mod.c")
            or file.with_name(f".{file.name}.cmd").exists()
        )
        if file.is_file() and not built:
            yield file


def _mirror(top: Path, paths: Sequence[str], tree: Path) -> None:
    """Link to the sources from tree: Kbuild before 6.13 writes its output beside them."""
    for link in list(tree.rglob("*")):
        if link.is_symlink() and not link.exists():
            link.unlink()
    for path in paths:
        for file in _sources(top / path):
            link = tree / file.relative_to(top)
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file)


def build(
    kernel: str, folder: str = ".", options: Sequence[str] = (), driver_tree: Path = DRIVER_TREE
) -> tuple[list[Path], str]:
    """Build the driver of a source tree, or the modules in a folder of the project.

    Each set of options, such as CONFIG_EL0PMU_KUNIT_TEST=y or W=1, has its own
    output. Returns the modules and make's messages.
    """
    top = driver_tree.resolve() if folder == "." else host.TOP
    if folder == "." and not (top / "Kbuild").exists():
        raise host.Error(f"{top} is not a source tree of el0pmu: it has no Kbuild")
    target = kernels.get(kernel)
    key = host.digest(target.headers, top, folder, sorted(options))
    tree = host.OUT / "modules" / f"{kernel}-{key}"
    with host.locked(tree):
        _mirror(top, DRIVER if folder == "." else [folder, "include"], tree)
        output = tree / folder
        messages = host.call(
            *target.make, f"-C{target.headers}", f"M={output}", *options, "modules"
        )
        return sorted(output.rglob("*.ko")), messages.replace(f"{tree}/", "")
