// SPDX-License-Identifier: GPL-2.0-only
/* Looking at who has a CPU's counters. */

#include "census.h"

/**
 * el0pmu_census_take() - sort the busy counters by their occupants
 * @cpu: this CPU, with interrupts off
 * @census: receives the result
 */
void el0pmu_census_take(const struct el0pmu_cpu *cpu, struct el0pmu_census *census)
{
	u64 left = el0pmu_busy_counters(cpu) & ~(u64)cpu->counters.lot.reserved;
	unsigned int counter;

	el0pmu_assert_local(cpu);
	*census = (struct el0pmu_census){
		.ours = cpu->counters.claimed,
		.sets = cpu->counters.lot.reserved,
	};

	el0pmu_drain_counters(counter, left) {
		struct perf_event *occupant = el0pmu_occupant(cpu, counter);

		if (!el0pmu_is_pinned(occupant))
			census->flexible |= BIT_ULL(counter);
		if (!occupant->hw.target)
			census->cpu_wide |= BIT_ULL(counter);
	}
}
