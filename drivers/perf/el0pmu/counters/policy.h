/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who gets which counter, who has to give one up, and whose turn it is.
 *
 * These functions take masks and return decisions. They touch no state and no
 * register, so that KUnit can reach all of them.
 */
#ifndef EL0PMU_COUNTERS_POLICY_H
#define EL0PMU_COUNTERS_POLICY_H

#include <linux/hash.h>

#include "../hw/config.h"

/* libperf and PAPI have these two swapped in their tables of mrs instructions. */
#define EL0PMU_MISREAD_COUNTERS	(BIT(12) | BIT(13))

/* The two drivers that want counters, as bits of a mask. */
enum el0pmu_side {
	EL0PMU_US	= BIT(0),
	EL0PMU_ARMPMU	= BIT(1),
	EL0PMU_BOTH	= EL0PMU_US | EL0PMU_ARMPMU,
};

/**
 * el0pmu_policy_take() - choose a counter and remove it from a mask
 * @free: the counters to choose from
 * @roles: the event's &enum el0pmu_role
 * @caps: the PMU
 *
 * Only cycles can use the cycle counter, and they prefer it, so a group of
 * events fits in any order if it fits at all.
 *
 * Return: the counter, or -EAGAIN.
 */
static __always_inline int el0pmu_policy_take(u32 *free, u32 roles, const struct el0pmu_caps *caps)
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
 * el0pmu_policy_index() - the index to publish in the mmap page
 * @counter: the event's counter, or -1
 * @roles: the event's &enum el0pmu_role
 *
 * Return: the counter plus one, or %EL0PMU_INDEX_NONE if EL0 is not to read it.
 */
static inline int el0pmu_policy_index(int counter, u32 roles)
{
	return roles & EL0PMU_READER ? counter + 1 : EL0PMU_INDEX_NONE;
}

/**
 * struct el0pmu_shape - what a set of events needs
 * @size: how many events it has
 * @cycles: bit n says that event n counts cycles
 */
struct el0pmu_shape {
	unsigned int size;
	u32 cycles;
};

/**
 * el0pmu_policy_take_all() - choose counters for a whole set, or for none of it
 * @free: the counters to choose from; those chosen are removed
 * @shape: the set
 * @caps: the PMU
 * @chosen: receives each event's counter, unless it is NULL
 *
 * Return: the counters, or 0 if the set does not fit.
 */
static inline u32 el0pmu_policy_take_all(u32 *free, struct el0pmu_shape shape,
					 const struct el0pmu_caps *caps, u8 *chosen)
{
	u32 before = *free;
	unsigned int i;

	for (i = 0; i < shape.size; i++) {
		int counter = el0pmu_policy_take(free, shape.cycles & BIT(i) ? EL0PMU_CYCLES : 0,
						 caps);

		if (counter < 0) {
			*free = before;
			break;
		}
		if (chosen)
			chosen[i] = counter;
	}
	return before & ~*free;
}

/**
 * el0pmu_policy_direct() - may a thread's first set have the lowest event counters?
 * @free: the free counters
 * @size: the number of its events, none of which would use the cycle counter
 * @others: the thread's other sets, taken as one
 * @caps: the PMU
 *
 * The reader can then name its counters in its code. That is not worth any
 * other set's place.
 *
 * Return: the counters, which may first have to be cleared of other events, or 0.
 */
static inline u32 el0pmu_policy_direct(u32 free, unsigned int size, struct el0pmu_shape others,
				       const struct el0pmu_caps *caps)
{
	bool spare = others.cycles && (free & EL0PMU_CYCLE_BIT) && !caps->avoid_cycle_counter;

	return size + others.size - spare <= hweight32(free & ~EL0PMU_CYCLE_BIT) ? BIT(size) - 1 :
										   0;
}

/**
 * struct el0pmu_census - who has the busy counters. Bit 32 is the instruction counter.
 * @ours: our events and threads' sets
 * @flexible: either driver's events that a rotation takes off
 * @cpu_wide: either driver's events that stay when the running task goes
 * @sets: threads' sets
 */
