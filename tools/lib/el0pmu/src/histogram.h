/* SPDX-License-Identifier: MIT */
/* A log-linear histogram of 64-bit values, with one writer and any readers. */
#ifndef EL0PMU_HISTOGRAM_H
#define EL0PMU_HISTOGRAM_H

#include "util.h"

/* 64 buckets to each power of two put a bucket's middle within 0.8% of its values. */
#define EL0PMU_SUB_BITS	6
#define EL0PMU_BUCKETS	((64 - EL0PMU_SUB_BITS + 1) << EL0PMU_SUB_BITS)

/* All zeros is empty, so that untouched pages need no memory. */
struct el0pmu_histogram {
	uint64_t total, inverse_min, max;
	uint64_t bucket[EL0PMU_BUCKETS];
};

/* With one writer, whole loads and stores are enough. GCC's atomics make longer code. */
static inline uint64_t el0pmu_load(const uint64_t *word)
{
	return *(const volatile uint64_t *)word;
}

static inline void el0pmu_store(uint64_t *word, uint64_t value)
{
	*(volatile uint64_t *)word = value;
}

static inline unsigned int el0pmu_bucket_of(uint64_t value)
{
	unsigned int shift = 63 - EL0PMU_SUB_BITS - __builtin_clzll(value | 1 << EL0PMU_SUB_BITS);

	return (shift << EL0PMU_SUB_BITS) + (value >> shift);
}

static inline void el0pmu_histogram_add(struct el0pmu_histogram *histogram, uint64_t value)
{
	uint64_t *bucket = &histogram->bucket[el0pmu_bucket_of(value)];
	uint64_t inverse_min = histogram->inverse_min, max = histogram->max;

	el0pmu_store(&histogram->total, histogram->total + value);
	if (unlikely(~value > inverse_min))
		el0pmu_store(&histogram->inverse_min, ~value);
	if (unlikely(value > max))
		el0pmu_store(&histogram->max, value);
	el0pmu_store(bucket, *bucket + 1);
}

/* The values that a bucket can hold, narrowed to those that the histogram has seen. */
uint64_t el0pmu_histogram_low(const struct el0pmu_histogram *histogram, unsigned int bucket);
uint64_t el0pmu_histogram_high(const struct el0pmu_histogram *histogram, unsigned int bucket);

/* Adds @from, which may be in use, to @into. Returns how many values that was. */
uint64_t el0pmu_histogram_merge(struct el0pmu_histogram *into,
				const struct el0pmu_histogram *from);

/* The nearest-rank percentile of a histogram that holds @count values. */
uint64_t el0pmu_histogram_percentile(const struct el0pmu_histogram *histogram, uint64_t count,
				     unsigned int percent);

#endif
