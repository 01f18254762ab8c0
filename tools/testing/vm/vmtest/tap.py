# SPDX-License-Identifier: GPL-2.0-only
"""Reads TAP and KTAP, nested by indentation or by a "# " prefix."""

import re
from dataclasses import dataclass, field
from enum import Enum


class Status(Enum):
    PASS = "passed"
    FAIL = "failed"
    SKIP = "skipped"


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    detail: str = ""


@dataclass
class _Level:
    depth: int
    planned: int | None = None
    seen: int = 0
    results: list[Result] = field(default_factory=list)

    def close(self) -> list[Result]:
        """Return the results, with a failure if the program stopped half way."""
        if self.planned == self.seen:
            return self.results
        promise = "no plan" if self.planned is None else f"a plan of {self.planned}"
        return [*self.results, Result("plan", Status.FAIL, f"{self.seen} results and {promise}")]


LINE = re.compile(
    r"(?P<prefix>(?:# | {2})*)(?:1\.\.(?P<plan>\d+)(?:\s*#.*)?"
    r"|(?P<verdict>ok|not ok) \d+(?: -)? ?(?P<name>.*?)(?:\s*# (?P<directive>.*))?"
    r"|(?P<bail>Bail out!.*))"
)


def _result(line: re.Match[str]) -> Result:
    directive = line["directive"] or ""
    if line["verdict"] == "not ok":
        return Result(line["name"], Status.FAIL, directive)
    if directive.upper().startswith("SKIP"):
        return Result(line["name"], Status.SKIP, directive[len("SKIP") :].strip())
    return Result(line["name"], Status.PASS)


def parse(text: str) -> list[Result]:
    """Return the innermost results. One that sums up others counts only if it alone failed."""
    finished: list[Result] = []
    levels: list[_Level] = []

    def close_deeper_than(depth: int) -> list[Result]:
        closed: list[Result] = []
        while levels and levels[-1].depth > depth:
            closed = levels.pop().close() + closed
        return closed

    for line in filter(None, map(LINE.fullmatch, text.splitlines())):
        if line["bail"]:
            finished.append(Result(line["bail"], Status.FAIL))
            continue
        depth = len(line["prefix"])
        inner = close_deeper_than(depth)
        if not levels or levels[-1].depth < depth:
            levels.append(_Level(depth))
        level = levels[-1]
        if line["plan"]:
            # Programs that ran one after the other each have a plan.
            level.planned = (level.planned or 0) + int(line["plan"])
            level.results += inner
            continue
        result = _result(line)
        level.seen += 1
        level.results += [Result(f"{result.name}: {r.name}", r.status, r.detail) for r in inner]
        explained = any(r.status is Status.FAIL for r in inner)
        if not inner or (result.status is Status.FAIL and not explained):
            level.results.append(result)
    return close_deeper_than(-1) + finished
