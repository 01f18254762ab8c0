#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: destdir.sh FOLDER
#
# Installs for arm64 into an empty folder and removes it all again.

# check_function calls the tests by name.
# shellcheck disable=SC2317

# shellcheck source=tools/testing/vm/guest/check.sh
. tools/testing/vm/guest/check.sh

folder=$1
version=$(<VERSION)
cross=aarch64-linux-gnu-
# The spaces are on purpose.
stage="$folder/the stage"
prefix="/opt/my tools"
root=$stage$prefix
dkms_source=$stage/usr/src/el0pmu-$version

run_make() {
	make -s O="$folder/../build" CROSS_COMPILE="$cross" DESTDIR="$stage" PREFIX="$prefix" "$@"
}

pkg_config() {
	PKG_CONFIG_LIBDIR=$root/lib/pkgconfig pkg-config "$@" libel0pmu
}

installs_whatever_the_umask() {
	umask 077
	run_make install
	find "$stage" ! -type l ! -perm -o=r | diff /dev/null -
	find "$stage" -xtype l | diff /dev/null -
	prints AArch64 readelf -h "$root/bin/el0pmu"
	[ -s "$root/share/bash-completion/completions/el0pmu" ]
	[ -s "$root/share/man/man1/el0pmu.1" ]
}

installs_nothing_that_widens_access() {
	find "$stage" -type f ! -path "$root/*" ! -path "$dkms_source/*" | diff /dev/null -
	find "$stage" -type f -perm /6022 | diff /dev/null -
}

each_function_has_a_version_and_a_manual_page() {
	local symbols symbol

	symbols=$("${cross}nm" -D --defined-only "$root/lib/libel0pmu.so" | awk '$2 == "T" { print $3 }')
	[ -n "$symbols" ]
	for symbol in $symbols; do
		[[ $symbol = el0pmu_*@@LIBEL0PMU_* ]]
		# A name that ends in _ is there for the header's inline functions.
		[[ $symbol = *_@@* ]] || grep -q "${symbol%@@*}" "$root/share/man/man3/${symbol%@@*}.3"
	done
}

example_links_with_pkg_config() {
	local flags

	# Without -r, so that it honours pkg-config's escapes as make's shell does.
	# shellcheck disable=SC2162
	read -a flags < <(pkg_config --cflags --libs --static)
	[ "${flags[0]}" = "-I$prefix/include" ]
	flags=("${flags[@]/"$prefix"/"$root"}")
	"${cross}gcc" -include linux/el0pmu.h -include linux/el0pmu_events.h -o "$folder/shared" \
		examples/readme.c "${flags[@]}"
	prints "NEEDED.*libel0pmu.so.0" readelf -d "$folder/shared"
	"${cross}gcc" -static -o "$folder/static" examples/readme.c "${flags[@]}"
}

dkms_source_is_complete() {
	git ls-files -co --exclude-standard Kbuild VERSION drivers include ':!*/Kconfig' ':!*/.*' | sort |
		diff - <(find "$dkms_source" -type f ! -name dkms.conf -printf '%P\n' | sort)
}

version_is_the_same_everywhere() {
	[ "$(pkg_config --modversion)" = "$version" ]
	grep -qxF "PACKAGE_VERSION=\"$version\"" "$dkms_source/dkms.conf"
	[ "$(readlink "$root/lib/libel0pmu.so.0")" = "libel0pmu.so.$version" ]
	grep -qaF "el0pmu $version" "$root/bin/el0pmu"
	[[ $(head -n 1 debian/changelog) = "el0pmu ($version) "* ]]
	[ "$(grep -m 1 -o '^[0-9][0-9.]*' CHANGELOG)" = "$version" ]
	# Everything else has to read VERSION.
	{ git grep -lwF "$version" -- . ':!VERSION' ':!CHANGELOG' ':!debian' || :; } | diff /dev/null -
}

replaces_an_older_version() {
	find "$stage" | sort >"$folder/installed"
	mv "$dkms_source" "$stage/usr/src/el0pmu-0.0.1"
	mv "$root/lib/libel0pmu.so."{"$version",0.0.1}
	run_make install
	find "$stage" | sort | diff "$folder/installed" -
}

uninstall_removes_it_all_and_no_more() {
	local others=("$root/bin/other" "$root/include/linux/other.h" "$stage/usr/src/el0pmu-9/mine")

	mkdir "$stage/usr/src/el0pmu-9"
	touch "${others[@]}"
	run_make uninstall
	rm "${others[@]}"
	rmdir "$stage/usr/src/el0pmu-9"
	find "$stage" -mindepth 1 ! -type d -o -name '*el0pmu*' | diff /dev/null -
	run_make uninstall
}

refuses_bad_settings() {
	fails "must start with /" run_make install PREFIX=relative
	mkdir "$dkms_source"
	fails "is in the way" run_make install
	rmdir "$dkms_source"
	find "$stage" ! -type d | diff /dev/null -
}

check_function installs_whatever_the_umask
check_function installs_nothing_that_widens_access
check_function each_function_has_a_version_and_a_manual_page
check_function example_links_with_pkg_config
check_function dkms_source_is_complete
check_function version_is_the_same_everywhere
check_function replaces_an_older_version
check_function uninstall_removes_it_all_and_no_more
check_function refuses_bad_settings
