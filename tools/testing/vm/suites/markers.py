# SPDX-License-Identifier: MIT
"""EL0PMU_SCOPE(), in programs that are built and run as a user's are."""

import json
from collections.abc import Iterator

from vmtest import CROSS_COMPILE, OUT, TOP, Job, Machine, Payload, Tester, host

HOST_PACKAGES = ["g++-aarch64-linux-gnu", "clang"]

LIBRARY = TOP / "tools/lib/el0pmu"
SOURCES = LIBRARY / "tests/markers"
BUILT = OUT / "arm64"
GCC, GXX = f"{CROSS_COMPILE}gcc", f"{CROSS_COMPILE}g++"
STATIC = f"{BUILT}/lib/libel0pmu.a"
SHARED = f"{BUILT}/lib/libel0pmu.so"
# Each program's source, its compiler with any options, and what it is linked with.
PROGRAMS: dict[str, tuple[str, list[str], list[str]]] = {
    "gcc-static": ("marked.c", [GCC, "-static"], [STATIC]),
    "gcc-shared": ("marked.c", [GCC], [SHARED]),
    "clang-shared": ("marked.c", ["clang", "--target=aarch64-linux-gnu"], [SHARED]),
    "g++-shared": ("marked.c", [GXX, "-static-libstdc++", "-xc++"], ["-xnone", SHARED]),
    "compiled-out": ("marked.c", [GCC, "-DEL0PMU_NO_MARKERS"], [SHARED]),
    "plugin.so": ("plugin.c", [GCC, "-shared", "-fPIC"], [STATIC]),
    "loader": ("loader.c", [GCC], []),
}


def markers(t: Tester) -> None:
    t.make(f"O={BUILT}", f"CROSS_COMPILE={CROSS_COMPILE}", "STATIC=1", "tools")
    files = {"/m/lib": BUILT / "lib", "/guest": host.HARNESS / "guest"}
    for name, (source, compiler, libraries) in PROGRAMS.items():
        files[f"/m/{name}"] = program = t.folder / name
        options = ["-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{LIBRARY}"]
        host.call(*compiler, *options, SOURCES / source, *libraries, "-o", program)

    payload = Payload(files={**files, "/markers.sh": SOURCES / "markers.sh"})
    outcome = t.guest(Machine(icount=True), "insmod /el0pmu.ko && /markers.sh", payload)
    threads = json.loads((outcome.files / "threads.json").read_text())["threads"]
    steps = [
        (thread["tree"][1]["path"], thread["tree"][1]["events"][0]["count"]) for thread in threads
    ]
    wanted = [(["frame", "step"], 32 * frames) for frames in (1, 5, 5)]
    t.check("JSON has each thread's tree", steps == wanted, str(steps))


def jobs() -> Iterator[Job]:
    yield Job("6.12", markers)