struct el0pmu_census {
	u64 ours;
	u64 flexible;
	u64 cpu_wide;
	u64 sets;
};

static inline u64 el0pmu_policy_flexible(const struct el0pmu_census *census, unsigned int sides)
{
	return census->flexible & ((sides & EL0PMU_US ? census->ours : 0) |
				   (sides & EL0PMU_ARMPMU ? ~census->ours : 0));
}

/**
 * struct el0pmu_contender - an event that wants a counter
 * @side: its driver
 * @pinned: its group is pinned
 * @per_task: it follows a task
 * @shared_context: the core schedules both drivers' events as one list
 */
struct el0pmu_contender {
	enum el0pmu_side side;
	bool pinned;
	bool per_task;
	bool shared_context;
};

/**
 * enum el0pmu_remedy - what to do for an event that has found no counter
 * @EL0PMU_REFUSE: nothing
 * @EL0PMU_TAKE_TURN: refuse it, and have the other side's flexible events go off
 * @EL0PMU_WAIT: accept it, and give it a counter when flexible events have gone off
 * @EL0PMU_EVICT_GROUP: take one of our flexible groups off, and try again
 * @EL0PMU_EVICT_SETS: take the running thread's sets off, and try again
 */
enum el0pmu_remedy {
	EL0PMU_REFUSE,
	EL0PMU_TAKE_TURN,
	EL0PMU_WAIT,
	EL0PMU_EVICT_GROUP,
	EL0PMU_EVICT_SETS,
};

/**
 * el0pmu_policy_remedy() - restore perf's priorities across the two drivers
 * @census: who has the counters
 * @event: the event
 * @turn: the side whose flexible events have first choice now
 * @fits_among_pinned: it would fit if no flexible event were on
 *
 * Pinned events come before flexible ones, and flexible ones take turns. A
 * thread's sets rank as its pinned events do: after those of the CPU. In a
 * shared context the core sees to most of this, but lets one driver's CPU-wide
 * events starve a task's events on the other.
 *
 * Return: the remedy.
 */
static inline enum el0pmu_remedy el0pmu_policy_remedy(const struct el0pmu_census *census,
						      struct el0pmu_contender event,
						      enum el0pmu_side turn, bool fits_among_pinned)
{
	u64 rivals = el0pmu_policy_flexible(census, EL0PMU_BOTH & ~event.side);

	/* Only the core can take armpmu's events off, but we can take our own off at once. */
	if (event.pinned && event.side == EL0PMU_ARMPMU && rivals)
		return EL0PMU_EVICT_GROUP;

	if (event.shared_context)
		rivals &= event.per_task ? census->cpu_wide : 0;
	if (!event.pinned)
		return rivals && turn == event.side ? EL0PMU_TAKE_TURN : EL0PMU_REFUSE;

	/* The core may have overlooked flexible groups of our own, if software events lead them. */
	if (event.side == EL0PMU_US && census->flexible && fits_among_pinned)
		return EL0PMU_WAIT;

	return !event.per_task && census->sets ? EL0PMU_EVICT_SETS : EL0PMU_REFUSE;
}

/**
 * el0pmu_policy_refuses() - is a flexible event turned away during a handover?
 * @refused: the sides that the handover refuses
 * @event: the event
 *
 * In a shared context, only a side's CPU-wide events keep the other from its turn.
 *
 * Return: true if it is.
 */
static __always_inline bool el0pmu_policy_refuses(unsigned int refused,
						  struct el0pmu_contender event)
{
	return (refused & event.side) &&
	       (refused == EL0PMU_BOTH || !event.shared_context || !event.per_task);
}

/**
 * el0pmu_policy_turn() - whose flexible events have first choice?
 * @ticks: the time in jiffies
 *
 * This depends on time alone, so that it holds across context switches. A fixed
 * period could fall in step with a rotation and starve one of its groups.
 *
 * Return: one side.
 */
static inline enum el0pmu_side el0pmu_policy_turn(unsigned long ticks)
{
	return hash_long(ticks / 2, 1) ? EL0PMU_US : EL0PMU_ARMPMU;
}

#endif /* EL0PMU_COUNTERS_POLICY_H */
