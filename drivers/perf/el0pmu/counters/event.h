/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of one of our perf events. */
#ifndef EL0PMU_COUNTERS_EVENT_H
#define EL0PMU_COUNTERS_EVENT_H

#include "../hw/config.h"
#include "../internals/armpmu.h"

/**
 * struct el0pmu_event - what event->pmu_private points to
 * @perf: the core's event
 * @config: how to program it
 * @counter: its counter, or -1
 * @pins_context: it keeps the core from swapping its context between threads
 * @raw: its counter's value when last read or loaded, as a reader sees it. The
 *	 core's prev_count is the same, but armpmu overwrites that.
 * @left_at: @raw when it was last moved off the cycle counter
 * @cluster: the only PMU of armpmu's on whose CPUs it may count, or NULL for any
 * @waiting: in the CPU's list of events that were promised a counter
 * @image: an owner's registers
 * @rcu: see el0pmu_event_destroy()
 */
struct el0pmu_event {
	struct perf_event *perf;
	struct el0pmu_config config;
	int counter;
	bool pins_context;
	s64 raw;
	s64 left_at;
	const struct pmu *cluster;
	struct list_head waiting;
	struct el0pmu_image *image;
	struct rcu_head rcu;
};

static __always_inline struct el0pmu_event *to_el0pmu_event(const struct perf_event *perf)
{
	return perf->pmu_private;
}

static __always_inline bool el0pmu_has_role(const struct el0pmu_event *event, u32 roles)
{
	return event->config.roles & roles;
}

/* A per-CPU rdpmc event has no task: it grants access to the processes that map it. */
static inline bool el0pmu_grants_by_mapping(const struct el0pmu_event *event)
{
	return el0pmu_has_role(event, EL0PMU_READER) && !event->perf->hw.target;
}

static __always_inline bool el0pmu_is_pinned(const struct perf_event *perf)
{
	return perf->group_leader->attr.pinned;
}

/* False if the event keeps to a cluster that is not this CPU's. */
static __always_inline
bool el0pmu_cluster_allows(const struct el0pmu_cpu *cpu, const struct el0pmu_event *event)
{
	return !event->cluster || event->cluster == cpu->kernel.armpmu;
}

/* The roles of either driver's event. One of armpmu's can have only %EL0PMU_CYCLES. */
static inline u32 el0pmu_roles_of(const struct perf_event *perf)
{
	if (el0pmu_is_ours(perf))
		return to_el0pmu_event(perf)->config.roles;

	return el0pmu_armpmu_event_number(perf) == EL0PMU_EVENT_CYCLES ? EL0PMU_CYCLES : 0;
}

/* The event on a counter that we have claimed. */
static __always_inline
struct el0pmu_event *el0pmu_event_on(const struct el0pmu_cpu *cpu, unsigned int counter)
{
	return to_el0pmu_event(el0pmu_entry_of(cpu, counter));
}

int el0pmu_event_create(struct perf_event *perf, const struct el0pmu_config *config,
			const struct pmu *cluster);
bool el0pmu_event_sits_out(struct perf_event *perf);
void el0pmu_event_destroy(struct el0pmu_event *event);
void el0pmu_event_keep_with_thread(struct el0pmu_event *event);
struct el0pmu_event *el0pmu_private_event_create(int cpu, u32 role);
void el0pmu_private_event_destroy(struct el0pmu_event *event);

#endif /* EL0PMU_COUNTERS_EVENT_H */
