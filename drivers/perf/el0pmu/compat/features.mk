# SPDX-License-Identifier: GPL-2.0-only
#
# Stable and vendor kernels backport freely, so a version number says little.
# Ask the headers instead. Only this folder may test the answers.

# $(call el0pmu-feature,NAME,header,word): define EL0PMU_HAVE_NAME if the header has the word.
el0pmu-feature = $(shell grep -qsw '$(3)' $(srctree)/include/$(2) && echo -DEL0PMU_HAVE_$(1))

# $(call el0pmu-member,NAME,header,struct,word): the same, for a member of one struct.
el0pmu-member = $(shell sed -n '/^struct $(3) {/,/^};/p' $(srctree)/include/$(2) 2>/dev/null | \
	grep -qw '$(4)' && echo -DEL0PMU_HAVE_$(1))

el0pmu-features := \
	$(call el0pmu-member,PMU_CGROUPS,linux/perf_event.h,perf_event_pmu_context,nr_cgroups) \
	$(call el0pmu-member,PMU_DISABLE_COUNT,linux/perf_event.h,pmu,pmu_disable_count) \
	$(call el0pmu-feature,MMAP_REFCOUNT,linux/perf_event.h,refcount_t\s*mmap_count) \
	$(call el0pmu-feature,SYSFS_EMIT,linux/sysfs.h,sysfs_emit) \
	$(call el0pmu-feature,PMMIR,linux/perf/arm_pmu.h,reg_pmmir) \
	$(call el0pmu-feature,PMU_CONTEXT,linux/perf_event.h,struct perf_cpu_pmu_context) \
	$(call el0pmu-feature,UNREGISTER_RESULT,linux/perf_event.h,int perf_pmu_unregister) \
	$(call el0pmu-feature,PLAIN_ENTRIES,linux/perf/arm_pmu.h,cntr_mask) \
	$(call el0pmu-feature,AVOID_PMCCNTR,linux/perf/arm_pmu.h,avoid_pmccntr) \
	$(call el0pmu-feature,HAS_SMT,linux/perf/arm_pmu.h,has_smt) \
	$(call el0pmu-feature,PMUV3_HEADER,linux/perf/arm_pmuv3.h,ARMV8_PMU_PMCR_E) \
	$(call el0pmu-feature,HRTIMER_SETUP,linux/hrtimer.h,hrtimer_setup) \
	$(call el0pmu-feature,CSD_TRACEPOINT,trace/events/csd.h,csd_function_exit) \
	$(call el0pmu-feature,FSNOTIFY_FLAGS,linux/fsnotify_backend.h,FSNOTIFY_GROUP_USER) \
	$(call el0pmu-feature,ALLOW_KERNEL,linux/perf_event.h,int perf_allow_kernel(void);) \
	$(call el0pmu-member,PRIVATE_TASK_STATE,linux/sched.h,task_struct,__state) \
	$(call el0pmu-feature,EXIT_GROUP_DEAD,trace/events/sched.h,bool group_dead) \
	$(call el0pmu-feature,WIDE_CLONE_FLAGS,trace/events/task.h,u64 clone_flags) \
	$(call el0pmu-feature,SWITCH_PREV_STATE,trace/events/sched.h,unsigned int prev_state)

ccflags-y += $(el0pmu-features)
