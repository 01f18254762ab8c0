// SPDX-License-Identifier: MIT
/* The sign test, without libm, which programs that link the static library do not name. */
#include <stdlib.h>

#include "median.h"

/* Terms below this share of the greatest add nothing to a sum. */
#define NEGLIGIBLE (1 / 1e40)

static int by_value(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double el0pmu_median(double *values, unsigned int count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/*
 * The number of values below the true median is binomial, like heads in @count tosses.
 * Its terms are taken relative to the middle one, because 2^-@count would underflow.
 */
unsigned int el0pmu_median_rank(unsigned int count, double risk)
{
	double term = 1, total = count % 2 ? 2 : 1, tail;
	unsigned int below = count / 2;

	for (; below && term > NEGLIGIBLE; below--) {
		term *= (double)below / (count - below + 1);
		total += 2 * term;
	}
	for (tail = term; 2 * tail <= risk * total; below++) {
		term *= (double)(count - below) / (below + 1);
		tail += term;
	}
	return below;
}
