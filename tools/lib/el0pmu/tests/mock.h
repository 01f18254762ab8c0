/* SPDX-License-Identifier: MIT */
/*
 * Counters and an allocator that the linker puts in place of the library's. The counters move
 * only when a test says, and by a fixed cost at each read.
 */
#ifndef EL0PMU_MOCK_H
#define EL0PMU_MOCK_H

#include "test.h"

#define READ_COST(event)	(20 + (event))

/**
 * struct mock - what a test can set and see
 * @counters: the counts of whichever set is read
 * @events: how many the latest set has
 * @work_per_read: added to each count before a read, beside its cost
 * @read_status: the result of each read, until the next open
 * @open_status: the result of each open
 * @opens: how many have been tried
 * @allocations_left: if this is not 0, it counts down to the allocation that fails
 */
struct mock {
	uint64_t counters[EL0PMU_MAX_EVENTS];
	unsigned int events;
	int64_t work_per_read;
	int read_status, open_status, opens;
	unsigned int allocations_left;
};

extern struct mock mock;

/* The linker's name for the library's own el0pmu_arena_alloc(). */
void *__real_el0pmu_arena_alloc(struct el0pmu_arena *arena, size_t size);

#endif
