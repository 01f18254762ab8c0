# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What the clients suite calls in the guest. It judges the files left in /out.

set -e
# At Debian's 3, PAPI gives up even for root.
echo 2 >/proc/sys/kernel/perf_event_paranoid

# user_access 0|1: without el0pmu, Linux 5.10 has no such setting.
user_access() {
	local file=/proc/sys/kernel/perf_user_access
	[ ! -e $file ] || echo "$1" >$file
}

# with_global_cycles COMMAND...
with_global_cycles() {
	local file=/sys/module/el0pmu/parameters/global_cycles status=0
	echo 1 >$file
	"$@" || status=$?
	echo 0 >$file
	return $status
}

# as_member COMMAND...: runs it with no privilege but the group in access_gid.
as_member() {
	id -g nobody >/sys/module/el0pmu/parameters/access_gid
	su nobody -c "$*"
}

# perf_stat COMMAND...: counts with the kernel's driver, and reports on stderr.
perf_stat() {
	perf stat -x, -e cycles:u,instructions:u -- "$@"
}

# record NAME COMMAND...
record() {
	local name="$1" status=0
	shift
	# Appending, as a child that outlives the command would write over the status.
	"$@" >>"/out/$name" 2>&1 || status=$?
	echo "exit status: $status" >>"/out/$name"
}

start_bystander() {
	mkfifo /tmp/bystander
	perf_stat bystander >/tmp/bystander 2>/out/bystander &
	exec 3</tmp/bystander
	read -r bystander <&3
}

stop_bystander() {
	kill "$bystander"
	wait
	echo "instructions executed: $(cat <&3)" >>/out/bystander
}
