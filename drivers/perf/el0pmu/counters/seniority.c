// SPDX-License-Identifier: GPL-2.0-only
/*
 * Among one context's pinned groups, the older keeps its counters.
 *
 * The core sees to that within one PMU. But from 6.2 it adds all of one driver's
 * pinned groups and then all of the other's, whatever their age. Before 6.12 it
 * even takes them all off when one is opened, and starts again with the newest
 * PMU. A new group would then put an old one of the other driver, such as the
 * watchdog's, into the error state.
 */

#include "../internals/perf_core.h"
#include "census.h"
#include "seniority.h"

static bool runs_here(const struct el0pmu_cpu *cpu, struct perf_event *perf)
{
	if (el0pmu_is_ours(perf))
		return el0pmu_cluster_allows(cpu, to_el0pmu_event(perf));

	return perf->pmu == cpu->kernel.armpmu;
}

/* The counters that no pinned event or set has taken, as far as @perf is concerned. */
static u32 counters_left_for(const struct el0pmu_cpu *cpu, const struct perf_event *perf)
{
	struct el0pmu_census census;
	u32 taken;

	el0pmu_census_take(cpu, &census);
	taken = el0pmu_census_pinned(cpu, &census);
	/* A thread's sets give way to the pinned events of a CPU. */
	if (!perf->hw.target)
		taken &= ~census.sets;

	return cpu->hw.caps.counters & ~cpu->counters.unpausable & ~taken;
}

/* Takes what either driver's event needs out of @free. Returns false if it is not there. */
static bool take(const struct el0pmu_cpu *cpu, struct perf_event *perf, u32 *free)
{
	const struct el0pmu_caps *caps = &cpu->hw.caps;
	u32 roles = el0pmu_roles_of(perf);
	bool whole;
	int counter;

	/* These two can borrow the cycle counter from global_cycles. */
	if (roles & (EL0PMU_BARE | EL0PMU_OWNER))
		*free |= cpu->counters.unpausable;
	if (roles & EL0PMU_OWNER) {
		whole = *free == caps->counters;
		*free = 0;
		return whole;
	}

	counter = el0pmu_policy_take(free, roles, caps);
	/* armpmu chains two 32-bit counters for a 64-bit event. */
	if (counter >= 0 && !el0pmu_is_ours(perf) && el0pmu_armpmu_is_wide(perf) &&
	    !(caps->wide & BIT(counter)))
		counter = el0pmu_policy_take(free, 0, caps);
	return counter >= 0;
}

/**
 * el0pmu_seniority_forbids() - would a pinned event take a counter that an older one needs?
 * @cpu: this CPU, paused
 * @perf: either driver's event in a pinned group, which the core is adding
 *
 * Return: true if it has to be refused.
 */
bool el0pmu_seniority_forbids(const struct el0pmu_cpu *cpu, struct perf_event *perf)
{
	struct perf_event *other;
	bool has_senior = false;
	u32 free = 0;

	el0pmu_core_for_each_event(other, perf->ctx) {
		if (!el0pmu_core_is_waiting_senior(other, perf) || !runs_here(cpu, other))
			continue;
		/* Usually there is none, so the census waits for the first. */
		if (!has_senior)
			free = counters_left_for(cpu, perf);
		has_senior = true;
		take(cpu, other, &free);
	}
	return has_senior && !take(cpu, perf, &free);
}
