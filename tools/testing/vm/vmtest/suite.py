# SPDX-License-Identifier: GPL-2.0-only
"""The interface of the files in suites/.

Each defines jobs(), which yields Job objects, and may list in HOST_PACKAGES
the Debian packages that they need on the host.
"""

import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import host, tap, vm
from .initramfs import Payload
from .machine import Machine
from .tap import Result, Status

# The exit status with which a kselftest says that it could not run.
EXIT_SKIP = 4


class Tester:
    """What a job runs things with. It keeps the results and the log."""

    def __init__(self, folder: Path) -> None:
        # An empty folder of the job's own.
        self.folder = folder
        self.log = folder / "log"
        self.results: list[Result] = []
        self.machines: list[Machine] = []

    def write(self, text: str) -> None:
        with self.log.open("a") as log:
            print(text, file=log)

    def check(self, name: str, passed: bool, detail: str = "") -> None:
        self.results.append(Result(name, Status.PASS if passed else Status.FAIL, detail))

    def skip(self, name: str, reason: str) -> None:
        self.results.append(Result(name, Status.SKIP, reason))

    def make(self, *arguments: str | Path) -> None:
        """Run the project's Makefile. A failure ends the job."""
        self.write(host.make(*arguments))

    def host(
        self,
        *command: str | Path,
        name: str | None = None,
        env: Mapping[str, str] | None = None,
        timeout: int = vm.TIMEOUT,
    ) -> str:
        """Run a command at the top of the project, and judge it as guest() does."""
        done = subprocess.run(
            ["timeout", "--kill-after=10", str(timeout), *command],
            cwd=host.TOP,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        self.write(done.stdout)
        self.judge(done.stdout, done.returncode, name)
        return done.stdout

    def guest(
        self,
        machine: Machine,
        command: str,
        payload: Payload | None = None,
        name: str | None = None,
        timeout: int = vm.TIMEOUT,
    ) -> vm.Outcome:
        """Run a shell command in a new guest.

        With a name it is one test, which passes if its status is 0. Without,
        it must also print TAP. A kernel warning or a lost guest fails either.
        """
        self.machines.append(machine)
        folder = self.folder / f"guest-{len(self.machines)}"
        outcome = vm.boot(machine, payload or Payload(), command, folder, timeout)
        self.write(f"# {machine}\n# {command}\n{outcome.output}")
        if outcome.status is not None:
            self.judge(outcome.output, outcome.status, name)
        if outcome.trouble:
            self.check("the kernel stays healthy", False, outcome.trouble)
        return outcome

    def judge(self, output: str, status: int, name: str | None = None) -> None:
        ending = "\n".join([f"exit status {status}", *output.splitlines()[-30:]])
        if name and status == EXIT_SKIP:
            self.skip(name, "".join(output.splitlines()[-1:]))
        elif name:
            self.check(name, status == 0, ending)
        else:
            results = tap.parse(output)
            self.results += results
            if not results:
                self.check("prints TAP", False, ending)
            elif status and not any(result.status is Status.FAIL for result in results):
                self.check("exits with 0", False, ending)


@dataclass(frozen=True)
class Job:
    """One row of the table. Jobs run side by side, each in a thread."""

    name: str
    run: Callable[[Tester], object]
    # In "make test" as well as in "make test-all".
    quick: bool = True
