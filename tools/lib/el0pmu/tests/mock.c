// SPDX-License-Identifier: MIT

#include "mock.h"

struct mock mock;

int __wrap_el0pmu_open_events(struct el0pmu_set **set, const struct el0pmu_events *list,
			      unsigned int flags)
{
	/* The inline read leaves a set with no thread to the library. */
	static struct set nobodys = { .on_device = true };

	mock.opens++;
	if (mock.open_status)
		return el0pmu_fail(-mock.open_status, "the counters are taken");
	mock.read_status = 0;
	mock.events = list->count;
	*set = &nobodys.public;
	return 0;
}

/* The linker does not redirect the library's own call, since both are in one file. */
int __wrap_el0pmu_open(struct el0pmu_set **set, const char *list, unsigned int flags)
{
	struct el0pmu_events events = { 0 };

	return el0pmu_events_parse(&events, list) ?: el0pmu_open_events(set, &events, flags);
}

void __wrap_el0pmu_close(struct el0pmu_set *set)
{
}

unsigned int __wrap_el0pmu_backend(const struct el0pmu_set *set)
{
	return EL0PMU_BACKEND_EL0PMU;
}

int __wrap_el0pmu_read_slow_(struct el0pmu_set *set, uint64_t *counts, unsigned int n, int ordered)
{
	for (unsigned int i = 0; i < mock.events; i++)
		mock.counters[i] += mock.work_per_read + READ_COST(i);
	memcpy(counts, mock.counters, n * sizeof(*counts));
	return mock.read_status ? el0pmu_fail(-mock.read_status, "the counters are gone") : 0;
}

void *__wrap_el0pmu_arena_alloc(struct el0pmu_arena *arena, size_t size)
{
	if (!mock.allocations_left || --mock.allocations_left)
		return __real_el0pmu_arena_alloc(arena, size);
	el0pmu_fail(ENOMEM, "no memory");
	return NULL;
}
