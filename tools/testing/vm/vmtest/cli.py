# SPDX-License-Identifier: GPL-2.0-only
"""What the harness's commands share."""

import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from . import host, kernels

# As with env(1) and timeout(1): the harness failed, and not the command that it ran.
FAILED = 125

KERNEL_OPTION: dict[str, Any] = {
    "type": kernels.choose,
    "metavar": "NAME|FOLDER",
    "help": f"{', '.join(kernels.NAMES)}, a built tree, or unpacked kernel and headers packages",
}


def main(function: Callable[[], int]) -> NoReturn:
    # Unwinding is what stops QEMU.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(function())
    except host.Error as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
