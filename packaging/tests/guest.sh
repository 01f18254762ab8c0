#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: guest.sh packages|clone VERSION SECOND_KERNEL
#
# Follows Documentation/install.rst on a Debian system, as root. It is for the
# throwaway guests of the packaging suite, which put its inputs in /srv.

# check_function calls the tests by name.
# shellcheck disable=SC2317

# shellcheck source=tools/testing/vm/guest/check.sh
. /guest/check.sh

route=$1 version=$2 second_kernel=$3
packages=(el0pmu-dkms el0pmu-selftests el0pmu-tools libel0pmu-dev libel0pmu0)
prefix=/usr
[ "$route" = packages ] || prefix=/usr/local

as() {
	setpriv --reuid "$1" --regid "$1" --init-groups env HOME="/home/$1" "${@:2}"
}

# Those that are the system's own to change are left out.
files() {
	find /etc /usr /var/lib/dkms ! -type d ! -name 'mok.*' ! -name 'modules.*' \
		! -name 'ld.so.cache' ! -path "*/$second_kernel/*" ! -path "*-$second_kernel/*" \
		! -name "*-$second_kernel" | sort
}

settings() {
	find /etc /usr/lib/{modprobe,modules-load,sysctl,sysusers}.d -type f ! -name ld.so.cache \
		-exec md5sum {} + | sort
	find /usr/{bin,sbin,libexec,local} -type f -perm /6000
	cat /proc/sys/kernel/perf_*{paranoid,access}
}

# The packages were only unpacked. This stands in for their maintainer scripts.
system_is_ready() {
	mkdir -p /usr/local/bin /usr/libexec /var/lib/dkms /var/lib/dpkg/{info,updates} /var/log /var/tmp
	cp /usr/share/base-passwd/group.master /etc/group
	# Without this, Kbuild leaves out BTF, which needs the debug information that we skip.
	rm -f /usr/src/linux-headers-*/vmlinux
	ldconfig
	depmod
	for compiler in gcc gcc-12 aarch64-linux-gnu-gcc-12; do
		ln -s /usr/bin/ccache "/usr/local/bin/$compiler"
	done
	for user in member outsider; do
		useradd --create-home --user-group "$user"
	done
	files >/tmp/files
	settings >/tmp/settings
}

