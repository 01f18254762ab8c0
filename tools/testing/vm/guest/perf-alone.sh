#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# With no kernel driver, the perf tool counts through el0pmu, and samples on a clock as before.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

unsupported() {
	perf stat -e cycles:u true 2>&1 | grep 'not supported'
}

refuses_sampling() {
	perf record -o /tmp/perf.data -e el0pmu/el0_cpu_cycles/ true 2>&1 | grep -i sampling
}

recorded_event() {
	perf record -q -o /tmp/perf.data workload spin && perf evlist -i /tmp/perf.data
}

records_as_before() {
	recorded_event | grep -Fx "$clock"
}

check "perf cannot count without the module" unsupported
clock=$(recorded_event | grep -e -clock)
insmod /el0pmu.ko
check "perf stat counts generic events" stat_gives 2 cycles:u,instructions:u workload spin spin
check "perf stat counts raw events" stat_gives 2 r11:u,r8:u workload open spin spin
check "perf stat knows Arm's names" stat_gives 2 cpu_cycles:u,inst_retired:u workload spin spin
check "plain perf record goes on working" records_as_before
check "perf record says why it cannot sample" refuses_sampling
