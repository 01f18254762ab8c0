#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016
#
# el0pmu run, with the module not yet loaded. $1 is "exact" under -icount.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

expect "run: needs the module" 125 "not loaded" el0pmu run true
insmod /el0pmu.ko access_gid=500
echo 2 >/proc/sys/kernel/perf_event_paranoid

expect "run: without it, a bare mrs traps" 132 "" actor mrs
expect "run: a static program's threads and children count their own cycles" 0 "" \
	el0pmu run -- actor family "$@"
expect "run: so do those of a shell's children" 0 "" \
	el0pmu run sh -c 'actor family $0 & actor family $0 && wait $!' "${1:- }"
expect "run: nests" 0 "" el0pmu run el0pmu run actor family "$@"
expect "run: beside stat" 0 "[0-9] +cycles" el0pmu stat el0pmu run actor family "$@"
expect "run: for a member of the group" 0 "" actor user 500 el0pmu run actor family "$@"
expect "run: not for others" 125 "CAP_PERFMON or the module's access_gid" actor user 501 el0pmu run true

expect "run: passes on the status" 7 "" el0pmu run sh -c 'exit 7'
expect "run: passes on a signal" 139 "" el0pmu run sh -c 'kill -SEGV $$'
expect "run: forwards SIGTERM" 42 "" /tests/terminate.sh el0pmu run
expect "run: a missing command" 127 "cannot run 'nothing'" el0pmu run nothing
expect "run: a file that is no program" 126 "Permission denied" el0pmu run /etc/passwd
expect "run: keeps arguments, input and descriptors" 0 "^a  b -k in 0 1 2 3 $" \
	sh -c 'echo in | el0pmu run sh -c "echo \"\$0\" \$1; cat; ls -1 /proc/self/fd" "a  b" -k | cat'

# The pipe ends only if nothing of ours still holds it.
mkfifo /tmp/go /tmp/done
expect "run: returns when the command leaves a daemon" 0 "" \
	sh -c 'el0pmu run sh -c "(read _ </tmp/go; actor mrs; echo \$? >/tmp/done) >/dev/null 2>&1 &" | cat'
echo >/tmp/go
expect "run: and the daemon still counts" 0 "^0 $" cat /tmp/done

expect "own-pmu: needs CAP_PERFMON" 125 "needs CAP_PERFMON" actor user 500 el0pmu run --own-pmu true
expect "own-pmu: refuses beside a pinned event" 125 "CPU-wide pinned event" \
	actor hold 1 el0pmu run --own-pmu true
expect "own-pmu: the cycle counter runs" 0 "" el0pmu run --own-pmu actor family "$@"
expect "run: a program's own perf event counts" 0 "^[1-9][0-9]* cycles" el0pmu run actor perf
expect "own-pmu: its open fails, and it prints no 0" 1 "^actor: perf_event_open: Device or resource busy $" \
	el0pmu run --own-pmu actor perf
expect "own-pmu: the library says why" 1 "given the whole PMU.*--own-pmu" el0pmu run --own-pmu actor backend
expect "own-pmu: so does stat" 125 "given the whole PMU.*--own-pmu" el0pmu run --own-pmu el0pmu stat true
if [ "$1" ]; then
	expect "own-pmu: each thread keeps its own registers" 0 "" el0pmu run --own-pmu actor program
	expect "run: gives no write access" 132 "" el0pmu run actor program
	check "run: counts user mode" between "$(el0pmu run actor mrs)" 3000 20000
	check "run: --kernel adds the kernel" between "$(el0pmu run --kernel actor mrs)" 50000 5000000
	check "run: and keeps user mode" between "$(el0pmu run --kernel actor mrs 5000000)" 10050000 15000000
	expect "run: says what a pinned event took, and counts on" 0 "[0-9]+ el0pmu: a pinned event took the cycle counter from 'sh' for [0-9.]+ ms" \
		el0pmu run sh -c 'actor hold 7 actor spin 1000000 && actor family exact && actor mrs'
	expect "run: says when it can have no counter" 125 "holds the cycle counter" actor hold 7 el0pmu run true
fi
expect "run: leaves nothing behind" 0 "" rmmod el0pmu
