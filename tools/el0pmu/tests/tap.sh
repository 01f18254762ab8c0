# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# Sourced by the command's tests, which run as root in a guest.

tests=0
trap 'echo "1..$tests"' EXIT

# check NAME COMMAND...
check() {
	local name="$1"
	shift
	tests=$((tests + 1))
	if "$@"; then
		echo "ok $tests $name"
	else
		sed 's/^/#| /' /tmp/output
		echo "not ok $tests $name"
	fi
}

# Succeeds if the last output has the pattern, with each newline read as a space.
said() {
	tr '\n' ' ' </tmp/output | grep -Eq -- "$1"
}

gave() {
	[ "$status" = "$1" ] && { [ -z "$2" ] || said "$2"; }
}

# expect NAME STATUS PATTERN COMMAND...
expect() {
	local name="$1" wanted="$2" pattern="$3"
	shift 3
	"$@" >/tmp/output 2>&1
	status=$?
	[ "$status" = "$wanted" ] || echo "#| exit status $status"
	check "$name" gave "$wanted" "$pattern"
}

between() {
	[ "$1" -ge "$2" ] && [ "$1" -le "$3" ]
}

# Signals the wrapper that is given, once its command has started.
# shellcheck disable=SC2016
terminate() {
	rm -f /tmp/started
	mkfifo /tmp/started
	"$@" sh -c 'trap "exit 42" TERM; echo >/tmp/started; while :; do sleep 0.01; done' &
	read -r _ </tmp/started
	kill $!
	wait $!
}
