#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# The hard-lockup detector, a pinned event of the kernel's driver, keeps its NMIs.
# The counters have 64 bits here, so every PMU interrupt is the detector's.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

# With watchdog_thresh=1 and no cpufreq, its period is 5e9 cycles: five seconds here.
PERIOD=5
EVERY_COUNTER=$(printf 'el0pmu/event=0x11/,%.0s' 1 2 3 4 5 6)el0pmu/event=0x11/

interrupts() {
	awk '/arm-pmu/ { print $2 }' /proc/interrupts
}

# ticks COMMAND...: the command runs what follows it, a sleep of four periods. There
# must be as many interrupts meanwhile as there were the first time.
ticks() {
	local before count
	before=$(interrupts)
	"$@" sleep $((4 * PERIOD)) || return
	count=$(($(interrupts) - before))
	[ $count -ge 4 ] && near $count "${usual:=$count}" 2
}

# then_run STEP COMMAND...: a step of the workload, and then the command.
then_run() {
	local step=$1
	shift
	workload "$step" "$*"
}

check "the detector is on, in NMI context" sh -c 'dmesg | grep "NMI watchdog: Enabled"'
echo 1 >/proc/sys/kernel/watchdog_thresh
check "it ticks without the module" ticks
check "it ticks after loading" ticks then_run load
check "it ticks beside a reader" ticks then_run open
check "a reader counts exactly beside it" workload open spin "sleep $PERIOD" spin
check "it ticks while we want every counter" ticks perf stat -a -e "$EVERY_COUNTER"

echo 0 >/proc/sys/kernel/nmi_watchdog
check "it starts while we hold every counter" ticks perf stat -a -e "$EVERY_COUNTER" \
	sh -c 'echo 1 >/proc/sys/kernel/nmi_watchdog && "$@"' -

echo 1 >/sys/module/el0pmu/parameters/global_cycles
check "it ticks beside global_cycles" ticks then_run raw
echo 0 >/sys/module/el0pmu/parameters/global_cycles
check "it ticks after unloading" ticks then_run unload
