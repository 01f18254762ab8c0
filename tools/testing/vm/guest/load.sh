#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The least that must work everywhere: load, count exactly at EL0, unload.

# shellcheck source-path=SCRIPTDIR
. "${0%/*}/lib.sh"

check "there is no access before loading" workload trap
check "loads" insmod /el0pmu.ko
check "counts exactly at EL0" workload open spin "usleep 50000" spin
check "other tasks have no access" workload open spin "workload trap" spin
check "unloads" rmmod el0pmu
check "loads again, and counts" workload load open spin close unload trap
