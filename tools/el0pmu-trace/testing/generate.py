#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Generates recordings: a varied SPE workload of any size, planted sharing, or fuzzer seeds."""

import argparse
import itertools
import random
from dataclasses import dataclass
from pathlib import Path

import elf
import etm
import perfdata
import planted
import program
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
    # A real program to take the instructions from, in place of a made-up one.
    real: program.Program | None = None


def memory_outcome(rng: random.Random) -> bytes:
    bits, latency, origin = spe.RETIRED | spe.L1D_ACCESS | spe.TLB_ACCESS, rng.randint(4, 20), 0
    for chance, more, cycles, level in (
        (0.25, spe.L1D_REFILL, 15, spe.FROM_L2),
        (0.5, spe.LLC_ACCESS, 60, rng.choice((spe.FROM_LLC, spe.FROM_PEER))),
        (0.5, spe.LLC_MISS, 300, spe.FROM_DRAM),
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
        + spe.counter(spe.TRANSLATION, 1 + walk)
        + spe.source(origin)
    )


def data_address(rng: random.Random, pid: int, tid: int) -> bytes:
    """In the thread's stack, in its 64 MB of heap, or in 1 MB that its process shares."""
    kind = rng.random()
    if kind < 0.4:
        address = 0xFFFFC0000000 + (tid - pid << 23) + 8 * rng.getrandbits(9)
    elif kind < 0.9:
        address = (
            0xFFFF80000000 + (tid - pid << 26) + 8 * rng.getrandbits(10 + int(kind * 1e4) % 14)
        )
    else:
        address = 0xFFFF00000000 + 8 * rng.getrandbits(4 + int(kind * 1e4) % 14)
    physical = pid << 32 | address & 0xFFFFFFFF
    return spe.address(spe.DATA_VA, address) + spe.address(spe.DATA_PA, physical, 0x80)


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
        text = scale.real.text if scale.real else range(0, 4 * scale.instructions, 4)
        self.bases = {
            1000 + 100 * i: 0xAAAA00000000 + (rng.getrandbits(16) << 16) for i in range(PROCESSES)
        }

        # The PC, the context and the timestamp take 23 bytes, and data addresses 18.
        pools = [
            [
                (spe.operation(kind, subclass) + outcome(rng)).ljust(RECORD_SIZE - taken, b"\0")
                for _ in range(scale.outcomes)
            ]
            for kind, subclass, outcome, taken in (
                (spe.MEMORY, spe.LOAD, memory_outcome, 41),
                (spe.MEMORY, spe.STORE, memory_outcome, 41),
                (spe.BRANCH, 1, branch_outcome, 23),
                (spe.OTHER, 0, other_outcome, 23),
            )
        ]
        self.memory_pools = pools[:2]
        offsets = rng.sample(text, len(text))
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
        parts, (loads, stores) = [], self.memory_pools
        for offset, pool in chosen:
            recording.time += 500 + rng.getrandbits(10)
            parts += [spe.code_address(spe.PC, base + offset), context, rng.choice(pool)]
            if pool is loads or pool is stores:
                parts.append(data_address(rng, pid, tid))
            parts.append(spe.timestamp(recording.time))
        return b"".join(parts)

    def record(self, recording: perfdata.Recording, made_up: Path, size: int) -> int:
        """Adds at least `size` bytes of SPE payload, and returns how many."""
        threads = [(pid, pid + i) for pid in self.bases for i in range(THREADS_PER_PROCESS)]
        for pid, tid in threads:
            recording.comm(pid, tid, f"worker-{tid}".encode())
        for pid, base in self.bases.items():
            if self.scale.real:
                self.scale.real.map(recording, pid, base)
            else:
                span = range(base, base + self.text_size)
                recording.mmap(pid, span, elf.TEXT_OFFSET, str(made_up))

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
    """Writes a perf.data, with any made-up program beside it. Returns the payload's size."""
    workload, made_up = Workload(seed, scale), path.absolute().with_suffix(".elf")
    if not scale.real:
        workload.write_program(made_up)
    with path.open("wb") as out:
        recording = spe.recording(out=out)
        written = workload.record(recording, made_up, size)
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
    recording.mmap_data(7, range(0x10000, 0x20000), 0, 1, shared=True)
    planted.play(recording, [planted.Use(tid, 0x10000 + tid, count=2) for tid in (7, 8)])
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
    """The first byte of each is fuzz.c's choice of command, format and view."""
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
    for i, ((command, data), output) in enumerate(itertools.product(inputs, range(4))):
        for view in range(1 if command == choose_etm else 7):
            choice = view << 4 | command | output
            (folder / f"seed-{i}-{view}").write_bytes(bytes([choice]) + data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("spe", "sharing", "seeds"))
    parser.add_argument("path", type=Path, help="the perf.data, or the folder for the seeds")
    parser.add_argument("--megabytes", type=float, default=8, help="of SPE payload")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.what == "seeds":
        write_seeds(arguments.path)
    elif arguments.what == "sharing":
        counters = program.build(arguments.path.absolute().with_name("counters"))
        arguments.path.write_bytes(planted.three_kinds(counters).contents())
    else:
        scale = Scale(real=program.large())
        write_workload(arguments.path, int(arguments.megabytes * 1e6), arguments.seed, scale)


if __name__ == "__main__":
    main()
