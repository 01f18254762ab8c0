# SPDX-License-Identifier: GPL-2.0-only
"""Tables, in a form that suits both a terminal and reStructuredText."""

from collections.abc import Sequence

from .costs import DRIVERS, Cost, Key, Results, total

Row = Sequence[str]
MISSING = "n/a"
PAIR = ("kernel", "el0pmu")


def table(rows: Sequence[Row], left: int = 1) -> str:
    """The first row is the heading. Columns after the first few are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: Row) -> str:
        cells = enumerate(zip(row, widths, strict=True))
        return "  ".join(c.ljust(w) if i < left else c.rjust(w) for i, (c, w) in cells).rstrip()

    rule = line(["=" * width for width in widths])
    return "\n".join([rule, line(rows[0]), rule, *map(line, rows[1:]), rule]) + "\n"


def number(value: float) -> str:
    return f"{round(value):,}"


def triple(cost: Cost | None) -> str:
    return " / ".join(map(number, cost[:3])) if cost else MISSING


def label(path: str, exclude_guest: bool) -> str:
    return path + " exclude_guest" * exclude_guest


def ratio(peer: Cost | None, ours: Cost | None) -> str:
    return f"{peer.instructions / ours.instructions:.2f}" if peer and ours else MISSING


def comparison(results: Results, exclude_guest: bool = True) -> str:
    rows = [["path", "kernel's driver", "el0pmu", "ratio", "kernel's, module loaded"]]
    for path, setting in results.cases(exclude_guest):
        peer, ours, loaded = (results.cost(path, driver, setting) for driver in DRIVERS)
        cells = [triple(peer), triple(ours), ratio(peer, ours), triple(loaded)]
        rows.append([label(path, setting), *cells])
    return table(rows)


def exits(results: Results, exclude_guest: bool = True) -> str:
    rows = [["in a KVM guest", "kernel's: exits", "instructions", "el0pmu: exits", "instructions"]]
    for path, setting in results.cases(exclude_guest):
        row = [label(path, setting)]
        for driver in PAIR:
            if cost := results.cost(path, driver, setting):
                row += [number(results.exits(path, driver, setting)), number(cost.instructions)]
            else:
                row += [MISSING, MISSING]
        rows.append(row)
    return table(rows)


def profile(
    results: Results,
    path: str,
    exclude_guest: bool,
    functions: int,
    drivers: Sequence[str] = DRIVERS,
) -> str:
    """Show a path's dearest functions, with the drivers side by side."""
    keys = (Key(path, exclude_guest, driver) for driver in drivers)
    columns = {key.driver: results.profiles[key] for key in keys if key in results.profiles}

    def costs(*names: str) -> list[Cost]:
        return [total(column.get(name, Cost()) for name in names) for column in columns.values()]

    names = sorted({name for column in columns.values() for name in column})
    names.sort(key=lambda name: -max(abs(cost.instructions) for cost in costs(name)))
    lines = [(name, costs(name)) for name in names[:functions]]
    lines += [("the rest", costs(*names[functions:])), ("all", costs(*names))]

    rows = [[label(path, exclude_guest), *(cell for d in columns for cell in (d, "calls"))]]
    for title, sums in lines:
        rows.append([title, *(cell for s in sums for cell in (triple(s), number(s.calls)))])
    return table(rows)
