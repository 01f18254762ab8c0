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
 * A slot is a counter's place in the host's used_mask and events[]. Before
 * 6.12 the cycle counter has slot 0, and the event counters follow it.
 */
#ifdef EL0PMU_HAVE_PLAIN_SLOTS
static inline unsigned int el0pmu_slot(unsigned int counter)
{
	return counter;
}

static inline u64 el0pmu_slots_to_counters(unsigned long slots)
{
	return slots;
}
#else
static inline unsigned int el0pmu_slot(unsigned int counter)
{
	return (counter + 1) % 32;
}

static inline u64 el0pmu_slots_to_counters(unsigned long slots)
{
	return ror32(slots, 1);
}
#endif

#if defined(EL0PMU_HAVE_AVOID_PMCCNTR)
#define el0pmu_host_avoids_cycle_counter(host)	((host)->avoid_pmccntr)
#elif defined(EL0PMU_HAVE_HAS_SMT)
#define el0pmu_host_avoids_cycle_counter(host)	((host)->has_smt)
#else
#define el0pmu_host_avoids_cycle_counter(host)	false
#endif

/*
 * Before 6.2 all hardware PMUs share one context. The core then orders and
 * rotates the host's events and ours as one list, but can take a context away
 * from a running task without calling any driver.
 */
#ifdef EL0PMU_HAVE_PMU_CONTEXT
#define EL0PMU_SHARED_CONTEXT		false

static inline struct perf_event_context *el0pmu_task_context(struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp);
}

static inline void el0pmu_mark_for_rotation(struct perf_event *event)
{
	event->pmu_ctx->rotate_necessary = 1;
}

static inline void el0pmu_disown_context(struct pmu *pmu, struct task_struct *task)
{
}

static inline bool el0pmu_core_keeps_pmu(struct pmu *pmu)
{
	return false;
}
#else
#define EL0PMU_SHARED_CONTEXT		true

static inline struct perf_event_context *el0pmu_task_context(struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp[perf_hw_context]);
}

static inline void el0pmu_mark_for_rotation(struct perf_event *event)
{
	event->ctx->rotate_necessary = 1;
}

void el0pmu_disown_context(struct pmu *pmu, struct task_struct *task);

/* The first hardware PMU to register anchors the shared context for good. */
static inline bool el0pmu_core_keeps_pmu(struct pmu *pmu)
{
	return per_cpu_ptr(pmu->pmu_cpu_context, 0)->ctx.pmu == pmu;
}
#endif

void el0pmu_rotate_now(struct pmu *pmu);
void el0pmu_unregister_pmu(struct pmu *pmu);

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

#if !defined(EL0PMU_HAVE_CSD_TRACEPOINT) && defined(EL0PMU_HAVE_FSNOTIFY_FLAGS) && \
	PERF_EVENT_FLAG_USER_READ_CNT && defined(CONFIG_FSNOTIFY)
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
