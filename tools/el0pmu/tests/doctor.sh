#!/bin/sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2016
#
# Breaks each of doctor's preconditions in turn. $1 names what the guest was booted with.

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

sysctl=/proc/sys/kernel
devices=/sys/bus/event_source/devices

ordinary() {
	expect "not loaded" 1 "FAIL +module .* modprobe el0pmu.* ok +pmu .* with a system call.*do NOT work" el0pmu doctor
	expect "the library then uses read(2)" 0 "^syscall" actor backend
	echo 1 >$sysctl/perf_user_access
	expect "the kernel's driver is not enough" 1 "through the kernel's driver" el0pmu doctor
	expect "the library then uses that" 0 "^kernel" actor backend
	el0pmu doctor --json >/out/broken.json

	insmod /el0pmu.ko
	expect "all is well" 0 "ok +counting .* on 2 CPUs.* el0pmu work" el0pmu doctor
	check "with the interrupt, and no word of a hypervisor" \
		eval 'said "ok +interrupt .* arrives" && ! said hypervisor'
	expect "the library then uses el0pmu" 0 "^el0pmu" actor backend
	el0pmu doctor --json >/out/well.json

	echo 3 >$sysctl/perf_event_paranoid
	expect "Debian's paranoid level" 1 "warn +paranoid .* is 3.*paranoid=2.*FAIL +permission" \
		actor user 500 el0pmu doctor
	expect "the library names it too" 1 "paranoid is 3" actor user 500 actor backend
	echo 2 >$sysctl/perf_event_paranoid
	expect "no access group" 1 "FAIL +permission .*names no group.*access_gid" actor user 500 el0pmu doctor
	echo 0 >$sysctl/perf_user_access
	expect "the library then falls back" 0 "^syscall" actor user 500 actor backend
	expect "but not for the kernel's share" 1 "in the kernel needs" actor user 500 actor backend cycles:k

	echo 500 >/sys/module/el0pmu/parameters/access_gid
	echo 'counters:x:500:' >>/etc/group
	expect "outside the group" 1 "FAIL +permission .*usermod -aG counters" actor user 501 el0pmu doctor
	expect "inside the group" 0 "el0pmu work" actor user 500 el0pmu doctor
	expect "a seccomp filter" 0 "ok +device .*warn +paranoid .*container.*el0pmu work" actor confined el0pmu doctor
	echo 3 >$sysctl/perf_event_paranoid
	expect "the group needs no perf events" 0 "warn +paranoid .*el0pmu work" actor user 500 el0pmu doctor
	expect "nor does its library" 0 "^el0pmu" actor user 500 actor backend
	expect "nor its run" 0 "" actor user 500 el0pmu run actor mrs

	mv /dev/el0pmu /dev/elsewhere
	expect "without the device, that level matters" 1 "FAIL +paranoid .* is 3" actor user 500 el0pmu doctor
	expect "and so does a seccomp filter" 1 "FAIL +paranoid .*container" actor confined el0pmu doctor
	expect "otherwise perf events will do" 0 "warn +device .*--device /dev/el0pmu.*el0pmu work" el0pmu doctor
	expect "but not for run" 125 "cannot open /dev/el0pmu" el0pmu run true
	mv /dev/elsewhere /dev/el0pmu
	echo 2 >$sysctl/perf_event_paranoid

	expect "some counters held" 0 "warn +counters .*hold 3 of the 7 counters on CPU 1.* actor \([0-9]+\)" \
		actor hold 3 el0pmu doctor
	expect "all counters held" 1 "FAIL +counters .*hold 7 of the 7" actor hold 7 el0pmu doctor
	echo 1 >/sys/module/el0pmu/parameters/global_cycles
	expect "global_cycles takes a counter" 0 "all 6 on each CPU.*global_cycles" el0pmu doctor
	expect "which a refusal explains" 1 "needs 7 event counters, but this machine has 6.*global_cycles" \
		actor backend cycles,r3,r3,r3,r3,r3,r3

	rmmod el0pmu
	# The real one cannot be undone, and the guest needs modules to send its verdict.
	echo 1 >/tmp/one
	mount --bind /tmp/one $sysctl/modules_disabled
	expect "modules disabled" 1 "FAIL +signing .*modules_disabled" el0pmu doctor
}

# refused WHY
refused() {
	expect "before a refusal, a warning" 1 "warn +signing +the kernel $1" el0pmu doctor
	expect "the kernel refuses the unsigned module" 0 "" eval '! insmod /el0pmu.ko'
	expect "the refusal is recognised" 1 "FAIL +signing +the kernel $1.*refused.*mokutil" el0pmu doctor
}

lockdown() {
	refused "is in lockdown"
	mount -t securityfs none /sys/kernel/security
	expect "also by a user who cannot read the log" 1 "signing +the kernel is in lockdown" \
		actor user 500 el0pmu doctor
}

