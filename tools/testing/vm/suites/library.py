# SPDX-License-Identifier: MIT
"""libel0pmu: its arithmetic on the host, and its reads and examples on each back end."""

import csv
import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vmtest import CROSS_COMPILE, OUT, TOP, Job, Machine, Payload, Tester, host

HOST_PACKAGES = ["g++-aarch64-linux-gnu", "clang", "mandoc"]

LIBRARY = TOP / "tools/lib/el0pmu"
STATIC = OUT / "arm64"
SANITIZED = OUT / "sanitized"
# As a distribution builds it. Landing pads cost each read an instruction for each counter.
HARDENED = OUT / "arm64-hardened"
OPTIONS = {
    STATIC: [f"CROSS_COMPILE={CROSS_COMPILE}", "STATIC=1"],
    SANITIZED: ["CFLAGS=-fsanitize=address,undefined -fno-sanitize-recover=all"],
    HARDENED: [
        f"CROSS_COMPILE={CROSS_COMPILE}",
        "CFLAGS=-mbranch-protection=standard -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Werror",
    ],
}
# LeakSanitizer needs ptrace, which containers often forbid.
ASAN = {"ASAN_OPTIONS": "detect_leaks=0"}
PREPARE = {
    "syscall": "true",
    "kernel": "echo 1 >/proc/sys/kernel/perf_user_access",
    "el0pmu": "insmod /el0pmu.ko",
}


def build(t: Tester, folder: Path, name: str) -> Path:
    t.make(f"O={folder}", *OPTIONS[folder], folder / name)
    return folder / name


def unit(t: Tester) -> None:
    for program in sorted(build(t, SANITIZED, "library-tests/unit").iterdir()):
        t.host(program, env=ASAN)


def python_tests(t: Tester, file: str, env: dict[str, str]) -> None:
    t.host("tools/testing/unittest-tap", "discover", LIBRARY / "tests", file, env=env)


def arm_formulas(t: Tester) -> None:
    oracle = build(t, SANITIZED, "tests/oracle")
    python_tests(t, "test_arm_formulas.py", {"ORACLE": str(oracle), **ASAN})


def lanes(t: Tester) -> None:
    """Only an arm64 records a usual span as users' machines do, so the model runs there too."""
    payload = Payload(
        files={"/regions": build(t, STATIC, "library-tests/unit/regions")}, driver=False
    )
    cases = "-t random_programs_come_out_exactly -t counts_at_the_edges_of_a_lane_stay_exact"
    t.guest(Machine(cpu="cortex-a53"), f"/regions {cases} -t misuse_is_an_error", payload)


def interface(t: Tester) -> None:
    t.make(f"O={HARDENED}", *OPTIONS[HARDENED], "tools")
    python_tests(t, "test_interface.py", {"SHARED_LIBRARY": f"{HARDENED}/lib/libel0pmu.so"})


def check_reports(t: Tester, folder: Path) -> None:
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    regions = report["regions"]
    names = [region["region"] for region in regions]
    t.check("JSON keeps names", names == ["loop", '=größe("a,b")\x1b[2J\\'], str(names))
    events = [event for region in regions + report["tree"] for event in region["events"]]
    whole = all(
        sum(spans for _, _, spans in event["histogram"]) == event["count"]
        and (event["histogram"][0][0], event["histogram"][-1][1]) == (event["min"], event["max"])
        for event in events
    )
    t.check("its histograms hold every span", whole)

    with (folder / "report.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    same = all(
        row[key]
        == ("" if value is None else f"{value:.4f}" if type(value) is float else str(value))
        for row, event in zip(rows, events, strict=True)
        for key, value in event.items()
        if key != "histogram"
    )
    t.check("CSV has the same figures", same, str(rows))
    t.check("and no formula", rows[-1]["region"] == '\'=größe("a,b")\\x1b[2J\\', str(rows[-1]))


def run_tests(
    group: str, machine: Machine, backends: list[str], t: Tester, folder: Path = STATIC
) -> None:
    """Run each program of a folder of tests on each back end."""
    steps = [
        f"{PREPARE[backend]} || status=1; for t in /tests/*; do $t -v {backend} || status=1; done"
        for backend in backends
    ]
    if group == "exact":
        steps.append("/tests/device -v device || status=1")
    if group == "exact" and machine.kernel == "6.12":
        # Without its node, as in a container, the el0pmu back end uses perf events.
        without = "for t in cost set span; do /tests/$t -v el0pmu || status=1; done"
        steps += ["rm /dev/el0pmu", without]
    payload = Payload(files={"/tests": build(t, folder, f"library-tests/{group}")})
    outcome = t.guest(machine, "; ".join([*steps, "exit $status"]), payload)
    untested = [name for name in backends if not any(f".{name}." in r.name for r in t.results)]
    t.check("each back end has tests", not untested, str(untested))
    if group == "exact" and outcome.status == 0:
        check_reports(t, outcome.files)


