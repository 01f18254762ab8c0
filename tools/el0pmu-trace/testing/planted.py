# SPDX-License-Identifier: MIT
"""Recordings of threads that share cache lines in known ways."""

import collections
import random
from dataclasses import dataclass

import perfdata
import spe
from program import Program

PID = 100
BASE = 0xAAAA00000000
MILLISECOND = 10**6


@dataclass(frozen=True)
class Use:
    """The samples of one thread at one address. By default thread 100 + n is on CPU n."""

    tid: int
    address: int
    subclass: int = spe.STORE
    count: int = 20
    source: int = spe.FROM_L1D
    pc: int = BASE
    cpu: int | None = None
    milliseconds: range = range(10, 20)
    physical: int | None = None

    def sample(self, rng: random.Random, time: int) -> bytes:
        near = self.source == spe.FROM_L1D
        more = [spe.context(2, self.tid), spe.address(spe.DATA_VA, self.address)]
        if self.physical is not None:
            more.append(spe.address(spe.DATA_PA, self.physical, 0x80))
        if self.subclass != spe.STORE:
            more.append(spe.source(self.source))
        bits = spe.RETIRED | spe.L1D_ACCESS | (0 if near else spe.L1D_REFILL)
        latency = rng.randint(4, 12) if near else rng.randint(80, 200)
        return spe.sample(
            self.pc, *more, subclass=self.subclass, bits=bits, latency=latency, time=time
        )


def start(program: Program | None = None) -> perfdata.Recording:
    """One process with eight threads."""
    recording = spe.recording()
    for tid in range(PID, PID + 8):
        recording.comm(PID, tid, b"worker-%d" % (tid - PID))
    if program:
        program.map(recording, PID, BASE)
    return recording


def play(recording: perfdata.Recording, uses: list[Use], seed: int = 0) -> perfdata.Recording:
    rng, by_cpu = random.Random(seed), collections.defaultdict(list)
    for use in uses:
        for _ in range(use.count):
            time = rng.choice(use.milliseconds) * MILLISECOND + rng.randrange(MILLISECOND)
            cpu = use.tid % PID if use.cpu is None else use.cpu
            by_cpu[cpu].append((time, use.sample(rng, time)))
    for cpu, samples in by_cpu.items():
        recording.trace(cpu, b"".join(sample for _, sample in sorted(samples)))
    return recording


def three_kinds(program: Program) -> perfdata.Recording:
    """False sharing in stats, true sharing in tickets, and none in limits and padded."""
    uses = []

    def update(function: str, tid: int, variable: str, offset: int, count: int, at: int) -> None:
        address = BASE + program.symbols[variable] + offset
        for mnemonic, subclass, source in (("ldr", spe.LOAD, at), ("str", spe.STORE, spe.FROM_L1D)):
            pc = BASE + program.instruction(function, mnemonic)
            uses.append(Use(tid, address, subclass, count, source, pc))

    update("on_hit", 100, "stats", 0, 90, spe.FROM_PEER)
    update("on_miss", 101, "stats", 8, 60, spe.FROM_PEER)
    reader = BASE + program.instruction("limit", "ldr")
    for i, tid in enumerate((102, 103)):
        update("take_ticket", tid, "tickets", 0, 40, spe.FROM_PEER)
        update("count", tid, "padded", 64 * i, 200 + i, spe.FROM_L1D)
        uses.append(Use(tid, BASE + program.symbols["limits"] + 8 * i, spe.LOAD, 300, pc=reader))
    return play(start(program), uses)
