# SPDX-License-Identifier: GPL-2.0-only
"""Counts what each path costs on el0pmu and on its peers, in QEMU."""
