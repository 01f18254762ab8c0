/* SPDX-License-Identifier: MIT */
/* Zeroed memory for one thread, which is freed all at once. It needs no lock and no malloc(). */
#ifndef EL0PMU_ARENA_H
#define EL0PMU_ARENA_H

#include <signal.h>

#include "util.h"

/* All zeros is empty. */
struct el0pmu_arena {
	struct el0pmu_chunk *chunk;
	size_t used;
	volatile sig_atomic_t busy;
};

/* Aligned to 16 bytes. NULL, with a message, if there is no memory. */
void *el0pmu_arena_alloc(struct el0pmu_arena *arena, size_t size);
void el0pmu_arena_free(struct el0pmu_arena *arena);

#endif
