# SPDX-License-Identifier: GPL-2.0-only
"""Runs the checker in tools/testing/order, and turns its log into source lines."""

import bisect
import json
import os
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from . import host

ISB = struct.pack("<I", 0xD5033FDF)


def qemu_options(log: Path) -> list[str]:
    plugin = host.OUT / "order/order.so"
    host.make(os.path.relpath(plugin, host.TOP))
    plugin_name, log_name = (str(path).replace(",", ",,") for path in (plugin, log))
    return ["-plugin", f"{plugin_name},out={log_name}"]


def saving_symbols(command: str) -> str:
    """Make a guest's command leave the symbols by which a report knows the kernel's code."""
    return f"cat /proc/kallsyms >/out/.kallsyms\n{command}"


@dataclass(frozen=True, order=True)
class Place:
    # FILE:LINE, and then that of each call through which it was inlined.
    lines: tuple[str, ...]
    ours: bool = True

    def __str__(self) -> str:
        return ", from ".join(self.lines)


@dataclass(frozen=True, order=True)
class Breach:
    rule: str
    first: Place
    second: Place

    def __str__(self) -> str:
        places = dict.fromkeys([self.first, self.second])
        return f"{self.rule}:\n  " + "\n  then ".join(map(str, places))


class Binary:
    """A module or a program."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content = path.read_bytes()

    @cached_property
    def sections(self) -> list[tuple[str, range]]:
        """The name of each section of code, and where it is in the file."""
        table = host.call(f"{host.CROSS_COMPILE}objdump", "-hw", self.path)
        rows = (row.split() for row in table.splitlines() if "CODE" in row)
        return [(r[1], range(int(r[5], 16), int(r[5], 16) + int(r[2], 16), 4)) for r in rows]

    def find(self, instruction: bytes) -> Iterator[int]:
        offsets = (found.start() for found in re.finditer(re.escape(instruction), self.content))
        return (offset for offset in offsets if any(offset in span for _, span in self.sections))

    def likeness(self, offset: int, code: Sequence[int]) -> int:
        """Count the words of code that are the same round this offset."""
        start = offset - 4 * (len(code) // 2)
        words = struct.iter_unpack("<I", self.content[start : start + 4 * len(code)])
        return sum(word == own for word, (own,) in zip(code, words, strict=False))

    def place(self, offset: int) -> Place:
        [(name, span)] = [section for section in self.sections if offset in section[1]]
        tool = f"{host.CROSS_COMPILE}addr2line"
        lines = host.call(tool, "-ie", self.path, "-j", name, hex(offset - span.start)).splitlines()
        if lines[0].startswith("??"):
            return Place((f"{self.path.name}: {name}+{offset - span.start:#x}",))
        # Modules are built from links to their sources.
        names = (re.sub(r" \(discriminator \d+\)", "", line).rpartition(":") for line in lines)
        paths = ((os.path.realpath(file), number) for file, _, number in names)
        return Place(tuple(f"{path.removeprefix(f'{host.TOP}/')}:{n}" for path, n in paths))

    def isbs(self) -> set[Place]:
        return set(map(self.place, self.find(ISB)))


class Report:
    """What the checker saw in one boot. The kernel's own breaches are left out."""

    def __init__(self, log: Path, binaries: Iterable[Path], kallsyms: str = "") -> None:
        self._binaries = list(map(Binary, binaries))
        self._sites: dict[int, tuple[int, tuple[int, ...]]] = {}
        self._hazards: list[tuple[str, int, int, int]] = []
        self._ran: list[int] = []
        self._search = cache(self._search_binaries)
        for kind, *fields in map(json.loads, log.read_text().splitlines()):
            if kind == "site":
                self._sites[fields[0]] = (fields[1], tuple(fields[2:]))
            elif kind == "ran":
                self._ran += fields
            else:
                self._hazards.append((fields[0], fields[1], fields[2], fields[3]))
        # The symbols of modules have a fourth field.
        symbols = re.findall(r"^(\w+) [tT] (\S+)$", kallsyms, re.MULTILINE)
        self._symbols = sorted((int(address, 16), name) for address, name in symbols)

    def _search_binaries(self, code: tuple[int, ...]) -> Place | None:
        """Relocation changes some of a module's instructions, so take the best match."""
        instruction = struct.pack("<I", code[len(code) // 2])
        matches = [
            (b.likeness(at, code), b, at) for b in self._binaries for at in b.find(instruction)
        ]
        best = max(matches, key=lambda match: match[0], default=None)
        return best[1].place(best[2]) if best and best[0] > len(code) // 3 else None

    def _place(self, site: int) -> Place:
        address, code = self._sites[site]
        index = bisect.bisect(self._symbols, address, key=lambda symbol: symbol[0])
        if 0 < index < len(self._symbols):
            start, name = self._symbols[index - 1]
            return Place((f"the kernel's {name}+{address - start:#x}",), ours=False)
        # KVM's code at EL2 can have a low address. At a high one, this is some module.
        unknown = Place((f"unknown code at {address:#x}",), ours=address >= 1 << 63)
        return self._search(code) or unknown

    def _our_hazards(self, averted: bool) -> Iterator[tuple[int, Breach]]:
        for rule, first, isb, second in self._hazards:
            if bool(isb) == averted:
                breach = Breach(rule, self._place(first), self._place(second))
                if breach.first.ours or breach.second.ours:
                    yield isb, breach

    def breaches(self) -> list[Breach]:
        return sorted({breach for _, breach in self._our_hazards(averted=False)})

    def isbs_that_ran(self) -> set[Place]:
        return set(map(self._place, self._ran))

    def isbs_missed(self) -> dict[Place, Breach]:
        """Return each ISB whose removal would make a breach, with one such breach."""
        return {self._place(isb): breach for isb, breach in self._our_hazards(averted=True)}
