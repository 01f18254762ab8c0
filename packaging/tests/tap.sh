# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

tests=0 failures=0

# check FUNCTION: a test, named after the function. Any command that fails fails it.
check() {
	local verdict=ok start=$SECONDS

	(
		set -e -o pipefail
		trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		set -E
		"$1"
	) 2>&1 | sed "s/^/# ${2-> }/"
	[ "${PIPESTATUS[0]}" = 0 ] || verdict="not ok" failures=$((failures + 1))
	echo "$verdict $((++tests)) ${1//_/ } # $((SECONDS - start)) s"
}

# check_tap FUNCTION: the same, for one that prints TAP of its own.
check_tap() {
	check "$1" ""
}

finish() {
	echo "1..$tests"
	exit $((failures > 0))
}

# prints PATTERN COMMAND...
prints() {
	local output

	output=$("${@:2}" 2>&1) || { echo "$output" && return 1; }
	echo "$output"
	[[ $output =~ $1 ]]
}

# fails PATTERN COMMAND...: the command fails, and says why.
fails() {
	local output

	output=$("${@:2}" 2>&1) && { echo "$output" && return 1; }
	echo "$output"
	[[ $output =~ $1 ]]
}
