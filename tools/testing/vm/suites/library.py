# SPDX-License-Identifier: MIT
"""libel0pmu: its arithmetic on the host, and its reads and examples on each back end."""

import csv
import json
import os
import random
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vmtest import CROSS_COMPILE, OUT, TOP, Job, Machine, Payload, Tester, host

HOST_PACKAGES = ["g++-aarch64-linux-gnu", "clang", "mandoc"]

LIBRARY = TOP / "tools/lib/el0pmu"
ARM_DATA = TOP / os.environ.get("EL0PMU_DATA", "../shared/data") / "topdown"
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
PREPARE = {
    "syscall": "true",
    "kernel": "echo 1 >/proc/sys/kernel/perf_user_access",
    "el0pmu": "insmod /el0pmu.ko",
}


def build(t: Tester, folder: Path, name: str) -> Path:
    t.make(f"O={folder}", *OPTIONS[folder], folder / name)
    return folder / name


def unit(t: Tester) -> None:
    # LeakSanitizer needs ptrace, which containers often forbid.
    t.host(build(t, SANITIZED, "tests/unit"), env={"ASAN_OPTIONS": "detect_leaks=0"})


def ask(oracle: Path, *arguments: str, lines: str = "") -> list[list[str]]:
    done = subprocess.run(
        [oracle, *arguments],
        input=lines,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
        check=True,
    )
    return [line.split() for line in done.stdout.splitlines()]


def evaluate(formula: str, counts: dict[str, int]) -> float:
    """Evaluate one of Arm's formulas, which give percentages, as a share."""
    arithmetic = re.sub(r"[A-Z][A-Z_]+", lambda name: str(counts[name[0]]), formula)
    if not re.fullmatch(r"[-+*/() 0-9]+", arithmetic):
        raise host.Error(f"not arithmetic: {formula}")
    return float(eval(arithmetic)) / 100  # noqa: S307


def arm_formulas(t: Tester) -> None:
    if not ARM_DATA.is_dir():
        t.skip("Arm's formulas", f"no {ARM_DATA}")
        return
    oracle = build(t, SANITIZED, "tests/oracle")
    ours = {name.upper(): int(number) for name, number in ask(oracle)}
    rng = random.Random(1)

    for key, entry in json.loads((ARM_DATA / "mapping.json").read_text()).items():
        path = ARM_DATA / f"{entry['name']}.json"
        if not path.exists():
            continue
        core = json.loads(path.read_text())
        codes = {name: int(event["code"], 16) for name, event in core["events"].items()}
        wrong = [name for name in codes.keys() & ours.keys() if codes[name] != ours[name]]
        t.check(f"{key}: the event numbers of {entry['name']}", not wrong, str(wrong))

        # A short key is the implementer and the part, for any other revision.
        midr = key if len(key) == len("0x410fd490") else f"{key[:4]}0f{key[4:]}0"
        names = {code: name for name, code in codes.items()}
        events = [names[int(number)] for number in ask(oracle, midr)[0]]
        runs = [{name: rng.randrange(10**9, 10**10) for name in events} for _ in range(100)]
        lines = "\n".join(" ".join(map(str, run.values())) for run in runs)
        metrics = ["frontend_bound", "backend_bound", "bad_speculation", "retiring"]
        if "retiring" not in core["metrics"]:
            metrics = ["frontend_stalled_cycles", "backend_stalled_cycles"]
        errors = [
            abs(float(share) - evaluate(core["metrics"][metric]["formula"], run))
            for run, shares in zip(runs, ask(oracle, midr, lines=lines)[1:], strict=True)
            for metric, share in zip(metrics, shares, strict=False)
        ]
        agree = all(error < 10**-9 for error in errors)
        t.check(f"{key}: the formulas of {entry['name']}", agree, f"off by {max(errors)}")


def interface(t: Tester) -> None:
    """Check that the header, the exported symbols and the manual name the same functions."""
    header = re.sub(r"/\*.*?\*/", "", (LIBRARY / "el0pmu.h").read_text(), flags=re.DOTALL)
    declared = re.findall(r"^(\w.*?)\b(el0pmu_\w+)\(", header, flags=re.MULTILINE)
    extern = {name for start, name in declared if "EL0PMU_INLINE" not in start}
    public = {name for _, name in declared if not name.endswith("_")}

    t.make(f"O={HARDENED}", *OPTIONS[HARDENED], "tools")
    symbols = host.call(f"{CROSS_COMPILE}nm", "-D", HARDENED / "lib/libel0pmu.so")
    exported = set(re.findall(r" T (\w+)@@LIBEL0PMU_", symbols))
    t.check("the header's functions are exported", exported == extern, str(exported ^ extern))
    t.check("and nothing else", len(re.findall(" [TDBR] ", symbols)) == len(exported), symbols)

    pages = sorted((LIBRARY / "man").glob("*.3"))
    names = " ".join(re.findall(r"\.SH NAME\n(.*?) \\-", "".join(map(Path.read_text, pages))))
    missing = public ^ set(re.findall(r"\bel0pmu_\w+", names))
    t.check("each has a man page", not missing, str(missing))
    pages.append(TOP / "tools/el0pmu/el0pmu.1")
    t.host("mandoc", "-Tlint", "-Wwarning", *pages, name="the man pages are well formed")

    strict = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{LIBRARY}", "-c"]
    clang = ["clang", "--target=aarch64-linux-gnu", "-isystem/usr/aarch64-linux-gnu/include"]
    for compiler in (
        [f"{CROSS_COMPILE}gcc", "-std=c99", "-O0"],
        [f"{CROSS_COMPILE}g++", "-std=c++20", "-xc++", "-O3"],
        [*clang, "-std=c11", "-O0"],
        [*clang, "-std=c++11", "-xc++", "-O2"],
    ):
        files = ["examples/readme.c", "-o", f"{t.folder}/readme.o"]
        t.host(*compiler, *strict, *files, name=f"the header compiles with {' '.join(compiler)}")


