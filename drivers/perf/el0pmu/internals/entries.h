/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one allocator of counters, which is armpmu's.
 *
 * This relies on two facts. armpmu gives out only the entries that are clear in
 * its per-CPU used_mask. And its interrupt handler and its CPU_PM notifier serve
 * every event in its events[], through to_arm_pmu(event->pmu). An entry that we
 * take must have an event, since armpmu may look into any that is in use.
 */
#ifndef EL0PMU_INTERNALS_ENTRIES_H
#define EL0PMU_INTERNALS_ENTRIES_H

#include "../hw/hold.h"

/* The counters that either driver has. Bit 32 is the instruction counter. */
static __always_inline u64 el0pmu_busy_counters(const struct el0pmu_cpu *cpu)
{
	return el0pmu_entries_to_counters(*cpu->kernel.used);
}

static __always_inline u32 el0pmu_free_counters(const struct el0pmu_cpu *cpu)
{
	return cpu->hw.caps.counters & ~el0pmu_busy_counters(cpu);
}

/* NULL for a free counter, and for the lower half of a pair that armpmu has chained. */
static __always_inline
struct perf_event *el0pmu_entry_of(const struct el0pmu_cpu *cpu, unsigned int counter)
{
	return cpu->kernel.entries[el0pmu_entry(counter)];
}

/* The event of either driver that has this busy counter. */
static inline struct perf_event *el0pmu_occupant(const struct el0pmu_cpu *cpu, unsigned int counter)
{
	return el0pmu_entry_of(cpu, counter) ?: el0pmu_entry_of(cpu, counter + 1);
}

static __always_inline
void el0pmu_entry_take(struct el0pmu_cpu *cpu, unsigned int counter, struct perf_event *event)
{
	el0pmu_assert_held(cpu);
	cpu->kernel.entries[el0pmu_entry(counter)] = event;
	*cpu->kernel.used |= BIT(el0pmu_entry(counter));
}

static __always_inline void el0pmu_entry_give_back(struct el0pmu_cpu *cpu, unsigned int counter)
{
	el0pmu_assert_held(cpu);
	cpu->kernel.entries[el0pmu_entry(counter)] = NULL;
	*cpu->kernel.used &= ~BIT(el0pmu_entry(counter));
}

/* Until a CPU has joined armpmu, or if it has none, the allocator is one of our own. */
static inline void el0pmu_entries_init(struct el0pmu_cpu *cpu)
{
	cpu->kernel.used = &cpu->kernel.own_used;
	cpu->kernel.entries = cpu->kernel.own_entries;
}

#endif /* EL0PMU_INTERNALS_ENTRIES_H */
