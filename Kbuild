# SPDX-License-Identifier: GPL-2.0-only
#
# The out-of-tree build: el0pmu.ko lands beside this file. The options of
# Kconfig are off unless the make command line sets them to y.

CONFIG_EL0PMU := m
el0pmu-dir := drivers/perf/el0pmu/

ccflags-y += -I$(src)/include -DEL0PMU_VERSION='"$(file <$(src)/VERSION)"'
ccflags-$(CONFIG_EL0PMU_FAULT_INJECTION) += -DCONFIG_EL0PMU_FAULT_INJECTION

include $(src)/$(el0pmu-dir)Makefile
