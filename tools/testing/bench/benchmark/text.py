# SPDX-License-Identifier: GPL-2.0-only
"""Tables, in a form that suits both a terminal and reStructuredText."""

from collections.abc import Iterator, Sequence

from .costs import Cost, Results, total

Row = Sequence[str]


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
    return " / ".join(map(number, cost[:3])) if cost else "n/a"


def label(path: str, exclude_guest: bool) -> str:
    return path + " exclude_guest" * exclude_guest


def comparison(results: Results) -> str:
    rows = [["path", "kernel's driver", "el0pmu", "ratio", "kernel's, module loaded"]]
    for path, exclude_guest in results.cases():
        kernel, ours, loaded = (
            results.cost(path, driver, exclude_guest) for driver in ("kernel", "el0pmu", "loaded")
        )
        ratio = f"{kernel.instructions / ours.instructions:.2f}" if kernel and ours else "n/a"
        rows.append(
            [label(path, exclude_guest), triple(kernel), triple(ours), ratio, triple(loaded)]
        )
    return table(rows)


def profiles(results: Results, functions: int) -> Iterator[str]:
    """Show each path's functions, with the drivers side by side."""
    for path, exclude_guest in results.cases():
        columns = {
            k.driver: p for k, p in results.profiles.items() if k[:2] == (path, exclude_guest)
        }
        weight = {
            name: max(abs(p.get(name, Cost()).instructions) for p in columns.values())
            for profile in columns.values()
            for name in profile
        }
        names = sorted(weight, key=lambda name: (-weight[name], name))
        rows = [[label(path, exclude_guest), *(c for d in columns for c in (d, "calls"))]]
        groups = [(name, [name]) for name in names[:functions]]
        for title, members in [*groups, ("the rest", names[functions:]), ("all", names)]:
            sums = [total(p.get(name, Cost()) for name in members) for p in columns.values()]
            rows.append([title, *(c for s in sums for c in (triple(s), number(s.calls)))])
        yield table(rows)
