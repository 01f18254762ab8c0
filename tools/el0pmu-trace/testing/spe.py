# SPDX-License-Identifier: MIT
"""Encodes SPE packets and records."""

import random
from dataclasses import dataclass
from typing import Any

from perfdata import PMU_TYPE, TRACE_SPE, Recording

PC, TARGET, DATA_VA, DATA_PA, PREVIOUS_TARGET = range(5)
TOTAL, ISSUE, TRANSLATION = range(3)
OTHER, MEMORY, BRANCH = range(3)
LOAD, STORE, ATOMIC_LOAD = 0x00, 0x01, 0x06
END = b"\x01"

RETIRED = 1 << 1
L1D_ACCESS = 1 << 2
L1D_REFILL = 1 << 3
TLB_ACCESS = 1 << 4
TLB_WALK = 1 << 5
NOT_TAKEN = 1 << 6
MISPREDICTED = 1 << 7
LLC_ACCESS = 1 << 8
LLC_MISS = 1 << 9

# Where a load's data came from, on Arm's own cores.
FROM_L1D, FROM_L2, FROM_PEER, FROM_LLC, FROM_REMOTE, FROM_DRAM = 0x0, 0x8, 0x9, 0xB, 0xD, 0xE

CPU_MAGIC = 0x1010101010101010
ADDRESS_MASK = (1 << 56) - 1
SIZE_BITS = {1: 0x00, 2: 0x10, 4: 0x20, 8: 0x30}


def packet(header: int, payload: int, size: int) -> bytes:
    return bytes([header | SIZE_BITS[size]]) + payload.to_bytes(size, "little")


def indexed(header: int, index: int, payload: int, size: int, extended: bool) -> bytes:
    prefix = bytes([0x20 | index >> 3]) if extended or index > 7 else b""
    return prefix + packet(header | index & 7, payload, size)


def address(index: int, value: int, top: int = 0, extended: bool = False) -> bytes:
    return indexed(0x80, index, top << 56 | value & ADDRESS_MASK, 8, extended)


def code_address(index: int, value: int, el: int = 0) -> bytes:
    return address(index, value, 0x80 | el << 5)


def counter(index: int, value: int, extended: bool = False) -> bytes:
    return indexed(0x88, index, value, 2, extended)


def context(el: int, value: int) -> bytes:
    return packet(0x43 + el, value, 4)


def operation(kind: int, subclass: int = 0) -> bytes:
    return packet(0x48 | kind, subclass, 1)


def events(bits: int, size: int = 2) -> bytes:
    return packet(0x42, bits, size)


def source(value: int, size: int = 1) -> bytes:
    return packet(0x43, value, size)


def timestamp(value: int) -> bytes:
    return packet(0x41, value, 8)


def sample(
    pc: int,
    *more: bytes,
    kind: int = MEMORY,
    subclass: int = 0,
    bits: int = RETIRED,
    latency: int = 10,
    time: int | None = None,
) -> bytes:
    """A plain record. Addresses in the upper half are the kernel's."""
    head = code_address(PC, pc, el=pc >> 63) + operation(kind, subclass) + events(bits)
    tail = END if time is None else timestamp(time)
    return head + counter(TOTAL, latency) + b"".join(more) + tail


def recording(cpus: int = 0, **settings: Any) -> Recording:
    """A recording that awaits SPE buffers, and in which timestamps are nanoseconds.

    With `cpus`, it has the newer metadata, which gives the model of each.
    """
    result = Recording(**settings)
    result.clock()
    blocks = [word for cpu in range(cpus) for word in (CPU_MAGIC, cpu, 1, int(result.cpuid, 16))]
    result.describe(TRACE_SPE, *((2, 4, PMU_TYPE, cpus, *blocks) if cpus else (PMU_TYPE, 1)))
    return result


@dataclass(frozen=True)
class Known:
    """A record, and the cells that its row must have."""

    encoded: bytes
    cells: dict[str, str]


def any_record(rng: random.Random, layout: int | None = None) -> Known:
    """Any record that the format allows: fields, sizes, order and headers all vary.

    Records of one `layout` differ only in their payloads, and have little padding.
    """
    shape = rng if layout is None else random.Random(layout)
    paddings = (0, 0, 1, 9, 40) if layout is None else (0, 0, 0, 0, 1, 5)
    cells: dict[str, str] = {}
    packets: list[bytes] = []

    def number(bits: int) -> int:
        return rng.getrandbits(rng.choice((bits, rng.randint(0, bits))))

    def add_address(index: int, name: str, top_name: str, el_name: str = "") -> None:
        value, top = number(56), rng.getrandbits(8)
        packets.append(address(index, value, top, extended=shape.random() < 0.2))
        upper = 0xFF << 56 if value >> 55 and index != DATA_PA else 0
        cells.update({name: hex(upper | value), top_name: f"0x{top:02x}"})
        if el_name:
            cells[el_name] = str(top >> 5 & 3)

    def often() -> bool:
        return shape.random() < 0.6

    add_address(PC, "pc", "pc_attr", "el")
    kind, subclass = shape.randrange(4), rng.getrandbits(8)
    packets.append(operation(kind, subclass))
    cells["op"] = ("other", ("load", "store")[subclass & 1], "branch", "reserved")[kind]
    cells["op_subclass"] = f"0x{subclass:02x}"

    for index, names in (
        (TARGET, ("target", "target_attr", "target_el")),
        (DATA_VA, ("data_va", "data_tag")),
        (DATA_PA, ("data_pa", "data_pa_attr")),
        (PREVIOUS_TARGET, ("prev_target", "prev_target_attr", "prev_target_el")),
    ):
        if often():
            add_address(index, *names)
    for index, name in enumerate(("total_lat", "issue_lat", "xlat_lat")):
        if often():
            cells[name] = str(value := number(16))
            packets.append(counter(index, value, extended=shape.random() < 0.2))
    for el in (1, 2):
        if often():
            cells[f"context_el{el}"] = str(value := number(32))
            packets.append(context(el, value))
    for name, encode in (("events", events), ("source", source)):
        if often():
            size = shape.choice(list(SIZE_BITS))
            cells[name] = f"0x{(value := number(8 * size)):0{2 * size}x}"
            packets.append(encode(value, size))

    first, *rest = packets
    shape.shuffle(rest)
    if often():
        cells["timestamp"] = str(value := number(64))
        rest.append(timestamp(value))
    else:
        rest.append(END)
    return Known(first + b"".join(bytes(shape.choice(paddings)) + p for p in rest), cells)
