/* SPDX-License-Identifier: MIT */
/* Is B faster than A? Include <el0pmu.h>, which includes this. See el0pmu_compare(3). */
#ifndef EL0PMU_COMPARE_H
#define EL0PMU_COMPARE_H

#include "el0pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EL0PMU_MAX_CANDIDATES	32
#define EL0PMU_MAX_ROUNDS	100000

/**
 * struct el0pmu_candidate - A function to measure.
 * @name:     for the report.
 * @function: the work. It is called many times, in the calling thread.
 * @argument: is passed to @function and to @prepare.
 * @prepare:  if not NULL, is called before each call, and is not counted.
 */
struct el0pmu_candidate {
	const char *name;
	void (*function)(void *argument);
	void *argument;
	void (*prepare)(void *argument);
};

/**
 * struct el0pmu_compare_options - How to compare. 0 or NULL gives a field its default.
 * @events:     as for el0pmu_open(), but they need not fit the counters together.
 *              The conclusion is about the first. The default is "cycles".
 * @flags:      EL0PMU_BACKEND_*.
 * @rounds:     how often to measure each candidate. The default is until the first
 *              event's ratio is clear, or @seconds would be passed.
 * @batch:      calls in one measurement. The default is enough to hide the reads.
 * @confidence: that all the intervals hold together. The default is 0.95.
 * @seconds:    the default is 2.
 */
struct el0pmu_compare_options {
	const char *events;
	unsigned int flags, rounds, batch;
	double confidence, seconds;
};

/* With neither of the first two, no difference was shown. */
enum {
	EL0PMU_RATIO_LOWER		= 1 << 0,	/* the whole interval is below 1 */
	EL0PMU_RATIO_HIGHER		= 1 << 1,	/* it is above 1 */
	EL0PMU_RATIO_NEAR_OVERHEAD	= 1 << 2,	/* most of a count was taken out */
};

/**
 * struct el0pmu_outcome - One event of one candidate, beside the first candidate.
 * @median: the count of one call, beyond that of calling an empty function.
 * @ratio:  the median, over the rounds, of this candidate's count divided by the
 *          first's. 0/0 is 1, and anything else divided by 0 is infinite.
 * @low:    the start of the confidence interval of @ratio.
 * @high:   its end.
 * @flags:  EL0PMU_RATIO_*.
 */
struct el0pmu_outcome {
	double median, ratio, low, high;
	unsigned int flags;
};

struct el0pmu_comparison;

/**
 * el0pmu_compare() - Measure functions in turn, and compare each with the first.
 * @comparison: receives the result, or NULL on failure. If @comparison itself is
 *              NULL, the result is printed on standard output.
 * @candidates: the functions. One alone is measured, and compared with nothing.
 * @count:      how many there are.
 * @options:    or NULL.
 */
EL0PMU_CHECK int el0pmu_compare(struct el0pmu_comparison **comparison,
				const struct el0pmu_candidate *candidates, unsigned int count,
				const struct el0pmu_compare_options *options);

EL0PMU_CHECK int el0pmu_comparison_get(const struct el0pmu_comparison *comparison,
				       unsigned int candidate, unsigned int event,
				       struct el0pmu_outcome *outcome);
EL0PMU_CHECK int el0pmu_comparison_report(const struct el0pmu_comparison *comparison, FILE *out,
					  enum el0pmu_format format);
void el0pmu_comparison_free(struct el0pmu_comparison *comparison);

#ifdef __cplusplus
}
#endif

#endif /* EL0PMU_COMPARE_H */
