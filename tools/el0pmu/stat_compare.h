/* SPDX-License-Identifier: MIT */
/* el0pmu stat --compare. */
#ifndef EL0PMU_STAT_COMPARE_H
#define EL0PMU_STAT_COMPARE_H

#include "comparison.h"
#include "stat_run.h"

struct contest {
	struct el0pmu_comparison *comparison;
	char **commands[EL0PMU_MAX_CANDIDATES];
	struct stat_run run;
	/* One for each pass. */
	const struct stat_group *groups;
};

/* Splits @words at each --vs, in place. Dies if there is a mistake in them or in @options. */
void contest_prepare(struct contest *contest, char **words, const struct el0pmu_events *events,
		     const struct el0pmu_compare_options *options);

/* Exits as a command did, if one fails. */
void contest_run(struct contest *contest, const struct el0pmu_pmu *pmu,
		 const struct stat_group *groups, unsigned int nr_groups);

#endif
