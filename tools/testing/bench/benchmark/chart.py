# SPDX-License-Identifier: GPL-2.0-only
"""The chart: instructions, PMU accesses and ISBs of the main paths, beside the peer's."""

from pathlib import Path

from vmtest import host

from .costs import Cost, Results

# Title, el0pmu's path, and the peer's if that is another.
PATHS = [
    ("read at EL0, 1 event (libperf)", "read/1", "libperf/1"),
    ("read at EL0, 4 events (libperf)", "read/4", "libperf/4"),
    ("added to a request (libperf)", "server/4", "libperf-server/4"),
    ("switch, a set of 4", "set-switch/4", "switch/4"),
    ("switch under el0pmu run", "run-threads/1", None),
    ("switch, 4 perf events", "switch/4", None),
    ("disable and enable, 4 events", "enable/4", None),
    ("rotation, 4 events", "rotate/4", None),
    ("read(2), 4 events", "syscall/4", None),
    ("sample", "sample", None),
]
# Title, and the left and right edges.
PANELS = [("instructions", 0.25, 0.57), ("PMU register accesses", 0.6, 0.78), ("ISBs", 0.81, 0.99)]
TERMINALS = {".svg": "svg", ".png": "pngcairo"}

PROLOGUE = """set multiplot title "{title}" font ",13"
set tmargin at screen 0.86; set bmargin at screen 0.11
set border 2 linecolor "#888888"; unset xtics; set ytics scale 0 nomirror textcolor "black"
set yrange [{rows} - 0.5:-0.5]; set style fill solid noborder
set key at screen 0.75, 0.095 horizontal Left reverse samplen 1.5 maxrows 1
"""
PANEL = """set title "{title}" offset 0, -0.5
set lmargin at screen {left}; set rmargin at screen {right}; set xrange [0:{width}]
plot $costs using (0):0:(0):{peer}:($0 - 0.38):0:ytic({names}) with boxxy \
        linecolor "#a6a6a6" title "the kernel's driver", \
    "" using (0):0:(0):{ours}:0:($0 + 0.38) with boxxy linecolor "#0b6fb8" title "el0pmu", \
    "" using {peer}:($0 - 0.19):(sprintf("%d", ${peer})) with labels left offset 0.4 notitle, \
    "" using {ours}:($0 + 0.19):(sprintf("%d", ${ours})) with labels left offset 0.4 notitle
unset key
"""


def draw(results: Results, title: str, output: Path) -> None:
    """Write an SVG or a PNG file."""
    rows: dict[str, tuple[Cost, Cost]] = {}
    for name, path, peer_path in PATHS:
        peer, ours = results.cost(peer_path or path, "kernel"), results.cost(path, "el0pmu")
        if not peer or not ours:
            raise host.Error(f"the chart needs {path}, which was not measured")
        rows[name] = (peer, ours)

    script = [
        f'set terminal {TERMINALS[output.suffix]} size 1040, 560 font "sans,11" background "white"'
        " noenhanced",
        f'set output "{output.name}"',
        "$costs << END",
        *(
            " ".join([f'"{name}"', *(str(round(n)) for cost in costs for n in cost[:3])])
            for name, costs in rows.items()
        ),
        "END",
        PROLOGUE.format(title=title, rows=len(rows)),
    ]
    for column, (name, left, right) in enumerate(PANELS):
        width = 1.2 * max(cost[column] for costs in rows.values() for cost in costs)
        columns = {"peer": column + 2, "ours": column + 5, "names": '""' if column else 1}
        script.append(PANEL.format(title=name, left=left, right=right, width=width, **columns))

    host.install(["gnuplot-nox"])
    host.call("gnuplot", input="\n".join([*script, "unset multiplot"]), cwd=output.parent)
