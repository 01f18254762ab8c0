/* SPDX-License-Identifier: MIT */
/* The mean and spread of a series, in constant memory. */
#ifndef EL0PMU_SPREAD_H
#define EL0PMU_SPREAD_H

#include <math.h>

#include "util.h"

struct spread {
	uint64_t n, min, max;
	__uint128_t sum;
	double squares;		/* of the distances from the mean */
};

static inline uint64_t spread_mean(const struct spread *spread)
{
	return (spread->sum + spread->n / 2) / spread->n;
}

/* Welford's update, from exact distances, so that large and close counts lose nothing. */
static inline void spread_add(struct spread *spread, uint64_t value)
{
	double n = spread->n, distance = (__int128_t)value * spread->n - (__int128_t)spread->sum;

	if (spread->n)
		spread->squares += distance * distance / (n * (n + 1));
	spread->min = spread->n ? MIN(spread->min, value) : value;
	spread->max = MAX(spread->max, value);
	spread->sum += value;
	spread->n++;
}

/* The sample standard deviation, of two values or more. */
static inline double spread_stddev(const struct spread *spread)
{
	return sqrt(spread->squares / (spread->n - 1));
}

#endif
