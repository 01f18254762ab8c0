#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Counts and access survive system sleep, in which the scrambler ruins the registers.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

SCRAMBLES=/sys/module/el0pmu_scramble/parameters/scrambles

# QEMU's firmware cannot suspend to RAM. Hibernation takes the same path in the
# kernel: the other CPUs go offline, and the last enters CPU_PM. Then it finds
# no swap space for its snapshot, and gives up.
cat >/tmp/s2idle <<END
echo +3 >/sys/class/rtc/rtc0/wakealarm && echo freeze >/sys/power/state
END
cat >/tmp/hibernate <<END
! echo disk >/sys/power/state
END

# Leave the scrambling to suspend alone: an idle CPU stays out of the deep state.
exec 3>/dev/cpu_dma_latency
echo 0x00000000 >&3

# across COMMAND...: the command sleeps once, and the registers are scrambled then.
across() {
	local before
	before=$(cat $SCRAMBLES)
	"$@" && echo "scrambled $before times, then $(cat $SCRAMBLES)" &&
		[ "$(cat $SCRAMBLES)" -gt "$before" ]
}

insmod /el0pmu_scramble.ko
insmod /el0pmu.ko
for state in "$@"; do
	sleep="sh /tmp/$state"
	for cpu in 0 1; do
		taskset -p $((1 << cpu)) $$ >/dev/null
		check "$state: a reader on CPU $cpu" across workload open spin "$sleep" spin
		check "$state: no access on CPU $cpu" workload trap

		echo 1 >/sys/module/el0pmu/parameters/global_cycles
		check "$state: global_cycles on CPU $cpu" across workload raw "$sleep" raw
		echo 0 >/sys/module/el0pmu/parameters/global_cycles
	done
	taskset -p 1 $$ >/dev/null
	SLACK=$((2 * OTHER_CPUS)) check "$state: CPU-wide events" across \
		stat_gives 2 el0pmu/event=0x11/u,el0pmu/event=8/u -C 0 workload spin "$sleep" spin
done
check "unloads" rmmod el0pmu
