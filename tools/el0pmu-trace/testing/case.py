# SPDX-License-Identifier: MIT
"""What the tests share: the programs under test, and ways to run them."""

import csv
import io
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfdata import Recording

SOURCE = Path(__file__).resolve().parents[1]
TOP = SOURCE.parents[1]
OUT = TOP / os.environ.get("EL0PMU_OUT", "build")
DATA = TOP / os.environ.get("EL0PMU_DATA", "../shared/data")
# Most tests run under ASan and UBSan. Those that start many runs take the plain program.
PLAIN = OUT / "bin/el0pmu-trace"
SANITIZED = OUT / "trace/el0pmu-trace-sanitized"
PERF = os.environ.get("PERF", "perf")

Input = bytes | Recording | Path


@dataclass(frozen=True)
class Run:
    out: str
    err: str

    @property
    def rows(self) -> list[dict[str, str]]:
        """The CSV rows, without their empty cells."""
        rows = csv.DictReader(io.StringIO(self.out), restval="missing cell")
        return [{name: cell for name, cell in row.items() if cell} for row in rows]

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    def column(self, name: str) -> list[str | None]:
        return [row.get(name) for row in self.rows]


class Case(unittest.TestCase):
    maxDiff = 2000

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def data(self, name: str) -> Path:
        if not (DATA / name).exists():
            self.skipTest("the published recordings are absent; set EL0PMU_DATA")
        return DATA / name

    def save(self, content: Input, name: str = "perf.data") -> Path:
        if isinstance(content, Path):
            return content
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.contents() if isinstance(content, Recording) else content)
        return path

    def perf(self, path: Path, *arguments: str | Path) -> bytes:
        """Runs Linux perf on a recording. PERF names the one to use."""
        if not shutil.which(PERF):
            self.skipTest("perf is not installed")
        done = subprocess.run(
            [PERF, *arguments, "-i", path],
            capture_output=True,
            env={"HOME": str(self.folder), "PATH": os.environ["PATH"]},
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def trace(
        self,
        content: Input,
        *arguments: str | Path,
        status: int | tuple[int, ...] = 0,
        piped: bool = False,
        program: Path = SANITIZED,
        env: dict[str, str] | None = None,
    ) -> Run:
        path = self.save(content)
        done = subprocess.run(
            [program, *arguments, "-" if piped else path],
            input=path.read_bytes() if piped else b"",
            capture_output=True,
            env={"HOME": str(self.folder), "ASAN_OPTIONS": "exitcode=99"}
            | {"UBSAN_OPTIONS": "exitcode=99", "TMPDIR": str(self.folder), **(env or {})},
            check=False,
        )
        result = Run(done.stdout.decode(), done.stderr.decode())
        self.assertIn(
            done.returncode, status if isinstance(status, tuple) else [status], result.err
        )
        return result
