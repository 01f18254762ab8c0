/* SPDX-License-Identifier: MIT */
/* Sharing events among passes over work that can be repeated, so that each is counted whole. */
#ifndef EL0PMU_PASSES_H
#define EL0PMU_PASSES_H

#include "events.h"

/* A pass is a mask, with a bit for each of its events' places in the whole list. */
struct el0pmu_passes {
	unsigned int count;
	uint32_t events[EL0PMU_MAX_EVENTS];
};

/* The place of the lowest bit of a pass, which it then clears. */
static inline unsigned int el0pmu_pass_next(uint32_t *pass)
{
	unsigned int place = __builtin_ctz(*pass);

	*pass &= *pass - 1;
	return place;
}

static inline uint32_t el0pmu_pass_of_all(const struct el0pmu_events *events)
{
	return (1ULL << events->count) - 1;
}

/* Finds by trial what fits the counters that are free now. @flags are el0pmu_open()'s. */
int el0pmu_passes_plan(struct el0pmu_passes *passes, const struct el0pmu_events *events,
		       unsigned int flags);

/* Opens a set of one pass's events, in the order of the list. */
int el0pmu_pass_open(struct el0pmu_set **set, const struct el0pmu_events *events, uint32_t pass,
		     unsigned int flags);

#endif
