/* SPDX-License-Identifier: GPL-2.0-only */
/* All of a CPU's counters at once: pausing and running them, and hiding the free ones. */
#ifndef EL0PMU_COUNTERS_COUNTERS_H
#define EL0PMU_COUNTERS_COUNTERS_H

#include "turns.h"

int el0pmu_counters_init(int cpu);
void el0pmu_counters_exit(int cpu);
void el0pmu_counters_set_online(struct el0pmu_cpu *cpu, bool online);
void el0pmu_counters_drain(struct el0pmu_cpu *cpu);
void el0pmu_counters_start_folding(struct el0pmu_cpu *cpu);
void el0pmu_counters_tidy(struct el0pmu_cpu *cpu);
bool el0pmu_counters_power_down(struct el0pmu_cpu *cpu);
bool el0pmu_counters_power_up(struct el0pmu_cpu *cpu);

static __always_inline void el0pmu_counters_unpark(struct el0pmu_cpu *cpu)
{
	if (unlikely(cpu->counters.lot.parked))
		el0pmu_lot_unpark(cpu);
}

/**
 * el0pmu_pause() - hold the CPU for a change in who has its counters
 * @cpu: this CPU, with interrupts off
 *
 * Our counters stop, all at one instant, and run again from the commit.
 */
static __always_inline void el0pmu_pause(struct el0pmu_cpu *cpu)
{
	el0pmu_hold(cpu);
	el0pmu_regs_disable(&cpu->hw.regs, ~cpu->counters.unpausable);
	el0pmu_counters_unpark(cpu);
}

/* Starts the wanted counters, of which there must be some. */
static __always_inline void el0pmu_counters_run(struct el0pmu_cpu *cpu)
{
	el0pmu_assert_held(cpu);
	if (unlikely(!cpu->hw.caps.interrupt))
		el0pmu_counters_start_folding(cpu);
	el0pmu_hw_enable(&cpu->hw, cpu->counters.wanted);
}

/* True if the lot can be parked and resumed by el0pmu_lot_park_now() and its like. */
static inline bool el0pmu_counters_allow_short_way(struct el0pmu_cpu *cpu)
{
	return el0pmu_lot_can_park(cpu) && !(cpu->counters.lot.reserved & ~EL0PMU_USUAL_COUNTERS) &&
	       el0pmu_regs_are_ready(&cpu->hw.regs) &&
	       (cpu->hw.caps.interrupt || hrtimer_is_queued(&cpu->counters.fold_timer));
}

/* Says which perf context gives the running task access. Its leftovers need not be hidden. */
static __always_inline void el0pmu_counters_set_audience(struct el0pmu_cpu *cpu,
							 const void *audience)
{
	el0pmu_regs_unmark_blank(&cpu->hw.regs, cpu->counters.leftovers);
	cpu->counters.leftovers = 0;
	cpu->counters.audience = audience;
}

/* A reader may read any counter, so it must not find others' counts in the free ones. */
static __always_inline void el0pmu_counters_hide_free(struct el0pmu_cpu *cpu)
{
	u32 exposed;

	el0pmu_counters_unpark(cpu);
	exposed = el0pmu_free_counters(cpu) & ~cpu->hw.regs.blank;
	if (unlikely(exposed))
		el0pmu_regs_wipe(&cpu->hw.regs, exposed);
}

#endif /* EL0PMU_COUNTERS_COUNTERS_H */
