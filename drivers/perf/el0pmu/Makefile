# SPDX-License-Identifier: GPL-2.0-only
#
# el0pmu-dir is empty in a kernel tree, and the path to this folder outside one.
#
# The files are listed from the top down: each calls only those after it, or
# else goes through el0pmu_upcalls. The project's linter checks that.

el0pmu-files-y := main.o cpu.o
el0pmu-files-$(CONFIG_ARM_PMU) += share.o
el0pmu-files-y += pmu.o open.o route.o alias.o sysfs.o sysctl.o
el0pmu-files-y += $(addprefix thread/,device.o request.o thread.o reserve.o view.o switch.o)
el0pmu-files-y += $(addprefix access/,everyone.o watch.o process.o access.o permission.o)
el0pmu-files-y += $(addprefix counters/,global.o counters.o turns.o seniority.o handover.o \
					lot.o sets.o set.o place.o own.o census.o counter.o event.o)
el0pmu-files-y += $(addprefix internals/,scheduler.o page.o perf_core.o)
el0pmu-files-$(CONFIG_ARM_PMU) += internals/armpmu.o internals/wrap.o
el0pmu-files-y += internals/tracepoint.o internals/demand.o
el0pmu-files-y += $(addprefix hw/,trial.o vectors.o image.o regs.o config.o caps.o)
el0pmu-files-y += $(addprefix compat/,pmu_context.o shared_context.o notifier.o listener.o \
				      paranoid.o filter.o)
el0pmu-files-$(CONFIG_EL0PMU_FAULT_INJECTION) += fault.o

el0pmu-tests-$(CONFIG_EL0PMU_KUNIT_TEST) := access_test.o config_test.o count_test.o \
					    policy_test.o set_test.o

obj-$(CONFIG_EL0PMU) += el0pmu.o
el0pmu-y := $(addprefix $(el0pmu-dir),$(addprefix tests/,$(el0pmu-tests-y)) $(el0pmu-files-y))

el0pmu-src := $(firstword $(wildcard $(src)/$(el0pmu-dir)compat $(srctree)/$(src)/compat))
include $(el0pmu-src)/features.mk
