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

static __always_inline void el0pmu_lot_stop_and_save(struct el0pmu_cpu *cpu,
						     struct el0pmu_sets *sets)
{
	u32 reserved = cpu->counters.lot.reserved;

	el0pmu_assert_held(cpu);
	cpu->counters.wanted &= ~reserved;
	el0pmu_regs_disable(&cpu->hw.regs, reserved);
	el0pmu_hw_read_values(sets->image.value, reserved);
}

/* The counters must be stopped. They run from the next commit if they are wanted. */
static __always_inline void el0pmu_lot_load(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	u32 left = sets->counters;
	unsigned int counter;

	el0pmu_assert_held(cpu);
	el0pmu_drain_counters(counter, left)
		el0pmu_regs_set_type(&cpu->hw.regs, counter, sets->image.type[counter]);
	el0pmu_regs_write_values(&cpu->hw.regs, sets->image.value, sets->counters);
	cpu->counters.lot.loaded = sets;
	sets->cpu = cpu;
}

/* Has a saved counter passed 0? Its interrupt may have come after the thread had gone. */
static __always_inline bool el0pmu_lot_has_overflowed(const struct el0pmu_sets *sets)
{
	u32 left = sets->counters & ~(sets->lent ? EL0PMU_CYCLE_BIT : 0), signs = U32_MAX;
	unsigned int counter;

	el0pmu_drain_counters(counter, left)
		signs &= sets->image.value[counter];
	return (s32)signs >= 0;
}

/**
 * el0pmu_lot_park() - stop and save the running thread's counters, and keep them reserved
 * @cpu: this CPU
 * @sets: the thread's
 *
 * Return: false, with nothing done, if the thread lacks something or has no
 * counters, or if somebody is waiting for one.
 */
static __always_inline bool el0pmu_lot_park(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;

	if (unlikely(!lot->reserved || sets->missing || !list_empty(&cpu->counters.waiting)))
		return false;

	lot->parked = lot->reserved;
	lot->running = NULL;
	el0pmu_lot_stop_and_save(cpu, sets);
	return true;
}

/**
 * el0pmu_lot_resume() - give the parked counters to a thread that was laid out on them
 * @cpu: this CPU
 * @sets: the thread's
 *
 * Return: false, with nothing done, if it has to be laid out again.
 */
static __always_inline bool el0pmu_lot_resume(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;

	/* A thread with no counters is always stale. */
	if (unlikely(lot->parked != sets->counters || READ_ONCE(sets->stale)))
		return false;

	if (lot->loaded != sets || sets->cpu != cpu) {
		if (unlikely(el0pmu_lot_has_overflowed(sets) ||
			     (sets->cpu != cpu && el0pmu_machine.mixed)))
			return false;
		el0pmu_lot_load(cpu, sets);
	}

	cpu->counters.wanted |= lot->parked;
	lot->parked = 0;
	lot->running = sets;
	return true;
}

#endif /* EL0PMU_COUNTERS_LOT_H */
