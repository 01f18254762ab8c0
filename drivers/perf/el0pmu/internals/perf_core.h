/* SPDX-License-Identifier: GPL-2.0-only */
/* Every use of the perf core's private state, but for the mmap page. */
#ifndef EL0PMU_INTERNALS_PERF_CORE_H
#define EL0PMU_INTERNALS_PERF_CORE_H

#include "armpmu.h"

/*
 * The core brackets each change to a PMU's events with pmu_disable and
 * pmu_enable, and makes the calls only for the outermost bracket.
 */
static __always_inline void el0pmu_core_bracket_opened(struct el0pmu_cpu *cpu)
{
	el0pmu_bracket_opened(&cpu->kernel.our_bracket);
}

static __always_inline void el0pmu_core_bracket_closed(struct el0pmu_cpu *cpu)
{
	el0pmu_bracket_closed(&cpu->kernel.our_bracket);
}

/*
 * In a shared context, a bracket of armpmu's surrounds our events too. It holds
 * the CPU already, so it is made to count as ours, which spares two calls for
 * each event.
 */
static __always_inline void el0pmu_core_armpmu_bracket_opened(struct el0pmu_cpu *cpu)
{
	if (EL0PMU_SHARED_CONTEXT)
		++*cpu->kernel.our_bracket.depth;
	if (!cpu->kernel.open_brackets++ && likely(cpu->kernel.armpmu))
		el0pmu_bracket_opened(&cpu->kernel.armpmu_bracket);
}

/* False if the bracket was opened before the wrappers were in, and so took no hold. */
static __always_inline bool el0pmu_core_armpmu_bracket_closed(struct el0pmu_cpu *cpu)
{
	if (unlikely(!cpu->kernel.open_brackets))
		return false;

	if (EL0PMU_SHARED_CONTEXT)
		--*cpu->kernel.our_bracket.depth;
	if (!--cpu->kernel.open_brackets)
		el0pmu_bracket_closed(&cpu->kernel.armpmu_bracket);
	return true;
}

/* The core clears this before it takes a task's events off, and sets it before it adds them. */
static __always_inline bool el0pmu_core_is_active(const struct perf_event_context *ctx)
{
	return ctx->is_active;
}

/* True if the event comes off only because its task does, and will be back with it. */
static __always_inline bool el0pmu_core_is_switching_out(const struct perf_event *event)
{
	return event->cpu < 0 && !el0pmu_core_is_active(event->ctx) &&
	       !(current->flags & PF_EXITING);
}

/* A context lists its events under RCU, whatever their state. Interrupts must be off. */
#define el0pmu_core_for_each_event(event, ctx) \
	list_for_each_entry_rcu(event, &(ctx)->event_list, event_entry, irqs_disabled())

/* False if @event is for a cgroup that this CPU is not running. The context must be locked. */
static inline bool el0pmu_core_cgroup_allows(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp) {
		struct perf_cpu_context *cpuctx = container_of(event->ctx, typeof(*cpuctx), ctx);

		return cpuctx->cgrp &&
		       cgroup_is_descendant(cpuctx->cgrp->css.cgroup, event->cgrp->css.cgroup);
	}
#endif
	return true;
}

/*
 * True if @other is in an older pinned group of @event's context, which the core
 * has yet to add on this CPU. A group's index rises with each one that enters the
 * context, and pinned groups are never rotated. This is for an add callback.
 */
static inline bool el0pmu_core_is_waiting_senior(const struct perf_event *other,
						 const struct perf_event *event)
{
	const struct perf_event *leader = other->group_leader;

	lockdep_assert_held(&event->ctx->lock);
	return leader->attr.pinned && leader->group_index < event->group_leader->group_index &&
	       leader->state == PERF_EVENT_STATE_INACTIVE &&
	       other->state == PERF_EVENT_STATE_INACTIVE &&
	       (other->cpu < 0 || other->cpu == smp_processor_id()) &&
	       el0pmu_core_cgroup_allows(other);
}

/*
 * Between threads whose contexts are clones, the core swaps the contexts and
 * lets the counters run on, so a thread would find another's count in them. It
 * does not swap a context whose pin_count is above 0. This is for an add
 * callback, which has the context's lock.
 */
static inline void el0pmu_core_pin_context(struct perf_event *event)
{
	lockdep_assert_held(&event->ctx->lock);
	event->ctx->pin_count++;
}

/* The core marks an event that the kernel opened with an error value for its owner. */
static inline bool el0pmu_core_opened_by_kernel(const struct perf_event *event)
{
	return IS_ERR(event->owner);
}

/*
 * That mark comes after event_init. Before, all that shows is a context for the
 * overflow handler, which KVM passes for the events behind a guest's counters.
 */
static inline bool el0pmu_core_is_for_kvm(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

void el0pmu_core_unpin_context(struct perf_event *event);
void el0pmu_core_rotate_now(struct pmu *pmu);
void el0pmu_core_rotate_strays(void);
int el0pmu_core_register(struct pmu *pmu, const char *name);
void el0pmu_core_unregister(struct pmu *pmu);

#endif /* EL0PMU_INTERNALS_PERF_CORE_H */
