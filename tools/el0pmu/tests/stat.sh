#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016
#
# el0pmu stat and el0pmu list, under -icount, on the driver named in $1.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

# The given column of the first row.
column() {
	local column="$1"
	shift
	el0pmu stat --csv "$@" 2>&1 | tee "$output" | sed -n 2p | cut -d, -f"$column"
}

expect "stat: the default events are those that the machine has" 0 \
	"$1 driver.* cycles .* instructions +1.00 per cycle +[0-9.]+ +seconds elapsed" el0pmu stat true

short=$(column 2 -e instructions actor spin 1000000)
long=$(column 2 -e instructions actor spin 3000000)
# A page fault makes QEMU count an instruction twice.
check "stat: counts the command" between $((long - short)) 3999950 4000050
check "stat: counts its children" between \
	"$(column 2 -e instructions sh -c 'actor spin 1000000; (actor spin 2000000; :)')" 6000000 6500000
check "stat: :k counts the kernel" between "$(column 2 -e instructions:k actor spin 9000000)" 10000 9000000
expect "stat: tells user time from system time" 0 "0\.0[6-9][0-9]+ +seconds user +0\.0[01][0-9]+ +seconds system" \
	el0pmu stat actor spin 40000000

echo 1000000 >/tmp/turns
growing='read n </tmp/turns; echo $((n + 1000000)) >/tmp/turns; exec actor spin $n'
deviation=$(column 3 -e instructions -r 3 sh -c "$growing")
check "stat: repeats give the spread" between "${deviation%.*}" 1999000 2001000
expect "stat: so does the table" 0 "instructions +\+- 19\.[0-9]+%  \(8,0[0-9,]+ to 12,0[0-9,]+\)" \
	el0pmu stat -e instructions -r 3 sh -c "$growing"

expect "stat: passes on the status" 7 cycles el0pmu stat sh -c 'exit 7'
expect "stat: passes on a signal, and stops repeating" 139 '"runs": 1, "status": 139' \
	el0pmu stat --json -r 5 sh -c 'kill -SEGV $$'
expect "stat: one failed run fails all" 1 "mean of 3 runs" \
	el0pmu stat -r 3 sh -c '[ -e /tmp/ran ] || { : >/tmp/ran; exit 1; }; rm /tmp/ran'
expect "stat: forwards SIGTERM" 42 cycles /tests/terminate.sh el0pmu stat -r 9
expect "stat: a missing command gives no counts" 127 "^el0pmu: cannot run 'nothing': No such file or directory $" \
	el0pmu stat nothing
expect "stat: leaves stdout and descriptors alone" 0 "^0 1 2 3 $" \
	sh -c 'el0pmu stat -o /tmp/counts ls -1 /proc/self/fd | cat'

expect "stat: suggests a name" 125 "did you mean 'cycles'" el0pmu stat -e cylces true
expect "stat: takes other tools' names" 0 "[1-9][0-9,]+ +PAPI_TOT_CYC.*[1-9][0-9,]+ +el0pmu/el0_inst_retired/" \
	el0pmu stat -e PAPI_TOT_CYC,el0pmu/el0_inst_retired/,MEM_ACCESS_ST,L1-dcache-stores true
expect "stat: refuses an event that the core's manual lacks" 125 "Neoverse N1 does not count" \
	el0pmu stat -e sve_inst_spec true
expect "stat: refuses an event that the CPU lacks" 125 "do not all count 'cache-misses'" \
	el0pmu stat -o /tmp/counts -e cache-misses true
check "stat: and keeps the old output file" test -s /tmp/counts
expect "stat: refuses a bad file before running" 125 "^el0pmu: cannot write" el0pmu stat -o /no/file echo ran
expect "stat: reports lost output" 125 "No space left" el0pmu stat -o /dev/full true
expect "stat: refuses a bad repeat" 125 "from 1 to" el0pmu stat -r 0 true
expect "stat: refuses an unknown option" 125 "unknown option '--jsno'" el0pmu stat --jsno true
expect "stat: needs a command" 125 "no command" el0pmu stat -e cycles

eight=r8,r8,r8,r8,r8,r8,r8,r8
expect "stat: too many events name the limit" 125 "this machine has 6.*--scale" el0pmu stat -e $eight true
check "stat: --scale estimates" between "$(column 2 --scale -e $eight actor spin 40000000)" 78000000 82000000
check "stat: and says so" said ',0\.[0-9]+,true'
expect "stat: a partial count is marked" 0 "ONLY [0-9.]+% of the time" \
	el0pmu stat -e r8,r8,r8,r8 el0pmu stat -o /dev/null -e r8,r8,r8,r8 actor spin 20000000
expect "stat: no counter gives no zero" 0 "not counted +cycles" actor hold 7 el0pmu stat -e cycles true

expect "stat: top-down says that the events are dead" 0 "counted nothing" el0pmu stat --topdown true
check "stat: and prints no share" eval '! said %'
el0pmu stat --json -o /out/stat.json --topdown -r 2 -e cycles,r8:uk true '"a\b"' "$(printf 'größe\033\377')"
el0pmu stat --csv -o /out/stat.csv --topdown -r 2 -e cycles,r8:uk true

expect "list: shows the counters and events" 0 "counters: 6.* cycles +0x0011 .* inst_retired +0x0008" el0pmu list
check "list: and not what the CPU lacks" eval '! said "l1d_cache |sve_inst_spec"'
expect "list: --all shows that too" 0 "l1d_cache +0x0004 +not on this machine.*l1d_cache_rd" el0pmu list --all L1D
expect "list: says when nothing matches" 1 "try --all" el0pmu list sve
expect "list: has the core's own events" 0 "cores: +Neoverse N1.*own names +l3_cache_rd +0x00a0" el0pmu list l3_
expect "list: top-down splits when counters are held" 0 "stall ratios, in 2 parts" actor hold 5 el0pmu list
