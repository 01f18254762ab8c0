#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Run at the top of the project.

# shellcheck source=tools/testing/vm/guest/check.sh
. tools/testing/vm/guest/check.sh
# shellcheck source=tools/el0pmu/el0pmu.bash
. tools/el0pmu/el0pmu.bash

# shellcheck disable=SC2317
el0pmu() {
	printf 'counters: 6\n\n  cycles  0x0011\n  instructions  0x0008\n  inst_spec  0x001b\n'
}

# completes EXPECTED WORD...
completes() {
	local expected=$1
	shift
	COMP_WORDS=(el0pmu "$@")
	COMP_CWORD=$#
	_el0pmu el0pmu "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	check "'$*' gives '${COMPREPLY[*]}'" test "${COMPREPLY[*]}" = "$expected"
}

completes doctor doc
completes --threshold diff old.csv --t
completes median diff -f med
completes "" diff ""
completes --json doctor --j
completes --own-pmu run --o
completes "cycles,instructions cycles,inst_spec" stat -e cycles,inst
completes cycles stat --events = cy
completes --topdown stat -e cycles : u -r 3 --t
completes "" stat -r ""
completes completes run -- completes
completes completes stat -e cycles completes
completes "" stat ls --t
completes completes stat --compare --seconds 5 ls --vs completes
