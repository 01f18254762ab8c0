#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Runs the test programs beside this script, and prints KTAP. Unlike
# run_kselftest.sh it fails when a test does, or when the kernel warns.

usage() {
	cat <<END
usage: $0 [OPTION]... [PROGRAM]...
  --pmu NAME      test another PMU, such as the kernel's armv8_pmuv3_0
  --module FILE   el0pmu.ko, to load if need be and for the cases that unload it
  --applicable    leave out the cases that would skip on this machine
  --require LIST  fail unless the machine has these features, such as smp,kvm;
                  suspend, watchdog, throwaway and no-pmu are never assumed
A PROGRAM is a name such as count or count_test. The default is all of them.
END
}

while [ $# -gt 0 ]; do
	case $1 in
	--pmu) export EL0PMU_PMU="${2:?needs a name}"; shift ;;
	--module) export EL0PMU_MODULE="${2:?needs a file}"; shift ;;
	--require) export EL0PMU_REQUIRE="${2:?needs a list}"; shift ;;
	--applicable) export EL0PMU_APPLICABLE=1 ;;
	-h | --help) usage; exit ;;
	-*) usage >&2; exit 2 ;;
	*) break ;;
	esac
	shift
done

here=$(dirname "$0")
[ $# -gt 0 ] || set -- "$here"/*_test
log=$(mktemp) || exit
trap 'rm -f "$log" "$log.status"' EXIT

warnings() {
	dmesg | grep -cE 'WARNING:|BUG:|Oops|Call trace:'
}

echo "KTAP version 1"
echo "1..$#"
number=0 failed=0 passed=0 skipped=0
for name; do
	name=$(basename "$name" _test)_test
	number=$((number + 1))
	warned=$(warnings)
	{ "$here/$name" 2>&1; echo $? >"$log.status"; } | tee "$log" | sed 's/^/# /'
	status=$(cat "$log.status")
	passed=$((passed + $(grep '^ok ' "$log" | grep -vc '# SKIP')))
	skipped=$((skipped + $(grep -c '^ok .*# SKIP' "$log")))

	if [ "$(warnings)" -gt "$warned" ]; then
		echo "not ok $number $name # the kernel warned"
		failed=$((failed + 1))
	elif [ "$status" = 0 ]; then
		echo "ok $number $name"
	elif [ "$status" = 4 ]; then
		echo "ok $number $name # SKIP"
	else
		echo "not ok $number $name"
		failed=$((failed + 1))
	fi
done

echo "# $passed cases passed, $skipped skipped, $failed programs failed"
[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
