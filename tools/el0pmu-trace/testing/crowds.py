# SPDX-License-Identifier: MIT
"""Recordings with very many of one thing, to see how the reader's cost grows with it."""

import random

import spe
from perfdata import Recording

CODE = 0xAAAA00000000
DATA = 0xFFFF00000000
PAGE = 4096


def store(recording: Recording, pc: int, offset: int = 0, *more: bytes) -> bytes:
    recording.time += 100
    data = spe.address(spe.DATA_VA, DATA + offset)
    return spe.sample(pc, data, *more, subclass=spe.STORE, time=recording.time)


def one_process() -> Recording:
    recording = spe.recording()
    recording.comm(1, 1, b"first")
    recording.mmap(1, range(CODE, CODE + PAGE), 0, "/program")
    return recording


def mappings(count: int) -> Recording:
    """A JIT compiler maps a new file over the same pages again and again."""
    rng, recording, samples = random.Random(0), one_process(), []
    for i in range(count):
        start = CODE + PAGE * rng.randrange(16)
        recording.mmap(1, range(start, start + PAGE * rng.randint(1, 16)), 0, f"/jitted-{i}.so")
        samples.append(store(recording, start, 0, spe.context(2, 1)))
    recording.trace(0, b"".join(samples))
    return recording


def processes(count: int) -> Recording:
    """Each is forked by an earlier one, maps a library, and runs in what it inherited."""
    rng, recording, samples = random.Random(0), one_process(), []
    for pid in range(2, count):
        recording.fork(pid, pid, rng.randrange(1, pid))
        recording.mmap(pid, range(CODE + PAGE, CODE + 2 * PAGE), 0, "/library")
        samples.append(store(recording, CODE, 0, spe.context(2, pid)))
    recording.trace(0, b"".join(samples))
    return recording


def take_turns(cpu_count: int, turns: int) -> Recording:
    """Each turn is a new thread's, known only by its switch. All write to one line."""
    recording = one_process()
    for cpu in range(cpu_count):
        samples = []
        for tid in range(2 + cpu * turns, 2 + (cpu + 1) * turns):
            recording.comm(1, tid, b"thread %d" % tid)
            recording.switch_in(cpu, tid)
            samples += [store(recording, CODE, tid % 8 * 8) for _ in range(4)]
            recording.time += 100
        recording.trace(cpu, b"".join(samples))
    return recording


def threads(count: int) -> Recording:
    return take_turns(8, count // 8)


def cpus(count: int) -> Recording:
    return take_turns(count, 10)