install_from_packages() {
	dpkg --install /srv/packages/*.deb
}

# Two of the selftests show that they build here. The packages have them all.
install_from_clone() {
	git clone -q file:///srv/el0pmu.git /root/el0pmu
	make -s -C /root/el0pmu install CFLAGS=-g0
	make -s -C /root/el0pmu install-selftests KSELFTEST_DIR=/srv/kselftest \
		TEST_GEN_PROGS="$(echo /root/el0pmu/build/obj/selftests/{count,permission}_test)"
	# Nothing that is installed may need the clone.
	mv /root/el0pmu /root/moved
}

installing_widens_no_access() {
	settings | diff /tmp/settings -
	[ ! -e /sys/module/el0pmu ]
}

# has_signed_module KERNEL
has_signed_module() {
	local serial

	prints ": installed" dkms status el0pmu -k "$1"
	prints "^$version \$" modinfo -k "$1" -F version el0pmu
	prints "^${1//+/[+]} " modinfo -k "$1" -F vermagic el0pmu
	serial=$(openssl x509 -inform DER -in /var/lib/dkms/mok.pub -noout -serial)
	[ "serial=$(modinfo -k "$1" -F sig_key el0pmu | tr -d ':[:space:]')" = "$serial" ]
}

dkms_builds_and_signs() {
	has_signed_module "$(uname -r)"
}

doctor_passes_after_modprobe() {
	fails "modprobe el0pmu" el0pmu doctor
	modprobe el0pmu
	el0pmu doctor
}

settings_hold_when_loaded_as_at_boot() {
	groupadd --system el0pmu
	usermod -aG el0pmu member
	echo "options el0pmu access_gid=$(getent group el0pmu | cut -d: -f3)" >/etc/modprobe.d/el0pmu.conf
	echo el0pmu >/etc/modules-load.d/el0pmu.conf
	echo kernel.perf_event_paranoid=2 >/etc/sysctl.d/60-el0pmu.conf

	modprobe -r el0pmu
	/lib/systemd/systemd-modules-load
	/lib/systemd/systemd-sysctl /etc/sysctl.d/60-el0pmu.conf
	rm /etc/{modprobe.d/el0pmu,modules-load.d/el0pmu,sysctl.d/60-el0pmu}.conf

	as member el0pmu doctor
	fails "usermod -aG el0pmu" as outsider el0pmu doctor
}

# build_example NAME FLAGS: the README's example, with these flags for el0pmu_open().
build_example() {
	sed "/el0pmu_open/s/, 0)/, $2)/" /srv/readme.c >"/tmp/$1.c"
	# shellcheck disable=SC2046
	as member /usr/bin/gcc -o "/tmp/$1" "/tmp/$1.c" $(pkg-config --cflags --libs libel0pmu)
}

member_builds_and_runs_the_example() {
	local counts="[1-9][0-9]* cycles, [1-9][0-9]* instructions"

	build_example example 0
	prints "$counts" as member /tmp/example
	prints "NEEDED.*libel0pmu.so.0" readelf -d /tmp/example

	# The library would otherwise fall back on system calls, and hide a refusal.
	build_example strict EL0PMU_BACKEND_EL0PMU
	prints "$counts" as member /tmp/strict
	fails CAP_PERFMON as outsider /tmp/strict
}

# Their results go to descriptor 4, as TAP that is nested in ours.
installed_selftests_pass() {
	"$prefix/libexec/el0pmu/selftests/run.sh" --applicable 2>&1 | sed 's/^/# /' >&4
}

dkms_builds_for_a_new_kernel() {
	fails "not found" modinfo -k "$second_kernel" el0pmu
	dpkg --install /srv/second-kernel.deb
	has_signed_module "$second_kernel"
	cp "$(modinfo -k "$second_kernel" -n el0pmu)" /out/second-kernel.ko
}

# There is no way back from sig_enforce, so this comes late.
doctor_recognises_a_key_that_is_not_enrolled() {
	modprobe -r el0pmu
	echo 1 >/sys/module/module/parameters/sig_enforce
	fails "Key was rejected" modprobe el0pmu
	fails "FAIL +signing.*mokutil --import /var/lib/dkms/mok.pub" el0pmu doctor
}

remove_packages() {
	fails "belongs to the package" make -s -C /srv/source uninstall
	dpkg --purge "${packages[@]}"
}

remove_clone() {
	make -s -C /root/moved uninstall
}

nothing_is_left() {
	files | diff /tmp/files -
	find /usr /var/lib/dkms -name '*el0pmu*' | diff /dev/null -
	ldconfig -p | { grep el0pmu || :; } | diff /dev/null -
	fails "not found" modprobe el0pmu
}

# Emulated compilers are slow: write no debug information, and remember their output.
export KCFLAGS=-g0 CCACHE_DIR=/out/ccache CCACHE_COMPILERCHECK=content CCACHE_MAXSIZE=100M
export PATH=$PATH:/sbin:/bin

check_function system_is_ready
check_function "install_from_$route"
if [ "$failures" != 0 ]; then
	tail -n 30 /var/lib/dkms/el0pmu/*/build/make.log | sed 's/^/# > /'
	exit
fi
check_function installing_widens_no_access
check_function dkms_builds_and_signs
check_function doctor_passes_after_modprobe
check_function settings_hold_when_loaded_as_at_boot
check_function member_builds_and_runs_the_example
check_function installed_selftests_pass 4>&1
check_function dkms_builds_for_a_new_kernel
check_function doctor_recognises_a_key_that_is_not_enrolled
check_function "remove_$route"
check_function nothing_is_left
