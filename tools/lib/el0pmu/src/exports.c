// SPDX-License-Identifier: MIT
/* The header's inline functions as symbols, for languages that cannot compile C. */
#include "el0pmu.h"
#include "util.h"

/* In this file the name itself is the inline function's, so only the linker hears it. */
#define EXPORT(name) __typeof__(name) exported_##name __asm__(#name) __attribute__((noinline))

EXPORT(el0pmu_read);
EXPORT(el0pmu_read_unordered);
EXPORT(el0pmu_read_overhead);

int exported_el0pmu_read(struct el0pmu_set *set, uint64_t *counts, unsigned int n)
{
	return el0pmu_read(set, counts, n);
}

int exported_el0pmu_read_unordered(struct el0pmu_set *set, uint64_t *counts, unsigned int n)
{
	return el0pmu_read_unordered(set, counts, n);
}

/* Its caller will read through the two functions above, so it measures those, calls and all. */
int exported_el0pmu_read_overhead(struct el0pmu_set *set, uint64_t *least, unsigned int n,
				  int ordered)
{
	__typeof__(el0pmu_read) *read = ordered ? exported_el0pmu_read :
						  exported_el0pmu_read_unordered;
	uint64_t first[EL0PMU_MAX_EVENTS], second[EL0PMU_MAX_EVENTS];

	for (int round = 0; round < EL0PMU_OVERHEAD_ROUNDS; round++) {
		int err = read(set, first, n) ?: read(set, second, n);

		if (err)
			return err;
		for (unsigned int i = 0; i < n; i++)
			least[i] = MIN(round ? least[i] : UINT64_MAX, second[i] - first[i]);
	}
	return 0;
}
