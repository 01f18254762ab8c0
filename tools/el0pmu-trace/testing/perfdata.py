# SPDX-License-Identifier: MIT
"""Writes recordings as Linux perf does, in its file format and its pipe format."""

import io
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

TRACE_ETM = 3
TRACE_SPE = 4
PMU_TYPE = 8

AUX_TRUNCATED = 0x1
AUX_OVERWRITE = 0x2
AUX_PARTIAL = 0x4
AUX_COLLISION = 0x8
AUX_UNFORMATTED = 0x100

SAMPLE_TID = 1 << 1
SAMPLE_TIME = 1 << 2
SAMPLE_CPU = 1 << 7
SAMPLE_IDENTIFIER = 1 << 16
SAMPLE_USUAL = 1 | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_IDENTIFIER

FEATURE_BUILD_ID = 2
FEATURE_OSRELEASE = 4
FEATURE_ARCH = 6
FEATURE_NRCPUS = 7
FEATURE_CPUID = 9
FEATURE_NUMA_TOPOLOGY = 14
FEATURE_AUXTRACE = 18

MISC_KERNEL = 1
MISC_USER = 2
MISC_MMAP_DATA = 1 << 13
MISC_SWITCH_OUT = 1 << 13
MISC_MMAP_BUILD_ID = 1 << 14
MISC_BUILD_ID_SIZE = 1 << 15

RELEASE = "6.12.0-generated"

HEADER_SIZE = 104
ATTR_SIZE = 128


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def compressed(records: bytes, piece: int = 50) -> bytes:
    """As perf record -z does: one zstd stream, cut into records of both versions."""
    stream = subprocess.run(["zstd", "-c"], input=records, capture_output=True, check=True).stdout
    parts = [stream[at : at + piece] for at in range(0, len(stream), piece)]
    return b"".join(
        record(83, words(len(part)) + padded(part)) if i % 2 else record(81, part)
        for i, part in enumerate(parts)
    )


def header_string(text: str) -> bytes:
    return struct.pack("<I", 64) + text.encode().ljust(64, b"\0")


@dataclass(frozen=True)
class Event:
    id: int = 1
    type: int = PMU_TYPE
    config: int = 0
    sample_type: int = SAMPLE_USUAL

    def attr(self) -> bytes:
        sample_id_all = 1 << 18
        fields = words(self.config, 1024, self.sample_type, 0, sample_id_all)
        return (struct.pack("<II", self.type, ATTR_SIZE) + fields).ljust(ATTR_SIZE, b"\0")


