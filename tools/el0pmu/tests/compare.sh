#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016
#
# el0pmu stat's passes and comparisons, under -icount.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

insmod /el0pmu.ko

# A command of 3 ms is over before perf would give a second group its turn.
eight=r8,r8,r8,r8,r8,r8,instructions,cycles
all_exact() {
	el0pmu stat --csv -o /tmp/counts "$@" -e $eight actor spin 1500000 || return
	cat /tmp/counts
	awk -F, 'NR == 2 { first = $2 }
		NR >= 2 && NR <= 9 && $2 > 3000000 && $2 - first < 10 && first - $2 < 10 &&
		$6 == 5 && $7 == 1 && $8 == "false" { good++ }
		END { exit good != 8 }' /tmp/counts
}
check "passes: eight events are each exact" all_exact -r 5
check "passes: even with --scale" all_exact --scale -r 5
expect "passes: give the true IPC" 0 "in 2 passes.* instructions .* 1.00 per cycle" \
	el0pmu stat -r 2 -e $eight actor spin 1500000

runs() {
	el0pmu stat -o /dev/null "$@" echo | wc -l
}
check "passes: the command runs once for each" near "$(runs -r 3 -e $eight)" 6 0
check "passes: but only once if the events fit" near "$(runs -r 3 -e r8,r8)" 3 0
check "passes: and never again unasked" near "$(runs --scale -e $eight)" 1 0
expect "passes: a refusal offers them" 125 "with -r N, the command runs" el0pmu stat -e $eight true
expect "passes: one that a signal stopped gives no zero" 139 "not counted +instructions +.its pass did not run" \
	el0pmu stat -r 2 -e $eight sh -c 'kill -SEGV $$'

expect "a zero that may mean no such event is marked" 0 \
	"0 +sve_inst_spec +.this machine may not have the event.* 0 +r3 +.this machine" \
	el0pmu stat -e sve_inst_spec,r3 true

compare() {
	el0pmu stat --compare "$@"
}
expect "compare: says which is faster" 0 \
	"'actor spin 200000' is 1\.9[0-9]+ times as fast as 'actor spin 400000', in cycles" \
	compare actor spin 400000 --vs actor spin 200000
expect "compare: finds 2%, and no difference where there is none" 0 \
	"'actor spin 204000' takes 1\.0(19|20) times as long.*No difference shown between 'actor spin 200000' and" \
	compare -r 12 --confidence 99% -e cycles actor spin 200000 --vs actor spin 204000 --vs actor spin 200000
expect "compare: counts in passes" 0 "in each of 2 passes" compare -r 9 -e $eight true --vs true
check "compare: and each event in its place" said "( r8 per run +[1-9][^a-z]*true .*){6}"

rm -f /tmp/order
export note='echo $0 >>/tmp/order; echo noise; cat'
expect "compare: keeps its input and output from the commands" 0 "" \
	eval 'echo input | compare -o /dev/null -r 30 -e cycles sh -c "$note" a --vs sh -c "$note" b'
check "compare: so prints nothing of theirs" test ! -s "$output"
check "compare: warms up, then runs each once a round, in either order" \
	test "$(sed 'N; s/\n//' /tmp/order | sort -u | tr -d '\n') $(wc -l </tmp/order)" = "abba 62"

expect "compare: a failure is no winner" 3 "^el0pmu: nothing was compared: 'sh -c exit 3' exited with 3 $" \
	compare true --vs sh -c 'exit 3'
expect "compare: nor is a missing command" 127 "cannot run 'nothing'" compare true --vs nothing
expect "compare: nor a partial count" 125 "other perf events took the counters" \
	actor hold 7 el0pmu stat --compare -e cycles true --vs true
expect "compare: forwards SIGTERM" 42 "nothing was compared" \
	/tests/terminate.sh sh -c 'exec el0pmu stat --compare true --vs "$@"' sh
expect "compare: needs --vs" 125 "--vs between them" compare 'actor spin 1' 'actor spin 2'
expect "compare: and a command after it" 125 "before and after" compare true --vs
expect "compare: refuses too few rounds" 125 "at least 7 rounds" compare -r 3 -e cycles true --vs true
expect "compare: refuses a bad confidence" 125 "50% to" compare --confidence 0.95 true --vs true
for seconds in 0 2h; do
	expect "compare: refuses --seconds $seconds" 125 "needs a positive number, not '$seconds'" \
		compare --seconds $seconds true --vs true
done
expect "compare: refuses estimates" 125 "exact counts" compare --scale true --vs true
expect "--vs is the command's own without --compare" 0 "^--vs " el0pmu stat echo --vs

for format in json csv; do
	compare --$format -o /out/compare.$format -r 7 -e cycles actor spin 40000 --vs actor spin 20000 '="ö"'
done
