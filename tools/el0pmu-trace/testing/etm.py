# SPDX-License-Identifier: MIT
"""Encodes CoreSight metadata, a few ETM packets, and the formatter's frames."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from perfdata import PMU_TYPE, TRACE_ETM, Recording

CONFIG_EL1 = 0x40
CONFIG_EL2 = 0x8080
# TRCIDR2 of a unit that can trace both registers, and of one with an 8-bit VMID.
BOTH_REGISTERS = 0x20001088
ONLY_EL1 = 0x00000488

SYNC = bytes(11) + b"\x80" + b"\x01\x01\x00"
TRACE_ON = b"\x04"
ATOM = b"\xf7"
OVERFLOW = b"\x00\x05"
RESERVED = b"\x9c"
ETE_SOURCE_ADDRESS = b"\xb6\x01\x02\x03\x04"
BARRIER = b"\xff\xff\xff\x7f" * 4

V3_CONFIG = 0xC000
V3_SYNC = bytes(5) + b"\x80"
V3_ATOM = b"\x84"


@dataclass(frozen=True)
class Unit:
    cpu: int
    kind: str = "ETMv4"
    config: int = CONFIG_EL1
    idr2: int = BOTH_REGISTERS

    @property
    def trace_id(self) -> int:
        return 0x10 + 2 * self.cpu

    def block(self, version: int) -> list[int]:
        # Version 2 marks the ID as a placeholder.
        registers = [self.config, self.trace_id | (1 << 31 if version == 2 else 0)]
        if self.kind in ("ETMv3", "PTM"):
            magic = 0x30
            registers += [0, 0x411CF312 if self.kind == "PTM" else 0x410CF250]
        else:
            magic = 0x50 if self.kind == "ETE" else 0x40
            idr1 = 0x4100FFF0 if self.kind == "ETE" else 0x4100F422
            registers += [0x28000EA1, idr1, self.idr2, 0, 0xCC]
            registers += [0x47705A13] * (self.kind == "ETE") + [1] * (version > 0)
        count = [len(registers)] if version else []
        return [magic * 0x0101010101010101, self.cpu, *count, *registers]


def recording(*units: Unit, version: int = 1, **settings: Any) -> Recording:
    result = Recording(**settings)
    blocks = [word for unit in units for word in unit.block(version)]
    result.describe(TRACE_ETM, version, PMU_TYPE << 32 | len(units), 0, *blocks)
    return result


def context(el1: int | None = None, el2: int | None = None) -> bytes:
    """An ETMv4 packet with an address and a context."""
    info = 0x30 | (el2 is not None) << 6 | (el1 is not None) << 7
    ids = b"".join(struct.pack("<I", value) for value in (el2, el1) if value is not None)
    return b"\x85\x04\x08\x40\x00\x00\x00\x00\x00" + bytes([info]) + ids


def instrumentation(value: bytes) -> bytes:
    """What ETE's TRCIT instruction makes of a register, at EL0."""
    return b"\x09\x00" + value


def run(atoms: int, el1: int | None = None, el2: int | None = None) -> bytes:
    """A stretch of ETMv4 trace that can be decoded by itself."""
    return SYNC + TRACE_ON + context(el1, el2) + ATOM * atoms


def v3_run(kind: str, tid: int, atoms: int) -> bytes:
    pid, pc, info = struct.pack("<I", tid), struct.pack("<I", 0x8000), b"\x21"
    instruction_sync = b"\x08" + (pc + info + pid if kind == "PTM" else pid + info + pc)
    return V3_SYNC + instruction_sync + V3_ATOM * atoms


def frames(pieces: Iterable[tuple[int, bytes]]) -> bytes:
    """Formats (trace ID, bytes) pieces. Each frame holds bytes of one ID."""
    result = bytearray()
    for trace_id, data in pieces:
        for start in range(0, len(data), 14):
            part = data[start : start + 14]
            frame = bytearray([trace_id << 1 | 1]) + part
            flags = 0
            for at in range(2, len(frame), 2):
                flags |= (frame[at] & 1) << at // 2
                frame[at] &= 0xFE
            # ID 0 pads. An ID needs an even place, so it may have to act one byte late.
            if len(frame) % 2 == 0:
                frame.append(1)
            elif len(frame) < 15:
                at = len(frame) - 1
                last = frame[at] | flags >> at // 2 & 1
                frame[at:] = [1, last]
                flags |= 1 << at // 2
            result += frame.ljust(15, b"\0") + bytes([flags])
    return bytes(result)
