#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Generates recordings: a varied SPE workload of any size, or seeds for the fuzzer."""

import argparse
import itertools
import random
from dataclasses import dataclass
from pathlib import Path

import elf
import etm
import perfdata
import spe

CPUS = 8
PROCESSES = 6
THREADS_PER_PROCESS = 4
FUNCTION_SIZE = 256
RECORD_SIZE = 64
RECORDS_PER_SLICE = 256


@dataclass(frozen=True)
class Scale:
    instructions: int = 200_000
    # How many different outcomes each kind of operation has.
    outcomes: int = 50_000
    slices_per_buffer: int = 32


def memory_outcome(rng: random.Random) -> bytes:
    bits, latency, origin = spe.RETIRED | spe.L1D_ACCESS | spe.TLB_ACCESS, rng.randint(4, 20), 0
    for chance, more, cycles, level in (
        (0.25, spe.L1D_REFILL, 15, 0x8),
        (0.5, spe.LLC_ACCESS, 60, 0xB),
        (0.5, spe.LLC_MISS, 300, 0xE),
    ):
        if rng.random() > chance:
            break
        bits, origin = bits | more, level
        latency += int(cycles * rng.lognormvariate(0, 0.5))
    walk = rng.randint(20, 200) if rng.random() < 0.05 else 0
    return (
        spe.events(bits | (spe.TLB_WALK if walk else 0))
        + spe.counter(spe.ISSUE, rng.randint(1, 4))
        + spe.counter(spe.TOTAL, min(latency + walk, 4095))
        + spe.address(spe.DATA_VA, 0xFFFF00000000 + rng.getrandbits(32))
        + spe.counter(spe.TRANSLATION, 1 + walk)
        + spe.address(spe.DATA_PA, rng.getrandbits(38), 0x80)
        + spe.source(origin)
    )


def timing(rng: random.Random, bits: int) -> bytes:
    latency = 2 + int(rng.expovariate(1 / 12))
    return (
        spe.events(spe.RETIRED | bits)
        + spe.counter(spe.ISSUE, latency - 1)
        + spe.counter(spe.TOTAL, latency)
    )


def other_outcome(rng: random.Random) -> bytes:
    return timing(rng, 0)


def branch_outcome(rng: random.Random) -> bytes:
    bits = rng.choice((0, spe.NOT_TAKEN)) | (spe.MISPREDICTED if rng.random() < 0.1 else 0)
    target = 0xAAAA00000000 + 4 * rng.getrandbits(20)
    return timing(rng, bits) + spe.code_address(spe.TARGET, target)


class Workload:
    """Processes that run one program at different addresses, on several CPUs."""

    def __init__(self, seed: int, scale: Scale) -> None:
        self.rng = rng = random.Random(seed)
        self.scale = scale
        self.text_size = -(-4 * scale.instructions // 4096) * 4096
        self.bases = {
            1000 + 100 * i: 0xAAAA00000000 + (rng.getrandbits(16) << 16) for i in range(PROCESSES)
        }

        # The PC and the context come before these 41 bytes, and the timestamp after.
        pools = [
            [
                (spe.operation(kind, subclass) + outcome(rng)).ljust(RECORD_SIZE - 23, b"\0")
                for _ in range(scale.outcomes)
            ]
            for kind, subclass, outcome in (
                (spe.MEMORY, 0, memory_outcome),
                (spe.MEMORY, 1, memory_outcome),
                (spe.BRANCH, 1, branch_outcome),
                (spe.OTHER, 0, other_outcome),
            )
        ]
        offsets = rng.sample(range(0, 4 * scale.instructions, 4), scale.instructions)
        kinds = rng.choices(pools, (30, 12, 20, 38), k=len(offsets))
        self.instructions = list(zip(offsets, kinds, strict=True))
        # Zipf's law: a few instructions are hot, and most are seldom seen.
        self.weights = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(offsets))))

    def write_program(self, path: Path) -> None:
        starts = range(0, self.text_size, FUNCTION_SIZE)
        symbols = [elf.Symbol(f"function_{i}", at, FUNCTION_SIZE) for i, at in enumerate(starts)]
        path.write_bytes(elf.image(symbols, bytes(range(20)), self.text_size))

    def time_slice(self, recording: perfdata.Recording, pid: int, tid: int) -> bytes:
        rng, base, context = self.rng, self.bases[pid], spe.context(2, tid)
        chosen = rng.choices(self.instructions, cum_weights=self.weights, k=RECORDS_PER_SLICE)
        parts = []
        for offset, pool in chosen:
            recording.time += 500 + rng.getrandbits(10)
            parts += [spe.code_address(spe.PC, base + offset), context, rng.choice(pool)]
            parts.append(spe.timestamp(recording.time))
        return b"".join(parts)

    def record(self, recording: perfdata.Recording, program: Path, size: int) -> int:
        """Adds at least `size` bytes of SPE payload, and returns how many."""
        threads = [(pid, pid + i) for pid in self.bases for i in range(THREADS_PER_PROCESS)]
        for pid, tid in threads:
            recording.comm(pid, tid, f"worker-{tid}".encode())
        for pid, base in self.bases.items():
            recording.mmap(pid, range(base, base + self.text_size), elf.TEXT_OFFSET, str(program))

        recording.time, written = 10**12, 0
        for cpu in itertools.cycle(range(CPUS)):
            running = self.rng.choices(threads, k=self.scale.slices_per_buffer)
            payload = b"".join(self.time_slice(recording, *thread) for thread in running)
            recording.trace(cpu, payload)
            written += len(payload)
            if written >= size:
                break
            if cpu == CPUS - 1:
                recording.end_round()
        return written


