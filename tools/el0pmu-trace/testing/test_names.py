# SPDX-License-Identifier: MIT
"""Whatever perf names, we name too."""

import lzma
import os
import re
import socket

import elf
import perfdata
import program
import spe
from case import Case
from planted import BASE

KERNEL = 0xFFFF800080000000
MODULE = 0xFFFF80007A000000
KERNEL_ID = b"k" * 20


class Names(Case):
    def setUp(self):
        super().setUp()
        self.recording, self.expected = spe.recording(), []
        self.pid = os.getpid()
        self.recording.comm(self.pid, self.pid, b"name")
        self.base = BASE

    def hit(self, pc, name):
        self.expected.append((pc, name))
        sample = spe.sample(pc, spe.context(2, self.pid), time=1000 + len(self.expected))
        self.recording.trace(0, sample)

    def map(self, code, path=""):
        self.base += 1 << 24
        code.map(self.recording, self.pid, self.base, path)
        if code.build_id:
            self.recording.build_id(path or str(code.path), code.build_id)

    def hit_hidden(self, code, path=""):
        """Only a full symbol table has this function."""
        self.map(code, path)
        self.hit(self.base + code.symbols["hidden"] + 4, "hidden+0x4")

    def cache(self, path, build_id, name, content):
        """As perf record does."""
        folder = self.save(content, f".debug/{path.lstrip('/')}/{build_id.hex()}/{name}").parent
        link = self.folder / f".debug/.build-id/{build_id[:1].hex()}/{build_id[1:].hex()}"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder)

    def ours(self, *options, **how):
        rows = self.trace(self.path, "spe", "--by=instruction", "--json", *options, **how)
        return {
            int(row["pc"], 16): row["function"] and f"{row['function']}+{row['function_offset']}"
            for row in rows.json["rows"]
        }

    def check(self, *options, like_perf=True):
        self.path = self.save(self.recording)
        self.assertEqual(self.ours(*options), dict(self.expected))
        if like_perf:
            out = self.perf(self.path, "script", "--itrace=i1i", "-F", "ip,sym,symoff", *options)
            theirs = re.findall(r"(\w+) (.*)", out.decode())
            self.assertEqual([(int(pc, 16), name) for pc, name in theirs], self.expected)

    def test_build_ids_of_each_length_in_perfs_cache(self):
        for size in (8, 16, 20):
            build_id = bytes(range(size, 2 * size))
            code = program.build(self.folder / "program", f"-Wl,--build-id=0x{build_id.hex()}")
            self.cache(f"/gone/{size}", build_id, "elf", code.path.read_bytes())
            self.hit_hidden(code, f"/gone/{size}")
        self.check()

        (self.folder / ".debug").rename(self.folder / "elsewhere")
        for link in self.folder.glob("elsewhere/.build-id/*/*"):
            target = str(link.readlink()).replace(".debug", "elsewhere")
            link.unlink()
            link.symlink_to(target)
        self.assertEqual(set(self.ours().values()), {None})
        self.assertEqual(self.ours("--buildid-dir", self.folder / "elsewhere"), dict(self.expected))

    def test_cached_vdso(self):
        code = program.build(self.folder / "vdso")
        self.cache("[vdso]", code.build_id, "vdso", code.path.read_bytes())
        self.hit_hidden(code, "[vdso]")
        self.check()

    def split(self, name, *flags):
        code = program.build(self.folder / name, *flags)
        debug = code.path.with_suffix(".debug")
        program.tool("objcopy", "--only-keep-debug", code.path, debug)
        program.tool("strip", code.path)
        return code, debug

    def test_debuglinks(self):
        for name, flags in (("with-id", []), ("without", ["-Wl,--build-id=none"])):
            code, debug = self.split(name, *flags)
            program.tool("objcopy", f"--add-gnu-debuglink={debug}", code.path)
            self.hit_hidden(code)
        self.check()

    def test_debug_file_in_the_cache(self):
        code, debug = self.split("program")
        self.cache(str(code.path), code.build_id, "debug", debug.read_bytes())
        debug.unlink()
        self.hit_hidden(code)
        self.check()

    def test_compressed_symbol_table(self):
        code, debug = self.split("program")
        packed = self.save(lzma.compress(debug.read_bytes()), "packed")
        debug.unlink()
        program.tool("objcopy", f"--add-section=.gnu_debugdata={packed}", code.path)
        self.hit_hidden(code)
        self.check(like_perf=False)

    def hit_plt(self, *flags):
        code = program.build(self.folder / f"program{len(flags)}", *flags)
        self.map(code)
        listing = program.tool("objdump", "--disassemble", "--section=.plt", code.path)
        entry = int(re.findall(r"(\w+) <imported@plt>:", listing)[0], 16)
        self.hit(self.base + entry + 4, "imported@plt+0x4")

    def test_plt(self):
        self.hit_plt()
        self.check()

    def test_plt_with_longer_entries(self):
        self.hit_plt("-mbranch-protection=standard", "-Wl,-z,pac-plt")
        self.check(like_perf=False)

    def map_kernel(self):
        span = range(KERNEL, KERNEL + 0x10000)
        self.recording.mmap(-1, span, KERNEL, "[kernel.kallsyms]_text")
        self.recording.build_id("[kernel.kallsyms]", KERNEL_ID, perfdata.MISC_KERNEL)

    def kallsyms(self, text=KERNEL):
        names = ("_text", "schedule", "do_exit", "_etext")
        lines = [f"{text + 0x100 * i:x} T {name}" for i, name in enumerate(names)]
        lines += [f"{MODULE + 0x40 * i:x} t probe_{i}\t[driver]" for i in range(3)]
        return "".join(f"{line}\n" for line in lines).encode()

    def test_cached_kallsyms(self):
        self.map_kernel()
        self.cache("[kernel.kallsyms]", KERNEL_ID, "kallsyms", self.kallsyms())
        self.hit(KERNEL + 0x108, "schedule+0x8")
        self.check()

    def test_module_and_bpf(self):
        self.map_kernel()
        self.recording.mmap(-1, range(MODULE, MODULE + 0x1000), 0, "/lib/modules/driver.ko")
        self.recording.kernel_symbol(range(MODULE - 0x9000, MODULE - 0x8000), "bpf_prog_1_filter")
        self.cache("[kernel.kallsyms]", KERNEL_ID, "kallsyms", self.kallsyms())
        self.hit(MODULE + 0x44, "probe_1+0x4")
        self.hit(MODULE - 0x8FF0, "bpf_prog_1_filter+0x10")
        self.check(like_perf=False)

    def test_module_with_its_file(self):
        source, module = self.save(program.SOURCE.encode(), "driver.c"), self.folder / "driver.ko"
        program.tool("gcc", "-O2", "-g", "-c", "-o", module, source)
        offset = int(re.findall(r"(\w+) T limit\n", program.tool("nm", module))[0], 16)
        self.map_kernel()
        self.recording.mmap(-1, range(MODULE, MODULE + 0x1000), 0, str(module))
        self.hit(MODULE + offset + 4, "limit+0x4")
        self.check(like_perf=False)
        self.assertRegex(self.trace(self.path, "spe", "--by=line").out, r"limit \(driver.c:\d")

    def test_kallsyms_of_another_boot(self):
        self.map_kernel()
        self.hit(KERNEL + 0x208, "do_exit+0x8")
        self.check("--kallsyms", self.save(self.kallsyms(KERNEL + (1 << 21)), "kallsyms"))

    def test_jit_map(self):
        # perf knows no other place for this file.
        path = self.folder / f"/tmp/perf-{self.pid}.map"
        self.addCleanup(path.unlink)
        path.write_text(f"{BASE:x} 40 LazyCompile:~main app.js:1\n{BASE + 0x40:#x} 0x20 stub\n")
        self.recording.mmap(self.pid, range(BASE, BASE + 0x1000), BASE, "//anon")
        self.hit(BASE + 8, "LazyCompile:~main app.js:1+0x8")
        self.hit(BASE + 0x44, "stub+0x4")
        self.check()

    def test_cpp_and_rust(self):
        names = {
            "_ZN5Queue4pushEi": "Queue::push(int)",
            "_ZN5Queue3popEv.cold": "Queue::pop() [clone .cold]",
            "_ZN4core3mem14drop$LT$u8$GT$17h0123456789abcdefE": "core::mem::drop<u8>",
            "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
            "_Znonsense": "_Znonsense",
        }
        symbols = [elf.Symbol(name, 16 * i, 16) for i, name in enumerate(names)]
        path = self.save(elf.image(symbols, b"x" * 20), "program")
        self.recording.mmap(self.pid, range(BASE, BASE + 0x1000), elf.TEXT_OFFSET, str(path))
        for i, plain in enumerate(names.values()):
            self.hit(BASE + 16 * i, f"{plain}+0x0")
        self.check(like_perf=False)

    def test_no_debuginfod_server_is_asked(self):
        code, debug = self.split("program")
        debug.unlink()
        self.hit_hidden(code)
        with socket.create_server(("127.0.0.1", 0)) as server:
            url = f"http://127.0.0.1:{server.getsockname()[1]}"
            env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": "1", "DEBUGINFOD_RETRY_LIMIT": "0"}
            run = self.trace(self.recording, "spe", "--by=line", env=env)
            self.assertIn("install its debug file", run.out)
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)
