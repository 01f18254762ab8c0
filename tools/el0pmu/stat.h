/* SPDX-License-Identifier: MIT */
/* What el0pmu stat has measured, on its way to being printed. */
#ifndef EL0PMU_STAT_H
#define EL0PMU_STAT_H

#include "spread.h"
#include "topdown.h"

struct stat_row {
	const char *name;
	struct spread spread;		/* over the runs in which it counted */
	uint64_t enabled, running;
};

enum { STAT_ELAPSED, STAT_USER, STAT_SYSTEM, STAT_TIMES };

struct stat_result {
	char **command;
	const char *driver;
	unsigned int runs;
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
