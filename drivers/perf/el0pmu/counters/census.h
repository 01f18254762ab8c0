/* SPDX-License-Identifier: GPL-2.0-only */
/* Looking at who has a CPU's counters, for the decisions of policy.h. */
#ifndef EL0PMU_COUNTERS_CENSUS_H
#define EL0PMU_COUNTERS_CENSUS_H

#include "event.h"
#include "policy.h"

static __always_inline u64 el0pmu_armpmu_counters(const struct el0pmu_cpu *cpu)
{
	return el0pmu_busy_counters(cpu) & ~(u64)cpu->counters.claimed;
}

/*
 * Whatever EL0 may read keeps to the counters that every CPU has. A reader can
 * migrate after loading the index, and an mrs of a counter that is not there is
 * undefined.
 */
static __always_inline u32 el0pmu_usable_counters(const struct el0pmu_cpu *cpu, u32 roles)
{
	return roles & EL0PMU_READER ? el0pmu_machine.every.counters : cpu->hw.caps.counters;
}

static __always_inline u32 el0pmu_claimable_counters(const struct el0pmu_cpu *cpu, u32 roles)
{
	return el0pmu_usable_counters(cpu, roles) & ~el0pmu_busy_counters(cpu);
}

void el0pmu_census_take(const struct el0pmu_cpu *cpu, struct el0pmu_census *census);

/* The counters that no rotation frees, but for that of global_cycles, which can be borrowed. */
static inline u64 el0pmu_census_pinned(const struct el0pmu_cpu *cpu,
				       const struct el0pmu_census *census)
{
	return el0pmu_busy_counters(cpu) & ~census->flexible & ~(u64)cpu->counters.unpausable;
}

#endif /* EL0PMU_COUNTERS_CENSUS_H */
