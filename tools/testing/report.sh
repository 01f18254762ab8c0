#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: report.sh BUILD-FOLDER MODULE >FILE
#
# Runs doctor, the selftests and the benchmark, and prints what a bug report
# needs. PROGRAMS chooses selftests, and PATHS the benchmark's paths.
#
# Of the machine it reads only the facts named here. What the programs and the
# kernel's log say cannot be foreseen, so all of it passes through scrub().

build=${1:?needs the build folder} module=${2:?needs el0pmu.ko}
USER_ACCESS=/proc/sys/kernel/perf_user_access
OPTIONS='ARM64_[0-9]+K_PAGES|ARM64_PSEUDO_NMI|ARM_PMU.*|CFI.*|HARDLOCKUP.*|HZ|KVM|NO_HZ.*|PREEMPT.*'
BOOT_ARGUMENTS='irqchip\..*|isolcpus|kvm-arm\..*|lockdown|maxcpus|nmi_watchdog|nohz_full|preempt'

if [ "$(id -u)" != 0 ]; then
	echo "$0: this needs root" >&2
	exit 2
fi
work=$(mktemp -d) || exit
trap 'rm -r "$work"' EXIT

# section TITLE COMMAND...
section() {
	echo "$1..." >&2
	printf '\n== %s\n' "$1"
	shift
	"$@" 2>&1
	status=$?
	echo "exit status $status"
	[ $status = 0 ] || touch "$work/failed"
}

machine() {
	uname -rm
	sed -n 's/^PRETTY_NAME=//p' /etc/os-release 2>/dev/null
	tr '\0' '\n' 2>/dev/null </sys/firmware/devicetree/base/compatible
	cat /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/product_name 2>/dev/null
	awk -F': ' '/^CPU (implementer|variant|part)/ { core = core $0 " " }
		/^CPU revision/ { print core $0; core = "" }' /proc/cpuinfo | tr -d '\t' | sort | uniq -c
	tr ' ' '\n' </proc/cmdline | grep -E "^($BOOT_ARGUMENTS)="
	{ cat "/boot/config-$(uname -r)" || zcat /proc/config.gz; } 2>/dev/null |
		grep -E "^CONFIG_($OPTIONS)="
	grep . /proc/sys/kernel/perf_* /proc/sys/kernel/tainted
}

load() {
	[ -e /sys/module/el0pmu ] || insmod "$module" || return
	grep . /sys/module/el0pmu/version /sys/module/el0pmu/parameters/* \
		/sys/bus/event_source/devices/el0pmu/caps/*
}

# The kernel's driver needs its sysctl for the rows that read at EL0.
benchmark() {
	old=$(cat $USER_ACCESS 2>/dev/null) && echo 1 >$USER_ACCESS
	# shellcheck disable=SC2086
	"$build/bench/el0pmu-bench" ${PATHS-}
	status=$?
	[ -z "$old" ] || echo "$old" >$USER_ACCESS
	return $status
}

# The lines about the PMU, and the frames of any backtrace.
kernel_log() {
	dmesg | grep -E 'el0pmu|hw perfevents|WARNING:|BUG:|Oops|\] +[a-z_0-9.]+\+0x' | tail -n 300
}

# hide WORD REPLACEMENT: a command for sed. Names that everybody has say nothing.
hide() {
	case $1 in
	'' | root | localhost | '(none)') ;;
	*) printf 's/\\b%s\\b/%s/gI' "$(echo "$1" | sed 's/[^[:alnum:]_-]/./g')" "$2" ;;
	esac
}

scrub() {
	name=$(uname -n)
	sed -E -e "s/(perf events are open in).*/\\1 other processes/
		s#/(home|root|mnt|media|srv|opt)/[^ :,]*#PATH#g
		s/(^|[^0-9.-])([0-9]{1,3}\\.){3}[0-9]{1,3}([^0-9.-]|\$)/\\1ADDRESS\\3/g
		s/[[:xdigit:]]{0,4}(:[[:xdigit:]]{0,4}){3,7}/ADDRESS/g
		$(hide "$name" HOST)
		$(hide "${name%%.*}" HOST)
		$(hide "${SUDO_USER:-${USER-}}" USER)"
}

[ -e /sys/module/el0pmu ] || touch "$work/unload"
{
	echo "el0pmu's report"
	section Machine machine
	section Module load
	section Doctor "$build/bin/el0pmu" doctor
	# shellcheck disable=SC2086
	section Selftests "$build/selftests/run.sh" --module "$module" ${PROGRAMS-}
	section Benchmark benchmark
	section "Kernel log" kernel_log
} | scrub
[ ! -e "$work/unload" ] || [ ! -e /sys/module/el0pmu ] || rmmod el0pmu
[ ! -e "$work/failed" ]
