#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Opens that race with a privileged exec. "stays" is for a kernel before 6.2.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

insmod /el0pmu.ko
check "the opens work" exec-race "$(cat /sys/bus/event_source/devices/el0pmu/type)"
check "the module counts" workload open spin close
# Long enough for everything else to let go of the module.
sleep 3
if [ "$1" = stays ]; then
	check "the log says why the module stays" prints "rmmod is disabled" dmesg
	check "rmmod is refused" fails "" rmmod el0pmu
else
	check "rmmod works" rmmod el0pmu
fi
check "nobody has access" workload trap
