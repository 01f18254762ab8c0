#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Markers, in a guest with -icount. /m has marked.c as each compiler and way of linking makes it.

# check calls the tests by name.
# shellcheck disable=SC2317

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

export LD_LIBRARY_PATH=/m/lib
cd /tmp || exit

# figure FILE PATH COLUMN: the instructions of one path in a CSV report.
figure() {
	awk -F, -v path="\"$2\"" -v name="$3" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		$column["path"] == path && $2 == "\"instructions\"" && !$column["thread"] {
			print $column[name]
		}' "$1"
}

counts_truly() {
	EL0PMU_OUTPUT=true.csv "$1" &&
		cat true.csv >>/out/true.csv &&
		near "$(figure true.csv frame median)" 3360 67 &&
		near "$(figure true.csv frame max)" 3360 67 &&
		near "$(figure true.csv 'frame;step' median)" 100 2 &&
		near "$(figure true.csv 'frame;step' count)" 352 0
}

costs_little_when_off() {
	between "$(EL0PMU_MARKERS=off "$1" cost 2>&1)" 1 5
}

for program in /m/gcc-static /m/gcc-shared /m/clang-shared /m/g++-shared; do
	check "${program#/m/}: nested scopes come within 2%" counts_truly "$program"
	check "${program#/m/}: a scope that is off costs at most 5" costs_little_when_off "$program"
done
marked=/m/gcc-static

expect "compiled out, a scope costs nothing" 0 '^0 $' /m/compiled-out cost
expect "with no set-up, the report goes to standard error" 0 \
	'frame: 11 spans.* 1\.00 instructions per cycle.*where the cycles go.* frame .*%    step' $marked
expect "off means silent" 0 '^$|^ $' sh -c "EL0PMU_MARKERS=0 $marked 2>&1; echo"
expect "the events and the format can be chosen" 0 '^\{"backend.*"events": \["r8", "cycles:u"\]' \
	sh -c "EL0PMU_EVENTS='r8 cycles:u' EL0PMU_FORMAT=JSON EL0PMU_OUTPUT=- $marked 2>/dev/null"
expect "the overhead can be kept" 0 'overhead left in each span' env EL0PMU_OVERHEAD=keep $marked

unwinds() {
	EL0PMU_OUTPUT=unwind.csv /m/g++-shared unwind &&
		near "$(figure unwind.csv throws count)" 4 0 && near "$(figure unwind.csv frame count)" 4 0
}
check "an exception ends a scope" unwinds

exits_early() {
	gives 7 '' env EL0PMU_OUTPUT=exit.csv "$1" exit &&
		between "$(figure exit.csv 'outer;inner' total)" 3860 12000 &&
		near "$(figure exit.csv 'outer;inner;frame' count)" 1 0
}
check "exit() ends its scopes, after the exit handlers" exits_early $marked
check "the same with the shared library" exits_early /m/gcc-shared

# frames_in FILE...: how many frames each report has, in rising order.
frames_in() {
	for file; do
		awk -F, '$1 == "\"frame\"" { print $3; exit }' "$file"
	done | sort | xargs
}

one_report_for_each_process() {
	mkdir "my folder" pids && echo old >"my folder/r.csv" &&
		EL0PMU_OUTPUT="my folder/r.csv" $marked family &&
		prints '^3 $' frames_in "my folder/r.csv" &&
		prints '^1 2 $' frames_in "my folder"/r.[0-9]*.csv &&
		EL0PMU_OUTPUT=pids/%p.csv $marked family &&
		prints '^1 2 3 $' frames_in pids/[0-9]*.csv
}
check "each process that measures has a report of its own" one_report_for_each_process

keeps_output() {
	{ echo mine && EL0PMU_OUTPUT=/dev/stdout $marked; } >both && prints '^mine el0pmu:' cat both
}
check "/dev/stdout is added to" keeps_output

expect "threads can be shown apart" 0 'cycles in thread.* 1 100.*in thread.* 5 100.*in thread.* 5 100' \
	env EL0PMU_THREADS=apart $marked threads
expect "two threads may race for the first marker" 0 'frame: 6 spans' $marked race
EL0PMU_THREADS=apart EL0PMU_OUTPUT=/out/threads.json $marked threads

# runs_on PATTERN COMMAND...: it succeeds, and has said just one line.
runs_on() {
	prints "$@" && near "$(wc -l <"$output")" 1 0
}
check "an unknown event is said once" runs_on "markers are off: unknown event 'cylces'" \
	env EL0PMU_EVENTS=cylces $marked threads
check "so is an unknown format" runs_on "EL0PMU_FORMAT is 'xml', and not one of: table, json, csv" \
	env EL0PMU_FORMAT=xml $marked
check "so is a file that cannot be written" runs_on 'cannot write /none/\\x1b: No such file' \
	env EL0PMU_OUTPUT="$(printf '/none/\033')" $marked
check "so is a full disk" runs_on 'no report: cannot write /dev/full: No space' \
	env EL0PMU_OUTPUT=/dev/full $marked
expect "a bad name turns one marker off" 0 'a marker is off: a region.s name.*named: 1 span' \
	$marked errno

leaves_no_old_report() {
	echo old >stale.csv && EL0PMU_EVENTS=cylces EL0PMU_OUTPUT=stale.csv $marked && [ ! -s stale.csv ]
}
check "a run with no counters leaves no older report" leaves_no_old_report

echo 3 >/proc/sys/kernel/perf_event_paranoid
check "a user who may not count is told why, once" runs_on 'markers are off: .+' \
	su nobody -c "$marked threads"
check "so is a worker that may not" runs_on 'a thread was without counters: .+' \
	env EL0PMU_OUTPUT=drop-%p.json $marked drop
expect "and errno is left alone" 0 'errno is kept' su nobody -c "$marked errno"

ignores_the_variables() {
	cp $marked set-uid && chmod 4755 set-uid &&
		prints '^ $' su nobody -c 'EL0PMU_MARKERS=on EL0PMU_OUTPUT=/root/made ./set-uid; echo' &&
		[ ! -e /root/made ]
}
check "a set-uid program ignores the variables" ignores_the_variables

expect "a plugin reports as it is unloaded, and its threads exit safely" 0 'in a plugin: 1 span' \
	/m/loader /m/plugin.so
