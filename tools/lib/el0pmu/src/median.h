/* SPDX-License-Identifier: MIT */
/* The median of a series, and a confidence interval that assumes nothing of its distribution. */
#ifndef EL0PMU_MEDIAN_H
#define EL0PMU_MEDIAN_H

/* Sorts @values, of which there is at least one. */
double el0pmu_median(double *values, unsigned int count);

/*
 * The greatest rank R such that the Rth least and the Rth greatest of @count independent
 * values miss their distribution's median with a probability of @risk at most. 0 if even
 * the least and the greatest would miss it more often.
 */
unsigned int el0pmu_median_rank(unsigned int count, double risk);

#endif
