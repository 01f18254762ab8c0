# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Every test in shell sources this, in a guest or on the host. It prints TAP.

tests=0 failures=0
check_folder=$(mktemp -d)
# What the last command under gives() printed.
output=$check_folder/output
trap 'echo "1..$tests"; rm -r "$check_folder"; [ $failures = 0 ] || exit 1' EXIT

# check NAME COMMAND...: one test. The command's output is shown only if it fails.
check() {
	local name="$1" log="$check_folder/log"
	shift
	tests=$((tests + 1))
	# As the condition of an "if", the command could not use "set -e".
	"$@" >"$log" 2>&1
	# shellcheck disable=SC2181
	if [ $? = 0 ]; then
		echo "ok $tests $name"
	else
		failures=$((failures + 1))
		awk '{ print "#: " $0 }' "$log"
		echo "not ok $tests $name # $(tail -n 1 "$log")"
	fi
}

# expect NAME STATUS PATTERN COMMAND...: a test that is one call of gives().
expect() {
	local name="$1"
	shift
	check "$name" gives "$@"
}

# check_function FUNCTION: a test that is named after a function, and fails as soon
# as any command in it does. This one needs bash.
check_function() {
	check "$(echo "$1" | tr _ ' ')" strictly "$1"
}

# shellcheck disable=SC3028,SC3040,SC3041,SC3047
strictly() (
	set -e -E -o pipefail
	trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
	"$@"
)

# The rest are conditions, which print what they found.

# between VALUE LEAST MOST
between() {
	echo "got '$1', expected $2 to $3"
	[ "$1" -ge "$2" ] 2>/dev/null && [ "$1" -le "$3" ]
}

# near VALUE EXPECTED TOLERANCE
near() {
	between "$1" $(($2 - $3)) $(($2 + $3))
}

# said PATTERN: $output matches this extended regular expression, with each newline as a space.
said() {
	cat "$output"
	[ -z "$1" ] || tr '\n' ' ' <"$output" | grep -E -- "$1" >/dev/null
}

# gives STATUS PATTERN COMMAND...: the command exits with STATUS, which may be a shell
# pattern, and has said PATTERN.
gives() {
	local wanted="$1" pattern="$2" status=0
	shift 2
	"$@" >"$output" 2>&1 || status=$?
	echo "exit status $status"
	# shellcheck disable=SC2254
	said "$pattern" && case $status in $wanted) ;; *) false ;; esac
}

# prints PATTERN COMMAND...: the command succeeds, and says this.
prints() {
	gives 0 "$@"
}

# fails PATTERN COMMAND...: the command fails, and says why.
fails() {
	gives '[!0]*' "$@"
}
