# SPDX-License-Identifier: MIT
"""The library's event numbers and top-down formulas, against those that Arm publishes."""

import json
import os
import random
import re
import subprocess
import unittest

from vmtest import TOP

ARM_DATA = TOP / os.environ.get("EL0PMU_DATA", "../shared/data") / "topdown"


def ask(*arguments, lines=""):
    """Run oracle.c, which the suite has built."""
    command = [os.environ["ORACLE"], *arguments]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return [line.split() for line in done.stdout.splitlines()]


def evaluate(formula, counts):
    """Evaluate one of Arm's formulas, which give percentages, as a share."""
    arithmetic = re.sub(r"[A-Z][A-Z_]+", lambda name: str(counts[name[0]]), formula)
    if not re.fullmatch(r"[-+*/() 0-9]+", arithmetic):
        raise ValueError(f"not arithmetic: {formula}")
    return float(eval(arithmetic)) / 100


def cores():
    """Yield each core's key, its description, and its events' numbers."""
    for key, entry in json.loads((ARM_DATA / "mapping.json").read_text()).items():
        path = ARM_DATA / f"{entry['name']}.json"
        if path.exists():
            core = json.loads(path.read_text())
            yield key, core, {name: int(e["code"], 16) for name, e in core["events"].items()}


@unittest.skipUnless(ARM_DATA.is_dir(), f"no {ARM_DATA}")
class ArmFormulas(unittest.TestCase):
    def test_event_numbers(self):
        ours = {name.upper(): int(number) for name, number in ask()}
        for key, _, codes in cores():
            with self.subTest(key):
                common = codes.keys() & ours.keys()
                self.assertEqual([name for name in common if codes[name] != ours[name]], [])

    def test_each_core_has_arms_events_and_no_others(self):
        names = {name for _, _, codes in cores() for name in codes} - {"CHAIN"}
        for key, _, codes in cores():
            short = int(key, 16)
            midr = short if short > 0xFFFFF else short >> 12 << 24 | (short & 0xFFF) << 4
            answers = zip(names, ask(hex(midr), *names), strict=True)
            ours = {name: int(number) for name, (number,) in answers}
            with self.subTest(key):
                self.assertEqual({n for n in names & codes.keys() if ours[n] != codes[n]}, set())
                # A CPU declares the common events itself. libpfm4 has the others from manuals.
                extra = {n for n in names - codes.keys() if ours[n] & ~0x4000 >= 0x40}
                self.assertLessEqual(extra, {"LDST_SPEC", "BR_IMMED_TAKEN_RETIRED"})

    def test_formulas(self):
        rng = random.Random(1)
        for key, core, codes in cores():
            with self.subTest(key):
                # A short key is the implementer and the part, for any other revision.
                midr = key if len(key) == len("0x410fd490") else f"{key[:4]}0f{key[4:]}0"
                names = {code: name for name, code in codes.items()}
                events = [names[int(number)] for number in ask(midr)[0]]
                runs = [{name: rng.randrange(10**9, 10**10) for name in events} for _ in range(100)]
                self.compare(midr, core["metrics"], runs)

    def compare(self, midr, metrics, runs):
        lines = "\n".join(" ".join(map(str, run.values())) for run in runs)
        names = ["frontend_bound", "backend_bound", "bad_speculation", "retiring"]
        if "retiring" not in metrics:
            names = ["frontend_stalled_cycles", "backend_stalled_cycles"]
        for run, shares in zip(runs, ask(midr, lines=lines)[1:], strict=True):
            for name, share in zip(names, shares, strict=False):
                error = abs(float(share) - evaluate(metrics[name]["formula"], run))
                self.assertLess(error, 10**-9, name)
