# SPDX-License-Identifier: GPL-2.0-only
"""Builds the module, boots arm64 kernels in QEMU and runs the test suites."""

from .host import CROSS_COMPILE, OUT, TOP
from .initramfs import Payload
from .machine import Machine
from .suite import Job, Tester

__all__ = ["CROSS_COMPILE", "OUT", "TOP", "Job", "Machine", "Payload", "Tester"]
