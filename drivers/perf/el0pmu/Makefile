# SPDX-License-Identifier: GPL-2.0-only
#
# el0pmu-dir is empty in a kernel tree, and the path to this folder outside one.

el0pmu-files-y := access.o alone.o config.o counter.o cpu.o demand.o event.o \
		  global.o main.o own.o page.o pmu.o probes.o process.o regs.o \
		  sysctl.o sysfs.o turns.o compat/compat.o compat/listener.o
el0pmu-files-$(CONFIG_ARM_PMU) += host.o wrap.o
el0pmu-files-$(CONFIG_EL0PMU_KUNIT_TEST) += tests/access_test.o tests/alloc_test.o \
					    tests/config_test.o tests/count_test.o

obj-$(CONFIG_EL0PMU) += el0pmu.o
el0pmu-y := $(addprefix $(el0pmu-dir),$(el0pmu-files-y))

el0pmu-src := $(firstword $(wildcard $(src)/$(el0pmu-dir)compat $(srctree)/$(src)/compat))
include $(el0pmu-src)/features.mk
