/* SPDX-License-Identifier: MIT */
/*
 * Percentiles of 16-bit latencies, in memory that does not depend on how many
 * there are. Each power of two has 32 buckets, allocated when it is first hit,
 * so a value is exact below 64 and rounded down by less than 1/32 above.
 */
#ifndef TRACE_HISTOGRAM_H
#define TRACE_HISTOGRAM_H

#include "util.h"

#define HISTOGRAM_STEP_BITS	5
#define HISTOGRAM_STEPS		(1 << HISTOGRAM_STEP_BITS)
#define HISTOGRAM_OCTAVES	(16 - HISTOGRAM_STEP_BITS + 1)

/* Most instructions are sampled only a few times, and need no buckets. */
#define HISTOGRAM_FEW		13

struct histogram {
	u32 count;
	u16 max;
	u16 few[HISTOGRAM_FEW];
	u32 **octaves;
};

void histogram_add(struct histogram *histogram, u16 value);
/* The least value that @percent of the values do not exceed. There must be some. */
u16 histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