def write_workload(path: Path, size: int, seed: int, scale: Scale) -> int:
    """Writes a perf.data, with the program beside it. Returns the payload's size."""
    workload, program = Workload(seed, scale), path.absolute().with_suffix(".elf")
    workload.write_program(program)
    with path.open("wb") as out:
        recording = spe.recording(out=out)
        written = workload.record(recording, program, size)
        recording.finish()
    return written


def write_etm_workload(path: Path, size: int, seed: int) -> int:
    """Writes formatted ETMv4 trace of atoms and addresses. Returns the payload's size."""
    rng, written = random.Random(seed), 0
    units = [etm.Unit(cpu) for cpu in range(CPUS)]
    packets = [bytes([0xF8 | atoms]) for atoms in range(8)] * 20
    packets += [bytes([0x95, 0x80 | rng.getrandbits(7), rng.getrandbits(8)]) for _ in range(60)]
    with path.open("wb") as out:
        recording = etm.recording(*units, out=out)
        while written < size:
            unit = rng.choice(units)
            trace = etm.run(0, el1=rng.randrange(1000, 1024))
            trace += b"".join(rng.choices(packets, k=rng.randrange(20_000)))
            recording.trace(unit.cpu, payload := etm.frames([(unit.trace_id, trace)]))
            recording.end_round()
            written += len(payload)
        recording.finish()
    return written


def small_spe(pipe: bool) -> bytes:
    rng = random.Random(0)
    recording = spe.recording(pipe=pipe)
    recording.comm(7, 7, b"name")
    recording.mmap(7, range(0x1000, 0x9000), 0, "/program", b"\x01" * 20)
    recording.mmap(-1, range(0xFFFF << 48, 0xFFFF1 << 44), 0xFFFF << 48, "[kernel.kallsyms]_text")
    recording.build_id("/program", b"\x01" * 20)
    recording.fork(8, 8, 7)
    recording.switch_in(0, 8)
    recording.switch_cpu_wide(1, 8, 7)
    recording.lost(1)
    recording.trace(0, spe.sample(0x1004, time=5) * 16, spe.sample(0xFFFF << 48))
    recording.end_round()
    recording.trace(1, b"".join(spe.any_record(rng).encoded for _ in range(3)))
    return recording.contents()


def small_etm(pipe: bool, kind: str = "ETMv4", version: int = 2) -> bytes:
    old = kind in ("ETMv3", "PTM")
    units = [etm.Unit(cpu, kind, etm.V3_CONFIG if old else etm.CONFIG_EL1) for cpu in (0, 1)]
    trace = etm.v3_run(kind, 7, 9) if old else etm.run(9, el1=7)
    recording = etm.recording(*units, version=version, pipe=pipe)
    recording.comm(7, 7, b"name")
    if version == 2:
        recording.hardware_id(0, units[0].trace_id, sink=3)
    recording.trace(0, etm.BARRIER + etm.frames([(units[0].trace_id, trace)]))
    recording.end_round()
    recording.trace(1, trace, flags=perfdata.AUX_UNFORMATTED)
    return recording.contents()


def write_seeds(folder: Path) -> None:
    """The first byte of each is fuzz.c's choice of command and format."""
    choose_etm, choose_raw = 0x04, 0x08
    rng = random.Random(1)
    inputs = [(choose_raw, b"".join(spe.any_record(rng).encoded for _ in range(4)))]
    for pipe in (False, True):
        inputs.append((0, small_spe(pipe)))
        for kind, version in (("ETMv3", 0), ("PTM", 1), ("ETMv4", 0), ("ETE", 2)):
            inputs.append((choose_etm, small_etm(pipe, kind, version)))
    plain = small_spe(pipe=True)
    sideband = slice(16, plain.index(spe.sample(0x1004, time=5)) - 48)
    inputs.append((0, plain[:16] + perfdata.compressed(plain[sideband]) + plain[sideband.stop :]))

    folder.mkdir(parents=True, exist_ok=True)
    choices = itertools.product(inputs, range(4))
    for i, ((command, data), output) in enumerate(choices):
        (folder / f"seed-{i}").write_bytes(bytes([command | output]) + data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("spe", "seeds"))
    parser.add_argument("path", type=Path, help="the perf.data, or the folder for the seeds")
    parser.add_argument("--megabytes", type=float, default=8, help="of SPE payload")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.what == "seeds":
        write_seeds(arguments.path)
    else:
        write_workload(arguments.path, int(arguments.megabytes * 1e6), arguments.seed, Scale())


if __name__ == "__main__":
    main()
