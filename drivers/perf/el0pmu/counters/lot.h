/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Putting a thread's sets on a CPU's counters, and taking them off. sets.h
 * explains the lot. The CPU is held throughout.
 */
#ifndef EL0PMU_COUNTERS_LOT_H
#define EL0PMU_COUNTERS_LOT_H

#include "place.h"
#include "sets.h"

void el0pmu_lot_unpark(struct el0pmu_cpu *cpu);
void el0pmu_lot_release(struct el0pmu_cpu *cpu);
void el0pmu_lot_place(struct el0pmu_cpu *cpu);
bool el0pmu_lot_would_fit(const struct el0pmu_cpu *cpu, const struct el0pmu_census *census);
void el0pmu_lot_rewind(struct el0pmu_cpu *cpu);
bool el0pmu_lot_can_park(const struct el0pmu_cpu *cpu);
bool el0pmu_lot_park(struct el0pmu_cpu *cpu);
bool el0pmu_lot_resume(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets);

/*
 * Without the scheduler's push at hotplug (5.11), user tasks go on running after
 * our last callback, until the CPU dies. They never run before our first.
 */
static __always_inline bool el0pmu_cpu_serves(const struct el0pmu_cpu *cpu,
					      const struct task_struct *task)
{
	return likely(cpu->counters.online) ||
	       (cpu->hw.caps.counters && !(task->flags & PF_KTHREAD));
}

/* False if no counters are reserved, or if they are parked. */
static __always_inline bool el0pmu_lot_is_in_use(const struct el0pmu_cpu *cpu)
{
	return cpu->counters.lot.reserved != cpu->counters.lot.parked;
}

/* The parked counters are those on which this thread was laid out, and that is still good. */
static __always_inline bool el0pmu_lot_suits(const struct el0pmu_cpu *cpu,
					     const struct el0pmu_sets *sets)
{
	/* A thread with no counters is always stale. */
	return cpu->counters.lot.parked == sets->counters && !READ_ONCE(sets->stale);
}

/* Nobody has used the counters since this thread left them, and it has run nowhere else. */
static __always_inline bool el0pmu_lot_holds(const struct el0pmu_cpu *cpu,
					     const struct el0pmu_sets *sets)
{
	return cpu->counters.lot.loaded == sets && sets->cpu == cpu;
}

/* A layout from a CPU of another kind may have the wrong widths, or events that this one lacks. */
static __always_inline bool el0pmu_lot_can_load(const struct el0pmu_cpu *cpu,
						const struct el0pmu_sets *sets)
{
	return sets->cpu == cpu || !el0pmu_machine.mixed;
}

static __always_inline void el0pmu_lot_note_loaded(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	cpu->counters.lot.loaded = sets;
	sets->cpu = cpu;
}

static __always_inline void el0pmu_lot_note_resumed(struct el0pmu_cpu *cpu,
						    struct el0pmu_sets *sets, u32 counters)
{
	cpu->counters.wanted |= counters;
	cpu->counters.lot.parked = 0;
	cpu->counters.lot.running = sets;
}

/* @common is what the read of the stopped counters has returned. */
static __always_inline void el0pmu_lot_note_parked(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets,
						   u32 counters, u32 common)
{
	cpu->counters.wanted &= ~counters;
	cpu->counters.lot.parked = counters;
	cpu->counters.lot.running = NULL;

	/* The interrupt of a counter that has passed 0 comes too late for this thread. */
	if ((counters & EL0PMU_CYCLE_BIT) && !sets->lent)
		common &= sets->image.value[EL0PMU_CYCLE_COUNTER];
	if (unlikely((s32)common >= 0))
		sets->stale = true;
}

/*
 * The short way to park and to resume, which starts and stops the counters
 * itself and calls nothing. The lot must be able to park and have only the usual
 * counters, and the registers must be ready.
 */
static __always_inline void el0pmu_lot_park_now(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	u32 counters = cpu->counters.lot.reserved;

	el0pmu_assert_held(cpu);
	el0pmu_regs_stop(&cpu->hw.regs, counters);
	el0pmu_lot_note_parked(cpu, sets, counters,
			       el0pmu_hw_read_usual_values(sets->image.value, counters));
}

/* Returns false, with nothing done, if it takes more than writing the thread's values. */
static __always_inline bool el0pmu_lot_resume_now(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	u32 counters = sets->counters;

	el0pmu_assert_held(cpu);
	if (unlikely(!el0pmu_lot_suits(cpu, sets)))
		return false;

	if (!el0pmu_lot_holds(cpu, sets)) {
		if (unlikely(cpu->counters.lot.types != sets->types ||
			     !el0pmu_lot_can_load(cpu, sets)))
			return false;
		el0pmu_lot_note_loaded(cpu, sets);
		el0pmu_hw_write_usual_values(sets->image.value, counters);
		/* Otherwise a counter could start from the last thread's value. */
		el0pmu_hw_settle();
	}

	el0pmu_lot_note_resumed(cpu, sets, counters);
	el0pmu_regs_start(&cpu->hw.regs, counters);
	return true;
}

#endif /* EL0PMU_COUNTERS_LOT_H */
