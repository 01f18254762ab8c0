# SPDX-License-Identifier: GPL-2.0-only
"""Edits QEMU's device tree into that of boards it does not offer."""

from pathlib import Path

from . import host
from .machine import Machine

GIC = "/intc@8000000"
PMU_PPI = 7
UNWIRED_PPI = 6
LEVEL_HIGH = 4
# QEMU loses no state, and Linux counts a power-down that returns as refused. It runs
# the CPU_PM notifiers around a standby state just the same.
PSCI_STANDBY = 1


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_phandle = 0x9000

    def set(self, node: str, name: str, *values: int | str) -> None:
        kind = "s" if isinstance(values[0], str) else "u"
        host.call("fdtput", "-pt", kind, self.path, node, name, *map(str, values))

    def cells(self, node: str, name: str) -> list[int]:
        return [int(cell) for cell in host.call("fdtget", "-tu", self.path, node, name).split()]

    def new_phandle(self, node: str) -> int:
        self.last_phandle += 1
        self.set(node, "phandle", self.last_phandle)
        return self.last_phandle

    def remove(self, node: str, *names: str) -> None:
        host.call("fdtput", "-d" if names else "-r", self.path, node, *names)


def _split_into_clusters(tree: Tree, cpus: list[str]) -> None:
    if len(cpus) < 2:
        raise host.Error("two clusters need at least two CPUs")
    tree.remove("/pmu")
    # A partition is named in a fourth cell, which every interrupt then needs.
    tree.set(GIC, "#interrupt-cells", 4)
    for name in host.call("fdtget", "-l", tree.path, "/").split():
        node = f"/{name}"
        if "interrupts" in host.call("fdtget", "-p", tree.path, node).split():
            old = tree.cells(node, "interrupts")
            new = [cell for i in range(0, len(old), 3) for cell in (*old[i : i + 3], 0)]
            tree.set(node, "interrupts", *new)
    tree.remove("/pcie@10000000")

    half = len(cpus) // 2
    for core, members in (("a53", cpus[:half]), ("a57", cpus[half:])):
        partition = f"{GIC}/ppi-partitions/{core}"
        tree.set(partition, "affinity", *(tree.cells(cpu, "phandle")[0] for cpu in members))
        tree.set(f"/pmu-{core}", "compatible", f"arm,cortex-{core}-pmu")
        tree.set(f"/pmu-{core}", "interrupts", 1, PMU_PPI, LEVEL_HIGH, tree.new_phandle(partition))


def _add_idle_state(tree: Tree, cpus: list[str]) -> None:
    state = "/cpus/idle-states/deep"
    tree.set("/cpus/idle-states", "entry-method", "psci")
    tree.set(state, "compatible", "arm,idle-state")
    tree.set(state, "arm,psci-suspend-param", PSCI_STANDBY)
    for name in ("entry-latency-us", "exit-latency-us", "min-residency-us"):
        tree.set(state, name, 10)
    phandle = tree.new_phandle(state)
    for cpu in cpus:
        tree.set(cpu, "cpu-idle-states", phandle)
        tree.set(cpu, "enable-method", "psci")


def build(machine: Machine, path: Path) -> None:
    host.install(["device-tree-compiler"])
    host.call(*machine.board(), "-serial", "null", "-serial", "null", "-M", f"dumpdtb={path}")
    tree = Tree(path)
    cpus = [f"/cpus/cpu@{n}" for n in range(machine.cpus)]
    if machine.pmu_node == "none":
        tree.remove("/pmu")
    elif machine.pmu_node == "no-irq":
        tree.remove("/pmu", "interrupts")
    elif machine.pmu_node == "dead-irq":
        kind, _, flags = tree.cells("/pmu", "interrupts")
        tree.set("/pmu", "interrupts", kind, UNWIRED_PPI, flags)
    elif machine.pmu_node == "clusters":
        _split_into_clusters(tree, cpus)
    if machine.idle:
        _add_idle_state(tree, cpus)
