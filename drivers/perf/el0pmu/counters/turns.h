/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who gets the counters when there are too few, across both drivers' events
 * and threads' sets. policy.h decides, and this acts. The CPU is held throughout.
 */
#ifndef EL0PMU_COUNTERS_TURNS_H
#define EL0PMU_COUNTERS_TURNS_H

#include "lot.h"
#include "own.h"
#include "seniority.h"

void el0pmu_turns_serve_events(struct el0pmu_cpu *cpu);
void el0pmu_turns_serve_sets(struct el0pmu_cpu *cpu, bool early);
bool el0pmu_turns_admit_specially(struct el0pmu_cpu *cpu, struct perf_event *perf);
enum el0pmu_remedy el0pmu_turns_contend(struct el0pmu_cpu *cpu, struct perf_event *perf);
void el0pmu_turns_withdraw(struct el0pmu_cpu *cpu, struct el0pmu_event *event);
void el0pmu_turns_yield_cycle_counter(struct el0pmu_cpu *cpu);
void el0pmu_turns_thread_arrives(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, bool early);
void el0pmu_turns_thread_leaves(struct el0pmu_cpu *cpu);

/* Has anything changed that could give the running thread more than it has? */
static __always_inline bool el0pmu_turns_sets_may_gain(const struct el0pmu_cpu *cpu)
{
	const struct el0pmu_sets *sets = cpu->counters.lot.running;

	return sets && sets->unsettled && sets->busy_when_placed != el0pmu_busy_counters(cpu);
}

/* Gives free counters to whoever is waiting for them. */
static __always_inline void el0pmu_turns_serve(struct el0pmu_cpu *cpu)
{
	if (unlikely(!list_empty(&cpu->counters.waiting)))
		el0pmu_turns_serve_events(cpu);
	if (unlikely(el0pmu_turns_sets_may_gain(cpu)))
		el0pmu_turns_serve_sets(cpu, false);
}

/* May either driver's event, which the core is adding, try for a counter now? */
static __always_inline bool el0pmu_turns_admit(struct el0pmu_cpu *cpu, struct perf_event *perf)
{
	const struct el0pmu_counters *counters = &cpu->counters;

	el0pmu_assert_held(cpu);
	if (unlikely(el0pmu_is_pinned(perf) && el0pmu_context_is_split(perf->ctx)) &&
	    el0pmu_seniority_forbids(cpu, perf))
		return false;

	if (likely(list_empty(&counters->waiting) && !counters->lot.running && !counters->owner &&
		   !counters->handover.refused && !atomic_read(&el0pmu_owners)))
		return true;

	return el0pmu_turns_admit_specially(cpu, perf);
}

static __always_inline bool el0pmu_remedy_is_eviction(enum el0pmu_remedy remedy)
{
	return remedy == EL0PMU_EVICT_GROUP || remedy == EL0PMU_EVICT_SETS;
}

/**
 * el0pmu_turns_add() - give one of our events a counter and start it, or say why not
 * @cpu: this CPU, paused
 * @event: an event that the core is adding
 * @start: false to leave it stopped
 *
 * Return: 0, or an error if it cannot go on this CPU now.
 */
static __always_inline int el0pmu_turns_add(struct el0pmu_cpu *cpu, struct el0pmu_event *event,
					    bool start)
{
	struct perf_event *perf = event->perf;

	if (unlikely(!el0pmu_cpu_serves(cpu, current) || !el0pmu_cluster_allows(cpu, event) ||
		     !el0pmu_caps_can_count(&cpu->hw.caps, &el0pmu_machine, event->config.type,
					    is_sampling_event(perf))))
		return -ENOENT;
	if (!el0pmu_turns_admit(cpu, perf))
		return -EAGAIN;

	while (unlikely(el0pmu_place_claim(cpu, event))) {
		enum el0pmu_remedy remedy = el0pmu_turns_contend(cpu, perf);

		if (!el0pmu_remedy_is_eviction(remedy))
			return remedy == EL0PMU_WAIT ? 0 : -EAGAIN;
	}

	if (start)
		__el0pmu_counter_start(cpu, event);
	return 0;
}

/* Stops one of our events, and takes back whatever it has or waits for. */
static __always_inline void el0pmu_turns_remove(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	if (likely(event->counter >= 0))
		el0pmu_place_free(cpu, event);
	else
		el0pmu_turns_withdraw(cpu, event);
}

#endif /* EL0PMU_COUNTERS_TURNS_H */
