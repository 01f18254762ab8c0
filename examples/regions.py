#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Regions in Python, through ctypes. The figures leave out the cost of the "with" itself."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_uint64, c_void_p

lib = ctypes.PyDLL("libel0pmu.so.0")  # unlike CDLL, it keeps the GIL, which saves time
libc = ctypes.CDLL(None)
lib.el0pmu_error.restype = c_char_p
begin, end = lib.el0pmu_region_begin, lib.el0pmu_region_end

Span = c_uint64 * 38  # struct el0pmu_span
EL0PMU_TABLE = 0


def check(status: int) -> None:
    if status < 0:
        raise OSError(-status, lib.el0pmu_error().decode())


class Region:
    """Measures a "with" block. Each thread, and each level of recursion, needs one of its own."""

    def __init__(self, handle: c_void_p) -> None:
        self.handle, self.span = handle, Span()

    def __enter__(self) -> None:
        begin(self.handle, self.span)

    def __exit__(self, *_: object) -> None:
        end(self.handle, self.span)


class Profile:
    def __init__(self, events: str, flags: int = 0) -> None:
        self.handle = c_void_p()
        check(lib.el0pmu_profile_open(byref(self.handle), events.encode(), flags))
        empty = Region(c_void_p())

        def empty_spans(handle: int, twice: int) -> None:
            empty.handle.value, region = handle, empty
            with region:
                pass
            if twice:
                with region:
                    pass

        callback = ctypes.CFUNCTYPE(None, c_void_p, c_int)(empty_spans)
        check(lib.el0pmu_profile_calibrate(self.handle, callback))

    def region(self, name: str) -> Region:
        handle = c_void_p()
        check(lib.el0pmu_region_get(self.handle, name.encode(), byref(handle)))
        return Region(handle)

    def report(self) -> None:
        check(lib.el0pmu_profile_report(self.handle, c_void_p.in_dll(libc, "stdout"), EL0PMU_TABLE))


def main() -> None:
    profile = Profile("cycles,instructions")
    both, by_loop, by_sum = map(profile.region, ["both", "a loop", "sum()"])
    for _ in range(100):
        with both:
            with by_loop:
                total = 0
                for number in range(100):
                    total += number
            with by_sum:
                total = sum(range(100))
    profile.report()


if __name__ == "__main__":
    main()
