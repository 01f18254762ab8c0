# SPDX-License-Identifier: GPL-2.0-only
"""Finds the suites, runs their jobs and reports."""

import runpy
import shutil
import textwrap
import time
import traceback
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from . import host, vm
from .suite import Job, Tester
from .tap import Result, Status

SUITES = host.HARNESS / "suites"
LOGS = host.OUT / "test"


@dataclass(frozen=True)
class Row:
    name: str
    results: list[Result]
    seconds: float

    @property
    def failed(self) -> bool:
        return any(result.status is Status.FAIL for result in self.results)


def select(patterns: Sequence[str], everything: bool) -> tuple[list[Job], set[str]]:
    """Return the jobs, named SUITE/JOB, and the host packages that they need.

    A suite's name selects its quick jobs; a pattern for SUITE/JOB selects slow ones too.
    """
    jobs, packages, used = [], {*vm.HOST_PACKAGES, *host.COMPILER}, set()
    for file in sorted(SUITES.glob("*.py")):
        suite = runpy.run_path(str(file))
        for job in suite["jobs"]():
            name = f"{file.stem}/{job.name}"
            due = job.quick or everything
            matches = {p for p in patterns if (fnmatchcase(name, p) or (due and p == file.stem))}
            used |= matches
            if matches or (due and not patterns):
                jobs.append(replace(job, name=name))
                packages.update(suite.get("HOST_PACKAGES", ()))
    if unused := set(patterns) - used:
        raise host.Error(f"no job matches {', '.join(sorted(unused))}; try --list --all")
    return jobs, packages


def run_job(job: Job) -> Row:
    folder = LOGS / job.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tester = Tester(folder)
    start = time.monotonic()
    try:
        job.run(tester)
    except host.Error as error:
        tester.check("sets up", False, str(error))
    except Exception:  # noqa: BLE001 - a broken suite must not hide the others' results
        tester.check("runs", False, traceback.format_exc())
    if not tester.results:
        tester.check("checks something", False)
    return Row(job.name, tester.results, time.monotonic() - start)


def totals(rows: Iterable[Row]) -> str:
    counts = Counter(result.status for row in rows for result in row.results)
    return ", ".join(f"{counts[status]} {status.value}" for status in Status)


def _report(number: int, row: Row) -> None:
    verdict = "not ok" if row.failed else "ok"
    print(f"{verdict} {number} {row.name} # {totals([row])}, {row.seconds:.0f} s")
    for result in row.results:
        if result.status is not Status.PASS:
            text = f"{result.status.value}: {result.name}: {result.detail}".rstrip(": \n")
            print(textwrap.indent(text, "#   "))
    if row.failed:
        print(f"#   the logs are in {LOGS / row.name}")
    print(end="", flush=True)


def table(rows: Sequence[Row]) -> str:
    width = max(len(row.name) for row in rows)
    lines = [f"{'':{width}}  passed  failed  skipped  seconds"]
    for row in rows:
        passed, failed, skipped = (sum(r.status is s for r in row.results) for s in Status)
        figures = f"{passed:6}  {failed:6}  {skipped:7}  {row.seconds:7.0f}"
        lines.append(f"{row.name:{width}}  {figures}{'  FAILED' if failed else ''}")
    return "\n".join(lines)


def run(jobs: Sequence[Job], workers: int) -> list[Row]:
    """Print a line of TAP as each job ends. Return the rows in the order of the jobs."""
    print(f"TAP version 13\n1..{len(jobs)}", flush=True)
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(run_job, job) for job in jobs]
        for number, future in enumerate(as_completed(futures), 1):
            _report(number, future.result())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        vm.stop_all()
    return [future.result() for future in futures]
