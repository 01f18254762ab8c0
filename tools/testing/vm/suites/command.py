# SPDX-License-Identifier: MIT
"""The el0pmu command, as one static program copied to a guest."""

import csv
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vmtest import TOP, Job, Machine, Payload, Tester, programs

SOURCE = TOP / "tools/el0pmu"


def script(machine: Machine, command: str, t: Tester) -> Path:
    built = map(programs.build, ["bin/el0pmu", "tests/actor", "tests/launcher"])
    files = {f"/usr/bin/{program.name}": program for program in built}
    payload = programs.with_scripts(Payload(files={**files, "/tests": SOURCE / "tests"}))
    return t.guest(machine, command, payload).files


def stat(kernel: str, t: Tester) -> None:
    command = "/tests/stat.sh kernel; insmod /el0pmu.ko && /tests/stat.sh el0pmu"
    out = script(Machine(kernel, cpu="neoverse-n1", icount=True), command, t)

    result = json.loads((out / "stat.json").read_text(encoding="utf-8"))
    words = ["true", '"a\\b"', "größe\x1b\\xff"]
    t.check("JSON keeps the command's words", result["command"] == words, str(result))
    ordered = all(0 < row["min"] <= row["mean"] <= row["max"] for row in result["events"])
    t.check("and has the counts", ordered and result["driver"] == "el0pmu", str(result))
    t.check("and no top-down shares", list(result["topdown"]) == ["error"], str(result))

    with (out / "stat.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    columns = [*result["events"][0], "status", "driver", "machine", "format"]
    same = header == columns and all(len(row) == len(header) for row in rows)
    t.check("CSV has the same columns", same, str(rows))
    about = rows[0][-2:] == [result["machine"], str(result["format"])] == ["0x414fd0c1", "2"]
    t.check("both name the machine and the format", about, str(rows))


def compare(t: Tester) -> None:
    out = script(Machine(icount=True), "/tests/compare.sh", t)

    result = json.loads((out / "compare.json").read_text(encoding="utf-8"))
    names = [candidate["candidate"] for candidate in result["candidates"]]
    t.check("JSON has the commands", names == ["actor spin 40000", 'actor spin 20000 ="ö"'])
    cycles = result["candidates"][1]["events"][0]
    ordered = 0.5 < cycles["low"] <= cycles["ratio"] <= cycles["high"] < 0.7
    t.check("and their ratio", ordered and cycles["verdict"] == "lower", str(result))

    with (out / "compare.csv").open(encoding="utf-8", newline="") as file:
        row = list(csv.DictReader(file))[2]
    near = abs(float(row["ratio"]) - cycles["ratio"]) < 0.01
    t.check("CSV has the same", near and cycles.keys() <= row.keys(), str(row))


def doctor(t: Tester) -> None:
    out = script(Machine(smp=2), "/tests/doctor.sh ordinary", t)
    for name, failures in {"well": [], "broken": ["module"]}.items():
        report = json.loads((out / f"{name}.json").read_text())
        found = [c["check"] for c in report["checks"] if c["status"] == "fail" and c["fix"]]
        agrees = found == failures and report["ok"] == (not failures)
        t.check(f"JSON when {name}", agrees, str(report))


def completion(t: Tester) -> None:
    t.host("bash", SOURCE / "tests/completion.sh")


def jobs() -> Iterator[Job]:
    yield Job("stat", partial(stat, "6.12"))
    yield Job("compare", compare)
    yield Job("run", partial(script, Machine(icount=True), "/tests/run.sh exact"))
    yield Job("doctor", doctor)
    yield Job("causes", partial(script, Machine(), "/tests/causes.sh"))
    yield Job("completion", completion)

    for name, machine, case, quick in [
        ("lockdown", Machine(append="lockdown=integrity"), "lockdown", True),
        ("signatures", Machine(append="module.sig_enforce=1"), "refused enforces", False),
        ("no-pmu", Machine(cpu="max,pmu=off"), "no_pmu", False),
        ("no-node", Machine(pmu_node="none"), "no_node", False),
        ("no-irq", Machine(pmu_node="no-irq"), "no_interrupt", False),
        ("dead-irq", Machine(pmu_node="dead-irq"), "dead_interrupt", True),
        ("xen", Machine(xen=True), "xen", False),
        ("kvm-5.10-no-pmu", Machine(kvm_host="5.10", guest_pmu=False), "fake_pmu", False),
        ("kvm-6.1", Machine(kvm_host="6.1"), "faulty_kvm", False),
        ("kvm", Machine(in_kvm=True), "sound_kvm", False),
        ("smt", Machine("7.3", threads=2), "no_cycle_counter", False),
        ("olympus", Machine("7.3", cpu="max,midr=0x4e0f0100"), "no_cycle_counter", False),
        ("a53", Machine(cpu="cortex-a53"), "narrow_events", False),
        ("0-counters", Machine(counters=0), "few_counters 0", False),
        ("2-counters", Machine(counters=2), "few_counters 2", False),
    ]:
        yield Job(f"doctor-{name}", partial(script, machine, f"/tests/doctor.sh {case}"), quick)

    smp = Machine(cpu="cortex-a53", smp=2)
    yield Job("run-smp", partial(script, smp, "/tests/run.sh"), quick=False)
    for kernel in ("5.10", "6.1", "7.3"):
        run = partial(script, Machine(kernel, icount=True), "/tests/run.sh exact")
        yield Job(f"run-{kernel}", run, quick=False)
        yield Job(f"stat-{kernel}", partial(stat, kernel), quick=False)
