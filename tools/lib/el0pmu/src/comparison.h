/* SPDX-License-Identifier: MIT */
/* Comparing candidates, whether they are functions or commands. */
#ifndef EL0PMU_COMPARISON_H
#define EL0PMU_COMPARISON_H

#include "events.h"

/* The events, and a command's elapsed time. */
#define EL0PMU_MAX_MEASURES (EL0PMU_MAX_EVENTS + 1)

struct el0pmu_measure {
	char name[EL0PMU_NAME_SIZE];
	/* Less of it means faster. */
	bool is_time;
	bool is_assumed;
	/* What is taken out of each call's count. */
	double overhead;
};

struct el0pmu_comparison {
	/* What is compared, and how. The caller may change these before the run. */
	unsigned int nr_candidates, nr_measures, nr_passes;
	char *name[EL0PMU_MAX_CANDIDATES];
	struct el0pmu_measure measure[EL0PMU_MAX_MEASURES];
	const char *backend;
	/* Calls in a measurement, or 0 for commands. */
	unsigned int batch;
	unsigned int wanted_rounds;
	double confidence, seconds;
	unsigned short random[3];

	/* The result. */
	unsigned int rounds;
	struct el0pmu_outcome outcome[EL0PMU_MAX_CANDIDATES][EL0PMU_MAX_MEASURES];
};

/* Measures a candidate once, and sets those of @values that belong to this pass. */
typedef int el0pmu_sampler(void *context, unsigned int pass, unsigned int candidate,
			   double values[EL0PMU_MAX_MEASURES]);

/* Makes a comparison of no candidates yet, in one pass. It ignores the events of @options. */
int el0pmu_comparison_new(struct el0pmu_comparison **comparison, const struct el0pmu_events *events,
			  const struct el0pmu_compare_options *options);
int el0pmu_comparison_add(struct el0pmu_comparison *comparison, const char *name);

/* Fails if the rounds that were asked for are too few to give an interval. */
int el0pmu_comparison_check(const struct el0pmu_comparison *comparison);
int el0pmu_comparison_run(struct el0pmu_comparison *comparison, el0pmu_sampler *sample,
			  void *context);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t el0pmu_now(void);

#endif
