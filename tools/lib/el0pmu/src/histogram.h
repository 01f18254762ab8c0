/* SPDX-License-Identifier: MIT */
/* A log-linear histogram of 64-bit values, with one writer and any readers. */
#ifndef EL0PMU_HISTOGRAM_H
#define EL0PMU_HISTOGRAM_H

#include "arena.h"

/* With 1,024 buckets to each power of two, values that differ by 0.1% never share one. */
#define EL0PMU_SUB_BITS	10
#define EL0PMU_BUCKETS	((64 - EL0PMU_SUB_BITS + 1) << EL0PMU_SUB_BITS)

/* The buckets from @first on. A reader may go on using them after they are replaced. */
struct el0pmu_window {
	unsigned int first, count;
	uint64_t bucket[];
};

/* It has buckets only round the values that it has seen. All zeros is empty. */
struct el0pmu_histogram {
	uint64_t min, max;
	struct el0pmu_window *window;
};

/* Several histograms added up, with every bucket. All zeros is empty. */
struct el0pmu_sum {
	uint64_t count, min, max;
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

static inline void el0pmu_add(uint64_t *word, uint64_t value)
{
	el0pmu_store(word, *word + value);
}

static inline unsigned int el0pmu_bucket_of(uint64_t value)
{
	unsigned int shift = 63 - EL0PMU_SUB_BITS - __builtin_clzll(value | 1 << EL0PMU_SUB_BITS);

	return (shift << EL0PMU_SUB_BITS) + (value >> shift);
}

/* Makes room for @value. It is apart from adding, so that several can be added or none. */
int el0pmu_histogram_reserve(struct el0pmu_histogram *histogram, uint64_t value,
			     struct el0pmu_arena *arena);
void el0pmu_histogram_add(struct el0pmu_histogram *histogram, uint64_t value);

/* Adds @from, which may be in use, to @sum if there is one. Returns how many values it holds. */
uint64_t el0pmu_histogram_sum(const struct el0pmu_histogram *from, struct el0pmu_sum *sum);

void el0pmu_sum_clear(struct el0pmu_sum *sum);

/* The values that a bucket can hold, narrowed to those that have been seen. */
uint64_t el0pmu_sum_low(const struct el0pmu_sum *sum, unsigned int bucket);
uint64_t el0pmu_sum_high(const struct el0pmu_sum *sum, unsigned int bucket);

/* The nearest-rank percentile of a sum that is not empty. */
uint64_t el0pmu_sum_percentile(const struct el0pmu_sum *sum, unsigned int percent);

#endif
