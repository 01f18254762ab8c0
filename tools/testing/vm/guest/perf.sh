#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# The perf tool gives the same results with the module absent, loaded, in use,
# and being loaded or unloaded under it. "quick" leaves out the CPU-wide forms, and
# the states that the others pass through.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

# How much perf itself runs at EL0 while it counts a whole CPU.
CPU_WIDE_SLACK=1000000

# compare STATE STEP...: the steps have two spins in them.
compare() {
	local state=$1 loaded=false
	shift
	[ ! -d /sys/module/el0pmu ] || loaded=true
	check "perf stat, $state" stat_gives 2 cycles:u,instructions:u workload "$@"
	restore $loaded
	check "perf record, $state" record_gives 2 cycles:u workload "$@"
	restore $loaded
	[ "$mode" != quick ] || return 0
	SLACK=$CPU_WIDE_SLACK check "perf stat -a, $state" \
		stat_gives 2 cycles:u,instructions:u -a workload "$@"
	restore $loaded
	check "perf record -a, $state" record_gives 2 cycles:u -a workload "$@"
	restore $loaded
}

# restore LOADED: undo a load or an unload.
restore() {
	if [ -d /sys/module/el0pmu ]; then
		$1 || rmmod el0pmu
	elif $1; then
		insmod /el0pmu.ko
	fi
}

# What a name expands to must not change, or perf would count it twice.
events_of() {
	perf stat -x' ' "$@" true 2>&1 | sed 's/<not [a-z]*>/0/' | awk '/^[0-9]/ { print $2, $3 }' |
		tr -d '0-9'
}

same_events() {
	events_of >/tmp/default && events_of -e inst_retired,cpu_cycles,r11 >>/tmp/default &&
		grep -q cycles /tmp/default && diff /tmp/default.absent /tmp/default
}

default_record_finds_the_loop() {
	perf record -q -o /tmp/perf.data "$@" workload open spin spin spin &&
		perf report -i /tmp/perf.data --stdio -q --sort sym | head -n 1 | grep known_loop
}

mode=${1:-full}
events_of >/tmp/default.absent
events_of -e inst_retired,cpu_cycles,r11 >>/tmp/default.absent

[ "$mode" = quick ] || compare "module absent" spin spin
compare "module being loaded" spin load spin
insmod /el0pmu.ko
if [ "$mode" != quick ]; then
	compare "module loaded" spin spin
	compare "module in use" open spin spin
fi
compare "module in use for a while" spin open spin close
compare "module being unloaded" spin unload spin
check "event names mean what they did" same_events

check "perf stat on el0pmu's events" \
	stat_gives 2 el0pmu/el0_cpu_cycles/u,el0pmu/event=8/u,cycles:u workload spin spin
check "perf record on el0pmu's events" record_gives 2 el0pmu/el0_cpu_cycles/u workload spin spin
if [ "$mode" != quick ]; then
	check "perf record with no options" default_record_finds_the_loop
	check "perf record by frequency on el0pmu" \
		default_record_finds_the_loop -e el0pmu/el0_cpu_cycles/
fi

rmmod el0pmu
check "the kernel's driver counts as before" stat_gives 1 cycles:u,instructions:u workload spin
check "and samples" record_gives 1 cycles:u workload spin
check "and EL0 has no access" workload trap
