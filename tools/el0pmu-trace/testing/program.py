# SPDX-License-Identifier: MIT
"""Real arm64 programs for generated recordings to refer to, as binutils sees them."""

import re
import subprocess
from pathlib import Path

from perfdata import Recording

SOURCE = """\
#define own_line __attribute__((aligned(128)))

struct { long hits, misses; } stats own_line;
long tickets own_line;
long limits[8] own_line = { 1 };
long padded[4][8] own_line;
static long left own_line, right;

static inline void bump(long *counter)
{
	++*counter;
}

static inline void bump_both(long *one, long *other)
{
	bump(one);
	bump(other);
}

void on_hit(void) { bump(&stats.hits); }
void on_miss(void) { bump(&stats.misses); }
long take_ticket(void) { return tickets++; }
long limit(int i) { return limits[i]; }
void count(int i) { bump(padded[i]); }
long turn(void) { bump_both(&left, &right); return left - right; }

void imported(void) __attribute__((weak));
static __attribute__((noinline)) void hidden(void) { imported(); imported(); }
void method(int i) __asm__("_ZN5Queue4pushEi");
void method(int i) { hidden(); bump(padded[i]); }
"""


def tool(name: str, *arguments: str | Path, text: str = "") -> str:
    command = [f"aarch64-linux-gnu-{name}", *arguments]
    return subprocess.check_output(command, input=text, text=True)


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path
        layout = tool("readelf", "--wide", "--segments", "--sections", "--notes", path)
        offset, start, size = self.numbers(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R E", layout)
        self.code = range(start - offset % 4096, start + size)
        self.code_offset = offset - offset % 4096
        start, size = self.numbers(r"\.text +PROGBITS +(\w+) \w+ (\w+)", layout)
        self.text = range(start, start + size, 4)
        self.build_id = bytes.fromhex("".join(re.findall(r"Build ID: (\w+)", layout)))
        symbols = re.findall(r"(?m)^(\w+) \w (\S+)$", tool("nm", path))
        self.symbols = {name: int(address, 16) for address, name in symbols}

    @staticmethod
    def numbers(pattern: str, text: str) -> list[int]:
        return [int(number, 16) for number in re.findall(pattern, text)[0]]

    def instruction(self, function: str, mnemonic: str) -> int:
        """The address of the last such instruction in a function."""
        listing = tool("objdump", f"--disassemble={function}", self.path)
        return int(re.findall(rf"(\w+):\t\w+ \t{mnemonic}\b", listing)[-1], 16)

    def map(self, recording: Recording, pid: int, base: int, path: str = "") -> None:
        span = range(base + self.code.start, base + self.code.stop)
        recording.mmap(pid, span, self.code_offset, path or str(self.path))


def build(path: Path, *flags: str) -> Program:
    """Compiles SOURCE, as a shared object unless the flags say otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = path.with_name("counters.c")
    source.write_text(SOURCE)
    kind = [] if "-no-pie" in flags else ["-shared", "-fPIC"]
    tool("gcc", "-O2", "-g", "-nostdlib", "-Wl,-e0", *kind, *flags, "-o", path, source)
    return Program(path)


def large() -> Program:
    """Optimised C++ with its DWARF, which comes with the compiler: 200,000 instructions."""
    return Program(Path(tool("gcc", "-print-file-name=libasan.so").strip()).resolve())
