# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What the scripts that measure the workload share.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

# The instructions, and so the cycles, of one "spin" step of the workload.
SPIN=20000000
# With -icount a CPU also counts what the others run, mostly their ticks. The workload
# allows for this much too.
export OTHER_CPUS="${OTHER_CPUS:-1000000}"
# What the other steps, and other CPUs, may add to a count.
SLACK=100000
[ ! -d /sys/devices/system/cpu/cpu1 ] || SLACK=$OTHER_CPUS

# stat_gives SPINS EVENTS PERF-ARGUMENTS...: each event counts that many spins, all the time.
stat_gives() {
	local expected=$(($1 * SPIN)) events=$2 count share
	shift 2
	perf stat -x' ' -o /tmp/stat -e "$events" "$@" || return
	grep '^[^#]' /tmp/stat | awk '{ print $1, $4 }' >/tmp/counts
	cat /tmp/stat
	near "$(wc -l </tmp/counts)" "$(echo "$events" | tr , '\n' | wc -l)" 0 || return
	while read -r count share; do
		near "$count" "$expected" "$SLACK" || return
		near "${share%.*}" 100 0 || return
	done </tmp/counts
}

# record_gives SPINS EVENT PERF-ARGUMENTS...: a sample in the loop for each million cycles.
record_gives() {
	local expected=$(($1 * SPIN / 1000000)) event=$2
	shift 2
	# QEMU interrupts on time only from the cycle counter, so the workload leaves it to perf.
	EVENTS=instructions,instructions perf record -q -o /tmp/perf.data -e "$event" -c 1000000 "$@" || return
	near "$(perf script -i /tmp/perf.data -F ip,sym | grep -c known_loop)" "$expected" 1
}

# Needs the debug kernel and kmemleak=on, which reports an object only once it is
# five seconds old and has been seen unchanged by two scans.
nothing_leaked() {
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak && echo scan >/sys/kernel/debug/kmemleak &&
		! grep . /sys/kernel/debug/kmemleak
}