def check_reports(t: Tester, folder: Path) -> None:
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    regions = report["regions"]
    names = [region["region"] for region in regions]
    t.check("JSON keeps names", names == ["loop", '=größe("a,b")\x1b[2J\\'], str(names))
    events = [event for region in regions for event in region["events"]]
    whole = all(
        sum(spans for _, _, spans in event["histogram"]) == event["count"]
        and (event["histogram"][0][0], event["histogram"][-1][1]) == (event["min"], event["max"])
        for event in events
    )
    t.check("its histograms hold every span", whole)

    with (folder / "report.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    same = all(
        row[key] == str(value)
        for row, event in zip(rows, events, strict=True)
        for key, value in event.items()
        if key != "histogram"
    )
    t.check("CSV has the same figures", same, str(rows))
    t.check("and no formula", rows[-1]["region"] == '\'=größe("a,b")\\x1b[2J\\', str(rows[-1]))


def run_tests(
    program: str, machine: Machine, backends: list[str], t: Tester, folder: Path = STATIC
) -> None:
    steps = [f"{PREPARE[backend]} && /test {backend} || status=1" for backend in backends]
    payload = Payload(files={"/test": build(t, folder, f"tests/{program}")})
    outcome = t.guest(machine, "; ".join([*steps, "exit $status"]), payload)
    if program == "exact" and outcome.status == 0:
        check_reports(t, outcome.files)


def examples(t: Tester) -> None:
    t.make(f"O={STATIC}", *OPTIONS[STATIC], "examples")
    t.make(f"O={HARDENED}", *OPTIONS[HARDENED], "tools")
    dynamic = t.folder / "dynamic"
    flags = ["-O2", f"-I{LIBRARY}", f"-L{HARDENED}/lib", "-lel0pmu", "-o", str(dynamic)]
    host.call(f"{CROSS_COMPILE}gcc", TOP / "examples/readme.c", *flags)

    files = {"/x": STATIC / "examples", "/x/dynamic": dynamic, "/x/lib": HARDENED / "lib"}
    command = (
        "insmod /el0pmu.ko && cd /x && ./readme >/out/readme && ./demo >/out/demo && "
        "LD_LIBRARY_PATH=lib ./dynamic >/out/dynamic && ./threads json >/out/threads && "
        "! ./topdown >/out/topdown 2>&1"
    )
    outcome = t.guest(Machine(icount=True), command, Payload(files=files), name="they run")
    for name, pattern in {
        "readme": r"\n[1-9]\d+ cycles, [1-9]\d+ instructions\n",
        "dynamic": r"\n[1-9]\d+ cycles, [1-9]\d+ instructions\n",
        "demo": r"(?s) 20000\d cycles.* 20000\d instructions.*sort: 1,000 spans.*\|#",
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
    yield Job("arm-formulas", arm_formulas)
    yield Job("interface", interface)
    yield Job("examples", examples)
    yield Job("6.12-n1", partial(exact, Machine(cpu="neoverse-n1", icount=True), every))
    yield Job("6.12-smp", partial(live, Machine(smp=2), every))

    clusters = Machine(cpu="cortex-a53", smp=2, pmu_node="clusters")
    for name, run in {
        "6.12-hardened": partial(exact, Machine(icount=True), every, folder=HARDENED),
        "6.12-16k": partial(exact, Machine("6.12-16k", icount=True), every),
        "6.12-clusters": partial(live, clusters, no_kernel),
        "6.12-wrap": partial(run_tests, "slow", Machine(cpu="cortex-a53"), ["kernel", "el0pmu"]),
        "5.10-a53": partial(exact, Machine("5.10", cpu="cortex-a53", icount=True), no_kernel),
        "6.1-a53": partial(exact, Machine("6.1", cpu="cortex-a53", icount=True), every),
        "7.3": partial(exact, Machine("7.3", icount=True), every),
    }.items():
        yield Job(name, run, quick=False)