@dataclass
class Recording:
    """Records go to `out` as they are added. They carry `time` and the last event's ID."""

    pipe: bool = False
    events: tuple[Event, ...] = (Event(),)
    cpuid: str = "0x00000000413fd0c1"
    out: BinaryIO = field(default_factory=io.BytesIO)
    time: int = 0
    # Holds the kernel's records back, and turns them into the bytes that end the data.
    rearrange: Callable[[list[bytes]], bytes] | None = None

    def __post_init__(self) -> None:
        self.features = {
            FEATURE_OSRELEASE: header_string(RELEASE),
            FEATURE_ARCH: header_string("aarch64"),
            FEATURE_CPUID: header_string(self.cpuid),
            # perf c2c needs these two: eight CPUs, in one node.
            FEATURE_NRCPUS: struct.pack("<II", 8, 8),
            FEATURE_NUMA_TOPOLOGY: struct.pack("<IIQQ", 1, 0, 0, 0) + header_string("0-7"),
        }
        self.held: list[bytes] = []
        self.heads: dict[int, int] = {}
        self.index: list[int] = []
        if self.pipe:
            self.add(b"PERFILE2" + words(16))
            for event in self.events:
                self.add(record(64, event.attr() + words(event.id)))
            for feature, body in self.features.items():
                self.add(record(80, words(feature) + padded(body)))
        else:
            self.add(bytes(HEADER_SIZE) + words(*(event.id for event in self.events)))
            for i, event in enumerate(self.events):
                self.add(event.attr() + words(HEADER_SIZE + 8 * i, 8))
        self.data_offset = self.out.tell()

    def add(self, data: bytes) -> None:
        self.out.write(data)

    def kernel(self, kind: int, body: bytes, cpu: int, tid: int = 0, misc: int = 0) -> None:
        event = self.events[-1]
        sample_id = {
            SAMPLE_TID: struct.pack("<ii", tid, tid),
            SAMPLE_TIME: words(self.time),
            SAMPLE_CPU: struct.pack("<iI", cpu, 0),
            SAMPLE_IDENTIFIER: words(event.id),
        }
        tail = b"".join(data for bit, data in sample_id.items() if event.sample_type & bit)
        (self.held.append if self.rearrange else self.add)(record(kind, padded(body) + tail, misc))

    def clock(self, shift: int = 0, multiplier: int = 1, zero: int = 0) -> None:
        self.add(record(79, words(shift, multiplier, zero, 0, 0, 1)))

    def describe(self, kind: int, *metadata: int) -> None:
        self.add(record(70, words(kind, *metadata)))

    def comm(self, pid: int, tid: int, name: bytes) -> None:
        self.kernel(3, struct.pack("<ii", pid, tid) + name + b"\0", 0, tid)

    def fork(self, pid: int, tid: int, parent: int) -> None:
        self.kernel(7, struct.pack("<iiiiQ", pid, parent, tid, parent, self.time), 0, parent)

    def mmap(self, pid: int, span: range, offset: int, path: str, build_id: bytes = b"") -> None:
        misc = (MISC_KERNEL if pid < 0 else MISC_USER) | (MISC_MMAP_BUILD_ID if build_id else 0)
        body = struct.pack("<iiQQQ", pid, pid, span.start, span.stop - span.start, offset)
        body += struct.pack("<I20sII", len(build_id), build_id, 5, 2)
        self.kernel(10, body + path.encode() + b"\0", 0, pid, misc)

    def mmap_data(self, pid: int, span: range, offset: int, inode: int, shared: bool) -> None:
        body = struct.pack("<iiQQQ", pid, pid, span.start, span.stop - span.start, offset)
        body += struct.pack("<IIQQII", 0, 1, inode, 0, 3, 1 if shared else 2)
        self.kernel(10, body + b"/dev/zero (deleted)\0", 0, pid, MISC_USER | MISC_MMAP_DATA)

    def kernel_symbol(self, span: range, name: str) -> None:
        self.kernel(
            17, struct.pack("<QIHH", span.start, len(span), 1, 0) + name.encode() + b"\0", 0
        )

    def build_id(self, path: str, build_id: bytes, mode: int = MISC_USER) -> None:
        body = struct.pack("<i20sI", -1, build_id, len(build_id)) + padded(path.encode() + b"\0")
        if self.pipe:
            self.add(record(67, body, mode | MISC_BUILD_ID_SIZE))
        else:
            known = self.features.get(FEATURE_BUILD_ID, b"")
            self.features[FEATURE_BUILD_ID] = known + record(0, body, mode | MISC_BUILD_ID_SIZE)

    def switch_in(self, cpu: int, tid: int) -> None:
        self.kernel(14, b"", cpu, tid)

    def switch_cpu_wide(self, cpu: int, previous: int, tid: int) -> None:
        self.kernel(15, struct.pack("<ii", tid, tid), cpu, previous, MISC_SWITCH_OUT)

    def lost(self, count: int) -> None:
        self.kernel(2, words(1, count), 0)

    def hardware_id(self, cpu: int, trace_id: int, sink: int | None = None) -> None:
        self.kernel(21, words(trace_id if sink is None else 1 << 56 | sink << 8 | trace_id), cpu)

    def announce(self, cpu: int, offset: int, size: int, flags: int = 0, tid: int = 0) -> None:
        self.kernel(11, words(offset, size, flags), cpu, tid)

    def buffer(self, cpu: int, offset: int, payload: bytes, tid: int = -1) -> None:
        """A buffer of CPU -1 belongs to the thread."""
        payload = padded(payload)
        self.index += [self.out.tell(), 48]
        body = words(len(payload), offset, 0) + struct.pack("<IiiI", max(cpu, 0), tid, cpu, 0)
        self.add(record(71, body) + payload)

    def trace(self, cpu: int, *fragments: bytes, flags: int = 0, owner: int | None = None) -> None:
        """Announces each fragment, then adds one buffer that holds them all."""
        stream = cpu if owner is None else -owner
        start = head = self.heads.get(stream, 0)
        for fragment in fragments:
            self.announce(cpu, head, len(fragment), flags, owner or 0)
            head += len(fragment)
        self.heads[stream] = head
        self.buffer(cpu if owner is None else -1, start, b"".join(fragments), owner or -1)

    def end_round(self) -> None:
        self.add(record(68))

    def finish(self) -> None:
        if self.rearrange:
            self.add(self.rearrange(self.held))
        if self.pipe:
            return
        data_end = self.out.tell()
        self.features[FEATURE_AUXTRACE] = words(len(self.index) // 2, *self.index)
        sections = [body for _, body in sorted(self.features.items())]
        offset = data_end + 16 * len(sections)
        for body in sections:
            self.add(words(offset, len(body)))
            offset += len(body)
        self.add(b"".join(sections))

        count, entry = len(self.events), ATTR_SIZE + 16
        self.out.seek(0)
        self.add(b"PERFILE2" + words(HEADER_SIZE, entry, HEADER_SIZE + 8 * count, entry * count))
        self.add(words(self.data_offset, data_end - self.data_offset, 0, 0))
        self.add(words(sum(1 << feature for feature in self.features)))

    def contents(self) -> bytes:
        self.finish()
        self.out.seek(0)
        return self.out.read()
