/* SPDX-License-Identifier: MIT */
/* One run of a command, with groups of events counting it. */
#ifndef EL0PMU_STAT_RUN_H
#define EL0PMU_STAT_RUN_H

#include "passes.h"
#include "stat.h"

/* With --scale each event is a group, and so is each part of a top-down plan. */
#define MAX_GROUPS (EL0PMU_MAX_EVENTS + EL0PMU_TERMS)

/* Some of a list's events, which are on the counters together or not at all. */
struct stat_group {
	const struct el0pmu_events *events;
	uint32_t members;
};

struct stat_run {
	/* What to do. */
	const struct el0pmu_pmu *pmu;
	char **command;
	/* Give the command /dev/null as its standard input and output. */
	bool quiet;
	const struct stat_group *groups;
	unsigned int nr_groups;

	/* What came of it. */
	int status;
	uint64_t time[STAT_TIMES];
	struct el0pmu_reading reading[MAX_GROUPS];
};

/* Dies if one of the groups cannot be opened. */
void check_groups(const struct el0pmu_pmu *pmu, const struct stat_group *groups,
		  unsigned int nr_groups);

/* Exits with 126 or 127 if the command cannot be started. */
void count_command(struct stat_run *run);

#endif
