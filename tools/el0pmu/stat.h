/* SPDX-License-Identifier: MIT */
/* What el0pmu stat has measured, on its way to being printed. */
#ifndef EL0PMU_STAT_H
#define EL0PMU_STAT_H

#include "spread.h"
#include "topdown.h"

/* Clusters are timed apart, so a whole count can miss a few nanoseconds. */
#define WHOLE_TIME 0.9999

struct stat_row {
	const char *name;
	struct spread spread;		/* over the runs in which it counted */
	uint64_t enabled, running;
	bool assumed;			/* it counted 0, and may not exist */
};

enum { STAT_ELAPSED, STAT_USER, STAT_SYSTEM, STAT_TIMES };

struct stat_result {
	char **command;
	const char *driver, *machine;	/* the machine may be NULL */
	unsigned int runs, passes;	/* the command ran for each pass of each run */
	int status;			/* as a shell shows it */
	bool scaled;
	struct el0pmu_events events;
	struct stat_row row[EL0PMU_MAX_EVENTS];
	struct stat_row time[STAT_TIMES];
	/* With --topdown there is a result or else a reason. */
	bool wants_topdown;
	const char *no_topdown;
	struct el0pmu_topdown_result topdown;
};

void stat_print(const struct stat_result *result, FILE *out, enum el0pmu_format format);

#endif
