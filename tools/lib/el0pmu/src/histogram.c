// SPDX-License-Identifier: MIT
/* Growing and reading histograms. */
#include <stddef.h>
#include <string.h>

#include "histogram.h"

#define LEAST_SLACK 32

int el0pmu_histogram_reserve(struct el0pmu_histogram *histogram, uint64_t value,
			     struct el0pmu_arena *arena)
{
	const struct el0pmu_window *old = histogram->window;
	int bucket = el0pmu_bucket_of(value), first = bucket, end = bucket + 1, slack = LEAST_SLACK;
	struct el0pmu_window *window;

	if (old) {
		if (bucket - old->first < old->count)
			return 0;
		first = MIN(first, (int)old->first);
		end = MAX(end, (int)(old->first + old->count));
		/* Old windows are never freed, so grow by half: their sizes then have a bound. */
		slack = (end - first) / 2;
	}
	if (first == bucket)
		first = MAX(first - slack, 0);
	if (end == bucket + 1)
		end = MIN(end + slack, EL0PMU_BUCKETS);

	window = el0pmu_arena_alloc(arena, sizeof(*window) + (end - first) * sizeof(uint64_t));
	if (!window)
		return -ENOMEM;
	window->first = first;
	window->count = end - first;
	/* Copying zeros would touch pages that need no memory yet. */
	for (unsigned int i = 0; old && i < old->count; i++)
		if (old->bucket[i])
			window->bucket[old->first - first + i] = old->bucket[i];
	if (!old)
		el0pmu_store(&histogram->min, UINT64_MAX);
	__atomic_store_n(&histogram->window, window, __ATOMIC_RELEASE);
	return 0;
}

void el0pmu_histogram_add(struct el0pmu_histogram *histogram, uint64_t value)
{
	struct el0pmu_window *window = histogram->window;

	el0pmu_store(&histogram->min, MIN(histogram->min, value));
	el0pmu_store(&histogram->max, MAX(histogram->max, value));
	el0pmu_add(&window->bucket[el0pmu_bucket_of(value) - window->first], 1);
}

uint64_t el0pmu_histogram_sum(const struct el0pmu_histogram *from, struct el0pmu_sum *sum)
{
	const struct el0pmu_window *window = __atomic_load_n(&from->window, __ATOMIC_ACQUIRE);
	uint64_t min = el0pmu_load(&from->min), max = el0pmu_load(&from->max), count = 0;
	unsigned int end;

	if (!window || min > max)
		return 0;
	/* A value that is being added beyond these bounds waits for the next report. */
	end = MIN(el0pmu_bucket_of(max) + 1, window->first + window->count);
	for (unsigned int i = MAX(el0pmu_bucket_of(min), window->first); i < end; i++) {
		uint64_t values = el0pmu_load(&window->bucket[i - window->first]);

		if (values && sum)
			sum->bucket[i] += values;
		count += values;
	}
	if (sum && count) {
		sum->min = sum->count ? MIN(sum->min, min) : min;
		sum->max = MAX(sum->max, max);
		sum->count += count;
	}
	return count;
}

void el0pmu_sum_clear(struct el0pmu_sum *sum)
{
	unsigned int first = el0pmu_bucket_of(sum->min), last = el0pmu_bucket_of(sum->max);

	memset(&sum->bucket[first], 0, (last - first + 1) * sizeof(*sum->bucket));
	memset(sum, 0, offsetof(struct el0pmu_sum, bucket));
}

static unsigned int bucket_shift(unsigned int bucket)
{
	return MAX(bucket >> EL0PMU_SUB_BITS, 1) - 1;
}

static uint64_t bucket_start(unsigned int bucket)
{
	unsigned int shift = bucket_shift(bucket);

	return (uint64_t)(bucket - (shift << EL0PMU_SUB_BITS)) << shift;
}

uint64_t el0pmu_sum_low(const struct el0pmu_sum *sum, unsigned int bucket)
{
	return MAX(bucket_start(bucket), sum->min);
}

uint64_t el0pmu_sum_high(const struct el0pmu_sum *sum, unsigned int bucket)
{
	return MIN(bucket_start(bucket) + ((1ULL << bucket_shift(bucket)) - 1), sum->max);
}

uint64_t el0pmu_sum_percentile(const struct el0pmu_sum *sum, unsigned int percent)
{
	uint64_t rank = ((__uint128_t)sum->count * percent + 99) / 100, low;
	unsigned int i = el0pmu_bucket_of(sum->min);

	if (rank == sum->count)
		return sum->max;
	if (rank == 1)
		return sum->min;
	for (; sum->bucket[i] < rank; i++)
		rank -= sum->bucket[i];
	low = el0pmu_sum_low(sum, i);
	return low + (el0pmu_sum_high(sum, i) - low) / 2;
}
