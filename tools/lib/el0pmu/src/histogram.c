// SPDX-License-Identifier: MIT
/* Reading histograms. */
#include "histogram.h"

static unsigned int bucket_shift(unsigned int bucket)
{
	return MAX(bucket >> EL0PMU_SUB_BITS, 1) - 1;
}

static uint64_t bucket_start(unsigned int bucket)
{
	unsigned int shift = bucket_shift(bucket);

	return (uint64_t)(bucket - (shift << EL0PMU_SUB_BITS)) << shift;
}

uint64_t el0pmu_histogram_low(const struct el0pmu_histogram *histogram, unsigned int bucket)
{
	return MAX(bucket_start(bucket), ~histogram->inverse_min);
}

uint64_t el0pmu_histogram_high(const struct el0pmu_histogram *histogram, unsigned int bucket)
{
	return MIN(bucket_start(bucket) + ((1ULL << bucket_shift(bucket)) - 1), histogram->max);
}

uint64_t el0pmu_histogram_merge(struct el0pmu_histogram *into,
				const struct el0pmu_histogram *from)
{
	uint64_t min = ~el0pmu_load(&from->inverse_min), max = el0pmu_load(&from->max), count = 0;

	if (min > max)
		return 0;
	/* A value that is being added beyond these bounds waits for the next report. */
	for (unsigned int i = el0pmu_bucket_of(min); i <= el0pmu_bucket_of(max); i++) {
		uint64_t values = el0pmu_load(&from->bucket[i]);

		into->bucket[i] += values;
		count += values;
	}
	into->total += el0pmu_load(&from->total);
	into->inverse_min = MAX(into->inverse_min, ~min);
	into->max = MAX(into->max, max);
	return count;
}

uint64_t el0pmu_histogram_percentile(const struct el0pmu_histogram *histogram, uint64_t count,
				     unsigned int percent)
{
	uint64_t rank = ((__uint128_t)count * percent + 99) / 100, low;
	unsigned int i = el0pmu_bucket_of(~histogram->inverse_min);

	if (rank == count)
		return histogram->max;
	for (; histogram->bucket[i] < rank; i++)
		rank -= histogram->bucket[i];
	low = el0pmu_histogram_low(histogram, i);
	return low + (el0pmu_histogram_high(histogram, i) - low) / 2;
}