def in_kvm(t: Tester, machine: Machine, command: str) -> None:
    payload = Payload(files={"/test": build(t, STATIC, "library-tests/kvm/host")})
    t.guest(machine, f"{PREPARE['kernel']} && {command}", payload)


def faulty_kvm(t: Tester) -> None:
    """Debian's 6.1 makes its guests' EL0 reads trap, whichever driver they use."""
    command = "/test -v syscall && insmod /el0pmu.ko && /test -v syscall"
    in_kvm(t, Machine(icount=True, kvm_host="6.1"), command)


def sound_kvm(machine: Machine, t: Tester) -> None:
    # Under a named host, QEMU lets a guest's EL0 read the host's counters in place of its own.
    choice = "-r not_kernel.el0pmu.every_process_chooses_alike" if machine.kvm_host else "-v el0pmu"
    in_kvm(t, machine, f"insmod /el0pmu.ko && /test {choice}")


def link_dynamically(t: Tester, source: Path, *flags: str) -> Path:
    t.make(f"O={HARDENED}", *OPTIONS[HARDENED], "tools")
    program = t.folder / source.stem
    libraries = [f"-L{HARDENED}/lib", "-lel0pmu"]
    host.call(f"{CROSS_COMPILE}gcc", "-O2", *flags, source, *libraries, "-o", program)
    return program


def old_program(t: Tester) -> None:
    """A program that was built on the header of 0.1.0 runs on today's shared library."""
    program = link_dynamically(t, LIBRARY / "tests/v0.1/program.c")
    payload = Payload(files={"/program": program, "/x": HARDENED / "lib"})
    steps = [f"{step} && LD_LIBRARY_PATH=/x /program {name}" for name, step in PREPARE.items()]
    t.guest(Machine(icount=True), " && ".join(steps), payload, name="counts on each back end")


def examples(t: Tester) -> None:
    t.make(f"O={STATIC}", *OPTIONS[STATIC], "examples")
    dynamic = link_dynamically(t, TOP / "examples/readme.c", f"-I{LIBRARY}")

    files = {"/x": STATIC / "examples", "/x/dynamic": dynamic, "/x/lib": HARDENED / "lib"}
    command = (
        "insmod /el0pmu.ko && cd /x && ./readme >/out/readme && ./demo >/out/demo && "
        "LD_LIBRARY_PATH=lib ./dynamic >/out/dynamic && ./threads json >/out/threads && "
        "./compare >/out/compare && ! ./topdown >/out/topdown 2>&1"
    )
    outcome = t.guest(Machine(icount=True), command, Payload(files=files), name="they run")
    for name, pattern in {
        "readme": r"\n[1-9]\d+ cycles, [1-9]\d+ instructions\n",
        "dynamic": r"\n[1-9]\d+ cycles, [1-9]\d+ instructions\n",
        "demo": r"(?s) 20000\d cycles.* 20000\d instructions.*sort: 1,000 spans.*\|#",
        "compare": r"'by set bits' is \d+\.\d+ times as fast as 'bit by bit', in cycles",
        "threads": r'(?s)"backend": "el0pmu".*"count": 4000,',
        "topdown": r"^topdown: no top-down result.*counted nothing\n$",
    }.items():
        output = (outcome.files / name).read_text()
        t.check(name, bool(re.search(pattern, output)), output)


def jobs() -> Iterator[Job]:
    every = list(PREPARE)
    no_kernel = ["syscall", "el0pmu"]
    exact = partial(run_tests, "exact")
    live = partial(run_tests, "live")

    yield Job("unit", unit)
    yield Job("lanes", lanes)
    yield Job("arm-formulas", arm_formulas)
    yield Job("interface", interface)
    yield Job("examples", examples)
    yield Job("old-program", old_program)
    yield Job("6.12-n1", partial(exact, Machine(cpu="neoverse-n1", icount=True), every))
    yield Job("kvm-6.1", faulty_kvm)
    yield Job("6.12-smp", partial(live, Machine(smp=2), every))

    clusters = Machine(cpu="cortex-a53", smp=2, pmu_node="clusters")
    for name, run in {
        "6.12-hardened": partial(exact, Machine(icount=True), every, folder=HARDENED),
        "6.12-16k": partial(exact, Machine("6.12-16k", icount=True), every),
        "6.12-clusters": partial(live, clusters, no_kernel),
        "6.12-wrap": partial(run_tests, "slow", Machine(cpu="cortex-a53"), ["kernel", "el0pmu"]),
        "6.1-a53": partial(exact, Machine("6.1", cpu="cortex-a53", icount=True), every),
        "5.10-a53": partial(exact, Machine("5.10", cpu="cortex-a53", icount=True), no_kernel),
        "kvm": partial(sound_kvm, Machine(icount=True, in_kvm=True)),
        "kvm-6.12": partial(sound_kvm, Machine(icount=True, kvm_host="6.12")),
        "kvm-6.1-nvhe": partial(sound_kvm, Machine(cpu="cortex-a53", icount=True, kvm_host="6.1")),
        "7.3": partial(exact, Machine("7.3", icount=True), every),
    }.items():
        yield Job(name, run, quick=False)
