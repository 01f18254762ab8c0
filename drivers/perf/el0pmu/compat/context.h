/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf core's contexts, which were redesigned in 6.2.
 *
 * Before, all hardware PMUs share one context. The core then orders and rotates
 * armpmu's events and ours as one list, but can take a context away from a
 * running task without calling any driver. From 6.2 a context has a pmu_ctx for
 * each PMU, and the core schedules each alone.
 *
 * shared_context.c and pmu_context.c each implement the functions at the end.
 */
#ifndef EL0PMU_COMPAT_CONTEXT_H
#define EL0PMU_COMPAT_CONTEXT_H

#include "compat.h"

/* Adding 1 would not do: the core's count drops below 0 if it disables an uninstalled event. */
#define EL0PMU_CGROUPS_PADDING	BIT(30)

/**
 * struct el0pmu_bracket - the core's state behind one PMU's pmu_disable and pmu_enable
 * @depth: how many times the core has disabled the PMU on this CPU
 * @cgroups: how many cgroup events the PMU has there; see el0pmu_bracket_opened()
 * @padded: @cgroups includes %EL0PMU_CGROUPS_PADDING
 */
struct el0pmu_bracket {
	int *depth;
	unsigned int *cgroups;
	bool padded;
};

#ifdef EL0PMU_HAVE_PMU_CONTEXT
#define EL0PMU_SHARED_CONTEXT		false

static inline struct perf_event_context *el0pmu_task_context(const struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp);
}

/*
 * The next task's context, if the core has just swapped it with the inactive @ctx.
 * From 6.2 it does not matter, since the core calls pmu_enable after the switch.
 */
static inline struct perf_event_context *el0pmu_context_swapped_for(struct perf_event_context *ctx)
{
	return NULL;
}

/* True if the core schedules this context's events in several lists, one for each PMU. */
static inline bool el0pmu_context_is_split(const struct perf_event_context *ctx)
{
	return !list_is_singular(&ctx->pmu_ctx_list);
}

/* Has the next rotation schedule this event's group again. */
static inline void el0pmu_mark_for_rotation(struct perf_event *event)
{
	event->group_leader->pmu_ctx->rotate_necessary = 1;
}

/* Software events stay on a hardware PMU's list after its events have left their group. */
static inline struct pmu *el0pmu_pmu_that_lists(const struct perf_event *leader)
{
	return in_software_context((struct perf_event *)leader) ? NULL : leader->pmu_ctx->pmu;
}

/* The per-CPU variable became a pointer in 6.15, and in a 6.12 update. */
#define EL0PMU_CPU_CONTEXT_IS_ALLOCATED \
	(sizeof(*((struct pmu *)NULL)->cpu_pmu_context) == sizeof(void *))

static inline struct perf_cpu_pmu_context *el0pmu_cpu_context(struct pmu *pmu, int cpu)
{
	void *variable = per_cpu_ptr((void __percpu __force *)pmu->cpu_pmu_context, cpu);

	return EL0PMU_CPU_CONTEXT_IS_ALLOCATED ? *(void **)variable : variable;
}
#else
#define EL0PMU_SHARED_CONTEXT		true

static inline struct perf_event_context *el0pmu_task_context(const struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp[perf_hw_context]);
}

/* A swap leaves the active context on the CPU, and no pmu_enable follows the switch. */
static inline struct perf_event_context *el0pmu_context_swapped_for(struct perf_event_context *ctx)
{
	return this_cpu_ptr(ctx->pmu->pmu_cpu_context)->task_ctx;
}

static inline bool el0pmu_context_is_split(const struct perf_event_context *ctx)
{
	return false;
}

static inline void el0pmu_mark_for_rotation(struct perf_event *event)
{
	event->ctx->rotate_necessary = 1;
}

static inline struct pmu *el0pmu_pmu_that_lists(const struct perf_event *leader)
{
	return NULL;
}

static inline struct perf_cpu_context *el0pmu_cpu_context(struct pmu *pmu, int cpu)
{
	return per_cpu_ptr(pmu->pmu_cpu_context, cpu);
}
#endif

/**
 * el0pmu_bracket_opened() - see to it that the core will call pmu_enable
 * @bracket: that of the PMU whose pmu_disable is running
 *
 * At a cgroup switch, the core disables each PMU that has cgroup events, and
 * afterwards enables each that still has some. A pinned cgroup event that finds
 * no counter in between stops being one of them. If it was the last, the PMU
 * would stay disabled until the next boot. So while a bracket is open, the
 * number is kept from reaching 0.
 */
static __always_inline void el0pmu_bracket_opened(struct el0pmu_bracket *bracket)
{
#ifdef EL0PMU_HAVE_PMU_CGROUPS
	if (unlikely(*bracket->cgroups)) {
		*bracket->cgroups += EL0PMU_CGROUPS_PADDING;
		bracket->padded = true;
	}
#endif
}

static __always_inline void el0pmu_bracket_closed(struct el0pmu_bracket *bracket)
{
#ifdef EL0PMU_HAVE_PMU_CGROUPS
	if (unlikely(bracket->padded)) {
		*bracket->cgroups -= EL0PMU_CGROUPS_PADDING;
		bracket->padded = false;
	}
#endif
}

void el0pmu_bracket_init(struct el0pmu_bracket *bracket, struct pmu *pmu, int cpu);
unsigned int el0pmu_stray_pmus(struct pmu **pmus, unsigned int room);
bool el0pmu_core_keeps_pmu(struct pmu *pmu);
int el0pmu_context_prepare(struct perf_event *event);
void el0pmu_context_leave(struct perf_event *event);
void el0pmu_context_unregister(struct pmu *pmu);

#endif /* EL0PMU_COMPAT_CONTEXT_H */
