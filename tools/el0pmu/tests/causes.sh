#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016
#
# Signals reach the command, and each message names the true cause.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

echo 3 >/proc/sys/kernel/perf_event_paranoid
expect "list says why it cannot tell" 0 "counters: unknown: .*paranoid" actor user 500 el0pmu list

insmod /el0pmu.ko access_gid=500
echo 2 >/proc/sys/kernel/perf_event_paranoid

# Exits with 40 plus the number of signals that it got, a little after the first.
listener='n=0; trap "n=\$((n + 1))" $0; echo ready
	for _ in $(seq 50); do [ $n = 0 ] || break; sleep 0.1; done; sleep 0.1; exit $((40 + n))'
for wrapper in run stat; do
	expect "$wrapper: passes on a hang-up" 41 "" launcher hang-up el0pmu $wrapper sh -c "$listener" HUP
	expect "$wrapper: which ends a command" 129 "" launcher hang-up el0pmu $wrapper sh -c 'echo; exec sleep 5'
	expect "$wrapper: an interrupt comes once" 41 "" launcher interrupt el0pmu $wrapper sh -c "$listener" INT
	expect "$wrapper: passes on an alarm" 142 "" launcher alarm el0pmu $wrapper sleep 5
	# Two interrupts can merge into one, so this command is out of the terminal's reach.
	expect "$wrapper: does not repeat the terminal's interrupt" 40 "" launcher interrupt \
		el0pmu $wrapper setsid sh -c 'trap "exit 41" INT; echo; sleep 0.5; exit 40'
	expect "$wrapper: has the status although SIGCHLD was ignored" 7 "" \
		launcher ignore-children el0pmu $wrapper sh -c 'exit 7'
done
expect "stat: what nohup ignores stays ignored in each run" 0 "mean of 2 runs" \
	sh -c 'trap "" HUP; exec el0pmu stat -r 2 sh -c "kill -HUP \$\$"'

expect "a write to the PMU names --own-pmu" 132 "'actor' died of an illegal .*--own-pmu" el0pmu run actor program
expect "also from a script" 132 "'sh' exited with the status for an illegal .*--own-pmu" \
	el0pmu run sh -c 'actor program || exit'
expect "but not when it was given" 132 "" el0pmu run --own-pmu sh -c 'kill -ILL $$'
check "since that would not help" eval '! said own-pmu'

# names_no_other_cause NAME STATUS PATTERN COMMAND...
names_no_other_cause() {
	expect "$@"
	check "and nothing else" eval '! said "watchdog|not loaded|no (Arm )?PMU|load el0pmu|pinned"'
}

names_no_other_cause "run under --own-pmu" 125 "under 'el0pmu run --own-pmu' already" \
	el0pmu run --own-pmu el0pmu run true
expect "--own-pmu under run has the whole PMU" 0 "" el0pmu run el0pmu run --own-pmu actor family
names_no_other_cause "doctor under run" 1 "FAIL +process .*under 'el0pmu run'" el0pmu run el0pmu doctor
expect "a holder of counters is named" 125 "pinned event.* open in actor" actor hold 1 el0pmu run --own-pmu true
check "and not Debian's watchdog, which is on and needs no counter" eval '! said watchdog'
mount --bind /dev/null /proc/kallsyms
expect "but one that may need a counter" 125 "NMI watchdog is on" actor hold 1 el0pmu run --own-pmu true
umount /proc/kallsyms

expect "--own-pmu for a member of the group" 125 "group does not give; use sudo" \
	actor user 500 el0pmu run --own-pmu true
check "is not sent to a doctor that finds nothing" eval '! said doctor'

for spare in 0 1 2; do
	for command in "run true" "stat true" doctor; do
		# shellcheck disable=SC2086
		names_no_other_cause "$command, with $spare descriptors" '[!0]*' \
			"no file descriptors left|Too many open files" launcher descriptors=$spare el0pmu $command
	done
done

mount -t tmpfs none /sys
expect "run needs only the device" 0 "" actor confined el0pmu run actor mrs
expect "so does the library" 0 "^el0pmu" actor confined actor backend cycles
expect "and doctor says so" 0 "warn +process .*cannot see /sys.*el0pmu work" actor confined el0pmu doctor
rm /dev/el0pmu
names_no_other_cause "run without /sys" 125 "cannot see /sys" el0pmu run true
names_no_other_cause "stat without /sys" 125 "cannot see /sys" el0pmu stat true
names_no_other_cause "list without /sys" 125 "cannot see /sys" el0pmu list
names_no_other_cause "doctor without /sys" 1 "FAIL +process .*cannot see /sys.*mount /sys" el0pmu doctor
umount /sys
