#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# On a CPU with no PMU, loading fails with ENODEV and one line in the log.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

refused() {
	workload load 2>&1 | grep 'No such device$'
}

said_why_once() {
	dmesg | grep 'el0pmu:' | grep -v taint >/tmp/lines
	grep PMUv3 /tmp/lines && near "$(wc -l </tmp/lines)" 1 0
}

check "insmod gives ENODEV" refused
check "one log line says why" said_why_once
check "nothing is left in sysfs" test ! -e /sys/bus/event_source/devices/el0pmu
