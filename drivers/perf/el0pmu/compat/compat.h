/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. features.mk supplies EL0PMU_HAVE_*. */
#ifndef EL0PMU_COMPAT_H
#define EL0PMU_COMPAT_H

#if !defined(CONFIG_ARM64)
#error "el0pmu needs an arm64 kernel: set KDIR, ARCH=arm64 and CROSS_COMPILE"
#elif !defined(EL0PMU_HAVE_SYSFS_EMIT) || !defined(EL0PMU_HAVE_PMMIR)
#error "el0pmu needs Linux 5.10 or later"
#elif !defined(CONFIG_PERF_EVENTS)
#error "el0pmu needs a kernel with CONFIG_PERF_EVENTS"
#elif !defined(CONFIG_TRACEPOINTS)
#error "el0pmu needs a kernel with CONFIG_TRACEPOINTS (any tracer selects it)"
#endif

#undef pr_fmt
#define pr_fmt(fmt) "el0pmu: " fmt

#include <linux/bitops.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/perf/arm_pmu.h>
#include <linux/sched.h>
#include <linux/sysctl.h>

#ifdef EL0PMU_HAVE_PMUV3_HEADER
#include <linux/perf/arm_pmuv3.h>
#endif

/* With EL0 access of its own, a kernel fills in cap_user_rdpmc and pmc_width from these flags. */
#ifndef PERF_EVENT_FLAG_USER_READ_CNT
#define PERF_EVENT_FLAG_USER_READ_CNT	0
#define EL0PMU_KERNEL_HAS_RDPMC		false
#elif defined(EL0PMU_HAVE_PMUV3_HEADER)
#define EL0PMU_KERNEL_HAS_RDPMC		IS_ENABLED(CONFIG_ARM_PMUV3)
#else
#define EL0PMU_KERNEL_HAS_RDPMC		IS_ENABLED(CONFIG_HW_PERF_EVENTS)
#endif

/* False if the context has no rdpmc event, of any driver. */
#if PERF_EVENT_FLAG_USER_READ_CNT
#define el0pmu_context_may_read(ctx)	((ctx)->nr_user)
#else
#define el0pmu_context_may_read(ctx)	true
#endif

#ifndef ARMPMU_EVT_64BIT
#define ARMPMU_EVT_64BIT		1
#endif

#ifndef PERF_PMU_CAP_HETEROGENEOUS_CPUS
#define PERF_PMU_CAP_HETEROGENEOUS_CPUS	0
#endif

#ifndef PERF_PMU_CAP_EXTENDED_HW_TYPE
#define PERF_PMU_CAP_EXTENDED_HW_TYPE	0
#endif

/*
 * An entry is a counter's place in armpmu's used_mask and events[]. Before
 * 6.12 the cycle counter has entry 0, and the event counters follow it.
 */
#ifdef EL0PMU_HAVE_PLAIN_ENTRIES
static inline unsigned int el0pmu_entry(unsigned int counter)
{
	return counter;
}

static inline u64 el0pmu_entries_to_counters(unsigned long entries)
{
	return entries;
}
#else
static inline unsigned int el0pmu_entry(unsigned int counter)
{
	return (counter + 1) % 32;
}

static inline u64 el0pmu_entries_to_counters(unsigned long entries)
{
	return ror32(entries, 1);
}
#endif

#if defined(EL0PMU_HAVE_AVOID_PMCCNTR)
#define el0pmu_avoids_cycle_counter(armpmu)	((armpmu)->avoid_pmccntr)
#elif defined(EL0PMU_HAVE_HAS_SMT)
#define el0pmu_avoids_cycle_counter(armpmu)	((armpmu)->has_smt)
#else
#define el0pmu_avoids_cycle_counter(armpmu)	false
#endif

#ifdef EL0PMU_HAVE_MMAP_REFCOUNT
#define el0pmu_mmap_count(event)	refcount_read(&(event)->mmap_count)
#else
#define el0pmu_mmap_count(event)	atomic_read(&(event)->mmap_count)
#endif

/* All the config words after config1, ORed together. */
static inline u64 el0pmu_attr_unused_words(const struct perf_event_attr *attr)
{
	u64 words = attr->config2;

#ifdef PERF_ATTR_SIZE_VER8
	words |= attr->config3;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	words |= attr->config4;
#endif
	return words;
}

static inline void el0pmu_attr_clear_unused_words(struct perf_event_attr *attr)
{
	attr->config2 = 0;
#ifdef PERF_ATTR_SIZE_VER8
	attr->config3 = 0;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	attr->config4 = 0;
#endif
}

#ifdef EL0PMU_HAVE_PRIVATE_TASK_STATE
#define el0pmu_task_state(task)		READ_ONCE((task)->__state)
#else
#define el0pmu_task_state(task)		READ_ONCE((task)->state)
#endif

#ifdef EL0PMU_HAVE_ALLOW_KERNEL
#define el0pmu_perf_allow_kernel	perf_allow_kernel
#else
int el0pmu_perf_allow_kernel(void);
#endif

#ifndef EL0PMU_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* A table needs a terminator until register_sysctl() becomes a macro that sizes it. */
#ifdef register_sysctl
#define EL0PMU_SYSCTL_TABLE_END
#else
#define EL0PMU_SYSCTL_TABLE_END		{}
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

/* Probes must have their tracepoint's exact type, or CFI stops the kernel. */
#ifdef EL0PMU_HAVE_SWITCH_PREV_STATE
#define EL0PMU_SWITCH_PROTO \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int state
#else
#define EL0PMU_SWITCH_PROTO \
	bool preempt, struct task_struct *prev, struct task_struct *next
#endif

#ifdef EL0PMU_HAVE_EXIT_GROUP_DEAD
#define EL0PMU_EXIT_PROTO		struct task_struct *task, bool group_dead
#else
#define EL0PMU_EXIT_PROTO		struct task_struct *task
#endif

#ifdef EL0PMU_HAVE_WIDE_CLONE_FLAGS
#define EL0PMU_NEWTASK_PROTO		struct task_struct *child, u64 flags
#else
#define EL0PMU_NEWTASK_PROTO		struct task_struct *child, unsigned long flags
#endif

/* The end of a cross-call. ipi_exit misses the share that the calling CPU runs. */
#ifdef EL0PMU_HAVE_CSD_TRACEPOINT
#define EL0PMU_CALL_TRACEPOINT		"csd_function_exit"
#define EL0PMU_CALL_PROTO		smp_call_func_t func, call_single_data_t *csd
#define EL0PMU_CALL_FUNCTION		func
#else
#define EL0PMU_CALL_TRACEPOINT		"ipi_exit"
#define EL0PMU_CALL_PROTO		const char *reason
#define EL0PMU_CALL_FUNCTION		NULL
#endif

#if !defined(EL0PMU_HAVE_CSD_TRACEPOINT) && PERF_EVENT_FLAG_USER_READ_CNT && \
	defined(CONFIG_FSNOTIFY)
#define EL0PMU_SYSCTL_NEEDS_LISTENER
int el0pmu_sysctl_listen(void (*callback)(void));
void el0pmu_sysctl_unlisten(void);
#else
static inline int el0pmu_sysctl_listen(void (*callback)(void))
{
	return 0;
}

static inline void el0pmu_sysctl_unlisten(void)
{
}
#endif

#endif /* EL0PMU_COMPAT_H */