no_pmu() {
	expect "before insmod" 1 "FAIL +pmu .*VM with none" el0pmu doctor
	expect "the module refuses" 0 "" eval '! insmod /el0pmu.ko'
	expect "after insmod" 1 "FAIL +pmu +this machine has no PMU.*pmu=on" el0pmu doctor
	expect "stat prints no zero" 125 "^el0pmu: the kernel has found no Arm PMU[^0-9]*el0pmu doctor' $" el0pmu stat true
	expect "nor does the library" 1 "no Arm PMU" actor backend
}

no_node() {
	expect "before insmod" 1 "on a board, load el0pmu" el0pmu doctor
	insmod /el0pmu.ko
	expect "after insmod" 0 "beside it: none.*el0pmu work" el0pmu doctor

	check "el0pmu has the name of the kernel's driver too" test -e $devices/armv8_pmuv3
	echo 2 >$sysctl/perf_event_paranoid
	echo 1 >$sysctl/perf_user_access
	expect "which the library does not take for that driver" 0 "^syscall" actor user 500 actor backend
	expect "nor does doctor" 1 "fallback .* with a system call" actor user 500 el0pmu doctor
	expect "even when asked for it" 1 "the kernel has found no Arm PMU" actor kernel
}

no_interrupt() {
	insmod /el0pmu.ko
	expect "no interrupt is no fault" 0 "ok +interrupt +the firmware describes none.*el0pmu work" el0pmu doctor
}

dead_interrupt() {
	insmod /el0pmu.ko
	expect "a dead interrupt is the firmware's fault" 0 \
		"warn +interrupt +the firmware .* never arrives.*fix: update the firmware.*el0pmu work" el0pmu doctor
}

# fake_pmu [CULPRIT]
fake_pmu() {
	check "the module refuses" fails "No such device" insmod /el0pmu.ko
	expect "doctor names the cause" 1 "FAIL +pmu +the CPU advertises a PMU, but ${1:-the hypervisor}" el0pmu doctor
	check "and does not say to load it" eval '! said "modprobe|load el0pmu|load it again"'
}

xen() {
	expect "before insmod" 1 "FAIL +pmu +Xen gives this domain no PMU" el0pmu doctor
	fake_pmu Xen
}

faulty_kvm() {
	echo 1 >$sysctl/perf_user_access
	for driver in kernel el0pmu; do
		[ $driver = kernel ] || insmod /el0pmu.ko
		expect "$driver: doctor names the host" 1 \
			"FAIL +hypervisor .*KVM host.*5.17 to 6.3.*fix: on the host.*with a system call" el0pmu doctor
		expect "$driver: stat counts" 0 "[1-9][0-9,]* +cycles" el0pmu stat true
	done
	expect "run refuses" 125 "KVM host makes EL0 reads trap" el0pmu run actor mrs
	expect "so does --own-pmu" 125 "KVM host makes EL0 reads trap" el0pmu run --own-pmu actor mrs
}

sound_kvm() {
	insmod /el0pmu.ko
	expect "doctor is content" 0 "ok +hypervisor .*el0pmu work" el0pmu doctor
	expect "run runs" 0 "" el0pmu run actor mrs
	expect "the library reads at EL0 under it" 0 "^el0pmu" el0pmu run actor backend
}

no_cycle_counter() {
	local why="cycles take one of them.*SMT" five=r3,r3,r3,r3,r3

	for driver in kernel el0pmu; do
		[ $driver = kernel ] || insmod /el0pmu.ko
		expect "$driver: list says so" 0 "counters: 6( of 64 bits)?, and $why" el0pmu list
		expect "$driver: six events fit" 0 "" actor backend cycles,$five
		expect "$driver: a seventh is explained" 1 "needs 7 event counters, but this machine has 6, and $why" \
			actor backend cycles,r3,$five
		expect "$driver: by stat too" 125 "has 6, and $why.*--scale" el0pmu stat -e cycles,r3,$five true
	done
	expect "doctor blames nobody" 0 "ok +pmu +6 event .*$why.*ok +counters +a set can have all 6" el0pmu doctor
	expect "unless they hold counters" 0 "warn +counters .*hold 2 of the 6" actor hold 2 el0pmu doctor
	expect "run still has the cycle counter" 0 "" el0pmu run actor family
}

narrow_events() {
	for driver in kernel el0pmu; do
		[ $driver = kernel ] || insmod /el0pmu.ko
		expect "$driver: stat refuses an event above 0x3ff" 125 "'r8006'.*end at 0x3ff" \
			el0pmu stat -e cycles,r8006 true
		expect "$driver: and by its name" 125 "'sve_inst_spec'" el0pmu stat -e cycles,sve_inst_spec true
		expect "$driver: list marks it" 0 "sve_inst_spec +0x8006 +not on this machine" el0pmu list --all sve
	done
}

few_counters() {
	for driver in kernel el0pmu; do
		[ $driver = kernel ] || insmod /el0pmu.ko
		expect "$driver: list has the real number" 0 "counters: $1[, ]" el0pmu list
		expect "$driver: so has a refusal" 1 "this machine has $1," actor backend cycles,r3,r3,r3
		expect "$driver: stat's defaults fit" 0 "[0-9] +cycles" el0pmu stat true
	done
	expect "doctor is content" 0 "el0pmu work" el0pmu doctor
}

"$@"
