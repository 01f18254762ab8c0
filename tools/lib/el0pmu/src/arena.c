// SPDX-License-Identifier: MIT
/* Zeroed memory for one thread, which is freed all at once. */
#include <sys/mman.h>

#include "arena.h"

/* A usual thread never needs a second chunk, and so makes no system call as it records. */
#define CHUNK_SIZE	(1 << 20)
#define ALIGNMENT	16

struct el0pmu_chunk {
	struct el0pmu_chunk *older;
	size_t size;
} __attribute__((aligned(ALIGNMENT)));

static bool add_chunk(struct el0pmu_arena *arena, size_t wanted)
{
	size_t size = roundup(wanted + sizeof(struct el0pmu_chunk), CHUNK_SIZE);
	int saved_errno = errno;
	struct el0pmu_chunk *chunk = mmap(NULL, size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (chunk != MAP_FAILED) {
		/* Most of a histogram is never touched, and costs nothing if pages are small. */
		madvise(chunk, size, MADV_NOHUGEPAGE);
		*chunk = (struct el0pmu_chunk){ arena->chunk, size };
		arena->chunk = chunk;
		arena->used = sizeof(*chunk);
	}
	errno = saved_errno;
	return chunk != MAP_FAILED;
}

static void *take(struct el0pmu_arena *arena, size_t size)
{
	if ((!arena->chunk || arena->chunk->size - arena->used < size) && !add_chunk(arena, size))
		return NULL;
	arena->used += size;
	return (char *)arena->chunk + arena->used - size;
}

void *el0pmu_arena_alloc(struct el0pmu_arena *arena, size_t size)
{
	void *memory = NULL;

	/* A signal handler that measures a region must not get what it interrupted. */
	if (!arena->busy) {
		arena->busy = true;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		memory = take(arena, roundup(size, ALIGNMENT));
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		arena->busy = false;
	}
	if (!memory)
		el0pmu_fail_static(ENOMEM, "cannot allocate memory for a thread's regions");
	return memory;
}

void el0pmu_arena_free(struct el0pmu_arena *arena)
{
	while (arena->chunk) {
		struct el0pmu_chunk *chunk = arena->chunk;

		arena->chunk = chunk->older;
		munmap(chunk, chunk->size);
	}
}
