# SPDX-License-Identifier: MIT
"""The examples in each language, built and run against an installed library."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from vmtest import CROSS_COMPILE, OUT, TOP, Job, Machine, Payload, Tester, host, languages

HOST_PACKAGES = ["cmake", "g++-aarch64-linux-gnu"]

EXAMPLES = TOP / "examples"
# Debian's layout, in which the headers are not beside the folder of libraries.
LIBDIR = "usr/lib/aarch64-linux-gnu"
TREE = r"where the cycles go\n.*\n"
ROW = r" +[1-9][\d,]+.? +[\d,]+ +"


def install(t: Tester) -> Path:
    """Return a root with the library in it. The space in its name is on purpose."""
    root = t.folder / "the root"
    settings = [f"O={OUT}/arm64", f"CROSS_COMPILE={CROSS_COMPILE}", "STATIC=1"]
    t.make(*settings, f"DESTDIR={root}", "PREFIX=/usr", f"LIBDIR=/{LIBDIR}", "install-tools")
    return root


def run(
    t: Tester, root: Path, outputs: Mapping[Path, str], packages: list[str] | None = None
) -> None:
    """Run each program, and look for a pattern in what it prints."""
    files = {f"/{LIBDIR}": root / LIBDIR} | {f"/x/{program.name}": program for program in outputs}
    command = 'insmod /el0pmu.ko && cd /x && for p in *; do "./$p" >"/out/$p" 2>&1 || exit; done'
    payload = Payload(files=files, packages=packages or ())
    outcome = t.guest(Machine(icount=True), command, payload, name="they run")
    for program, pattern in outputs.items():
        output = (outcome.files / program.name).read_text()
        t.write(output)
        t.check(program.name, bool(re.search(pattern, output)), output)


def cmake(t: Tester) -> None:
    root, built = install(t), t.folder / "examples"
    settings = {
        "SYSTEM_NAME": "Linux",
        "C_COMPILER": f"{CROSS_COMPILE}gcc",
        "CXX_COMPILER": f"{CROSS_COMPILE}g++",
        "EXE_LINKER_FLAGS": "-static-libstdc++",
        "PREFIX_PATH": f"{root}/usr",
    }
    host.call(
        "cmake", "-S", EXAMPLES, "-B", built, *(f"-DCMAKE_{k}={v}" for k, v in settings.items())
    )
    host.call("cmake", "--build", built)
    needs = {name: host.call("readelf", "-d", built / name) for name in ("scopes", "readme")}
    shared = [name for name, section in needs.items() if "[libel0pmu.so.0]" in section]
    t.check("one target is shared and the other static", shared == ["scopes"], str(shared))

    symbols = t.folder / "symbols"
    host.call(f"{CROSS_COMPILE}gcc", "-O2", TOP / "tools/lib/el0pmu/tests/symbols.c", "-o", symbols)
    tree = f"{TREE}{ROW}1 100.0%  main\n{ROW}100 .*%    generate\n{ROW}100 .*%    median\n"
    outputs = {
        built / "scopes": tree,
        built / "readme": r"\n[1-9]\d+ cycles, [1-9]\d+ instructions\n",
        symbols: r"^(100\d\n){2}$",
    }
    run(t, root, outputs)


def python(t: Tester) -> None:
    tree = rf"{TREE}{ROW}100 100.0%  both\n{ROW}100 .*%    a loop\n{ROW}100 .*%    sum\(\)\n"
    run(t, install(t), {EXAMPLES / "regions.py": tree}, languages.python_packages())


def rust(t: Tester) -> None:
    root, program = install(t), t.folder / "regions"
    languages.build_rust(EXAMPLES / "regions.rs", root / LIBDIR, program)
    run(t, root, {program: f"{TREE}{ROW}100 .*%  sort\n{ROW}100 .*%  sort_unstable\n"})


def jobs() -> Iterator[Job]:
    yield Job("cmake", cmake)
    yield Job("python", python, quick=False)
    yield Job("rust", rust, quick=False)
