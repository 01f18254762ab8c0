/* SPDX-License-Identifier: GPL-2.0-only */
/* The commit, which asks each part in turn. Lower parts reach it through el0pmu_upcalls. */
#ifndef EL0PMU_COMMIT_H
#define EL0PMU_COMMIT_H

#include "access/access.h"
#include "thread/switch.h"

/* Makes the hardware match what was decided during a hold. */
static __always_inline void el0pmu_commit(struct el0pmu_cpu *cpu)
{
	/* Tracepoints fire on a CPU without a PMUv3 too. */
	if (unlikely(!cpu->hw.caps.counters))
		return;

	el0pmu_turns_serve(cpu);
	el0pmu_access_sync(cpu);
	/* This is late, so that an event that counts the kernel sees as little of us as can be. */
	if (cpu->counters.wanted)
		el0pmu_counters_run(cpu);
	if (unlikely(cpu->counters.lot.reserved))
		el0pmu_thread_choose_way(cpu);
}

/* el0pmu_commit_and_unhold() without its indirect call, for perf's busiest callbacks. */
static __always_inline void el0pmu_commit_here_and_unhold(struct el0pmu_cpu *cpu)
{
	if (cpu->hw.depth == 1)
		el0pmu_commit(cpu);
	el0pmu_unhold(cpu);
}

#endif /* EL0PMU_COMMIT_H */
