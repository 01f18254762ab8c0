/* SPDX-License-Identifier: MIT */
/*
 * Percentiles of 16-bit latencies, in memory that does not depend on how many
 * there are. Each power of two has 32 buckets, allocated when it is first hit,
 * so a value is exact below 64 and rounded down by less than 1/32 above.
 */
#ifndef TRACE_HISTOGRAM_H
#define TRACE_HISTOGRAM_H

#include "util.h"

/*
 * Values wait in a short list. Most instructions are sampled so seldom that
 * they never need buckets, and the others visit theirs in bursts, which is
 * kind to the cache. All zeros is an empty histogram.
 */
struct histogram {
	u16 waiting;
	u16 values[15];
	struct buckets *buckets;
};

void histogram_flush(struct histogram *histogram);

static inline void histogram_add(struct histogram *histogram, u16 value)
{
	if (histogram->waiting == ARRAY_SIZE(histogram->values))
		histogram_flush(histogram);
	histogram->values[histogram->waiting++] = value;
}

static inline bool histogram_is_empty(const struct histogram *histogram)
{
	return !histogram->waiting && !histogram->buckets;
}

/* The least value that @percent of the values do not exceed. For 100 it is exact. */
u16 histogram_percentile(struct histogram *histogram, unsigned int percent);

#endif
