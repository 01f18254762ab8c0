# SPDX-License-Identifier: MIT
"""Writes the least of an ELF file from which symbols can be read."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

EM_AARCH64 = 183
# The code's place in the file. Its address differs, as with most linkers.
TEXT_OFFSET = 0x1000
TEXT_ADDRESS = 0x11000

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_NOTE, SHT_DYNSYM = 1, 2, 3, 7, 11


@dataclass(frozen=True)
class Symbol:
    name: str
    offset: int
    # With no size it has no type either, like a label in assembly.
    size: int = 0


def image(
    symbols: Iterable[Symbol],
    build_id: bytes,
    text_size: int = 0x1000,
    machine: int = EM_AARCH64,
    table_type: int = SHT_SYMTAB,
) -> bytes:
    names = bytearray(b"\0")

    def name(text: str) -> int:
        start = len(names)
        names.extend(text.encode() + b"\0")
        return start

    table = bytes(24) + b"".join(
        struct.pack(
            "<IBBHQQ", name(s.name), 0x12 if s.size else 0x10, 0, 1, TEXT_ADDRESS + s.offset, s.size
        )
        for s in symbols
    )
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id
    # Name, type, flags, address, link, info, alignment, entry size, contents.
    sections = [
        (name(".text"), SHT_PROGBITS, 6, TEXT_ADDRESS, 0, 0, 4, 0, bytes(text_size)),
        (name(".symtab"), table_type, 0, 0, 4, 1, 8, 24, table),
        (name(".note.gnu.build-id"), SHT_NOTE, 0, 0, 0, 0, 4, 0, note),
        (name(".strtab"), SHT_STRTAB, 0, 0, 0, 0, 1, 0, bytes(names)),
    ]
    body, headers = b"", bytes(64)
    for *before, link, info, alignment, entry_size, contents in sections:
        place = (TEXT_OFFSET + len(body), len(contents))
        headers += struct.pack("<IIQQQQIIQQ", *before, *place, link, info, alignment, entry_size)
        body += contents + bytes(-len(contents) % 8)

    start = struct.pack("<16sHHI", b"\x7fELF\x02\x01\x01", 3, machine, 1)
    start += struct.pack("<QQQI6H", 0, 64, TEXT_OFFSET + len(body), 0, 64, 56, 1, 64, 5, 4)
    start += struct.pack("<II6Q", 1, 5, TEXT_OFFSET, *[TEXT_ADDRESS] * 2, *[text_size] * 2, 4096)
    return start.ljust(TEXT_OFFSET, b"\0") + body + headers
