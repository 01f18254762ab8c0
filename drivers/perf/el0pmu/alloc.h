/* SPDX-License-Identifier: GPL-2.0-only */
/* Which counter an event gets. Nothing here touches a register. */
#ifndef EL0PMU_ALLOC_H
#define EL0PMU_ALLOC_H

#include "config.h"

/* libperf and PAPI have these two swapped in their tables of mrs instructions. */
#define EL0PMU_MISREAD_COUNTERS	(BIT(12) | BIT(13))

/**
 * el0pmu_alloc_take() - choose a counter and remove it from a set
 * @free: the counters to choose from
 * @roles: the event's &enum el0pmu_role
 * @caps: the PMU
 *
 * Only cycles can use the cycle counter, and they prefer it, so a set of
 * events fits in any order if it fits at all.
 *
 * Return: the counter, or -EAGAIN.
 */
static inline int el0pmu_alloc_take(u32 *free, u32 roles, const struct el0pmu_caps *caps)
{
	u32 choice = *free & ~EL0PMU_CYCLE_BIT;
	int counter;

	if ((roles & EL0PMU_CYCLES) && (*free & EL0PMU_CYCLE_BIT) &&
	    (!caps->avoid_cycle_counter || (roles & (EL0PMU_BARE | EL0PMU_GLOBAL))))
		choice = EL0PMU_CYCLE_BIT;
	else if (!choice || (roles & EL0PMU_GLOBAL))
		return -EAGAIN;
	else if (choice & ~EL0PMU_MISREAD_COUNTERS)
		choice &= ~EL0PMU_MISREAD_COUNTERS;

	counter = __ffs(choice);
	*free &= ~BIT(counter);
	return counter;
}

/**
 * el0pmu_alloc_user_index() - the index to publish in the mmap page
 * @counter: the event's counter, or -1
 * @roles: the event's &enum el0pmu_role
 *
 * Return: the counter plus one, or %EL0PMU_INDEX_NONE if EL0 is not to read it.
 */
static inline int el0pmu_alloc_user_index(int counter, u32 roles)
{
	return roles & EL0PMU_READER ? counter + 1 : EL0PMU_INDEX_NONE;
}

#endif /* EL0PMU_ALLOC_H */
