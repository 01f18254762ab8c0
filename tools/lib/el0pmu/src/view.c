// SPDX-License-Identifier: MIT
/* Reading a set of the device's where the inline read cannot. This is async-signal-safe. */
#include "device.h"
#include "view.h"

/* The read that finds the loss fails, whether or not the counters are back for the next. */
static __attribute__((cold, noinline)) int report_loss(const struct set *set)
{
	el0pmu_device_call(EL0PMU_IOC_RESUME, (uintptr_t)&set->view);
	return el0pmu_fail_static(EBUSY, EL0PMU_COUNTERS_HELD);
}

static __attribute__((noinline)) int read_any_set(const struct set *set, uint64_t *counts,
						  unsigned int n, int ordered)
{
	const struct el0pmu_set_view *view = &set->view;
	uint64_t values[EL0PMU_MAX_COUNTERS], sequence;

	do {
		uint32_t counters;

		sequence = el0pmu_view_field(set, sequence);
		counters = el0pmu_view_field(set, counters);
		if (unlikely(!counters))
			return report_loss(set);

		read_counters(values, counters, ordered);
		asm volatile("" : : "r"(values) : "memory");
		for (unsigned int i = 0; i < n; i++)
			counts[i] = view->offset[i] + (int32_t)values[view->counter[i]];
		asm volatile("" : : : "memory");
	} while (unlikely(sequence != el0pmu_view_field(set, sequence)));
	return 0;
}

int el0pmu_view_read(const struct set *set, uint64_t *counts, unsigned int n, int ordered)
{
	if (n == EL0PMU_FULL_SIZE && el0pmu_view_try_full(set, counts, ordered))
		return 0;
	return read_any_set(set, counts, n, ordered);
}
