#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Fail each step of loading in turn. "alone" is for a machine with no kernel driver.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

MOST_STEPS=100

unwound() {
	grep 'Cannot allocate memory' /tmp/insmod &&
		[ ! -e /sys/bus/event_source/devices/el0pmu ] &&
		echo 0 >/sys/devices/system/cpu/cpu1/online &&
		echo 1 >/sys/devices/system/cpu/cpu1/online
}

on_each_cpu() {
	for cpu in 0 1; do
		taskset -p $((1 << cpu)) $$ && "$@" || return
	done
}

step=1
while [ $step -le $MOST_STEPS ]; do
	PARAMETERS="global_cycles=1 fail_step=$step" workload load 2>/tmp/insmod && break
	check "step $step unwinds" unwound
	if [ "$1" = alone ]; then
		check "step $step leaves no access" on_each_cpu workload trap
	else
		check "step $step leaves the kernel's driver as it was" on_each_cpu workload sampled trap
	fi
	step=$((step + 1))
done

check "some steps failed, and then loading worked" test $step -gt 3 -a $step -le $MOST_STEPS
# Only on one CPU are QEMU's counts exact.
echo 0 >/sys/devices/system/cpu/cpu1/online
check "counts after all that" workload open spin close unload trap
[ ! -e /sys/kernel/debug/kmemleak ] || check "no memory leaked" nothing_leaked
