/* SPDX-License-Identifier: MIT */
/* Event names. Nothing here depends on the machine. */
#ifndef EL0PMU_EVENTS_H
#define EL0PMU_EVENTS_H

#include "el0pmu.h"
#include "util.h"

#define EL0PMU_NAME_SIZE 48

enum el0pmu_name_kind {
	EL0PMU_NAME_GENERIC,	/* perf's */
	EL0PMU_NAME_COMMON,	/* Arm's, which a core declares in PMCEID */
	EL0PMU_NAME_EXTENDED,	/* Arm's, which only a core's manual lists */
};

struct el0pmu_name {
	const char *name;
	enum el0pmu_name_kind kind;
	uint16_t number;
	uint16_t fallback;	/* for a core that lacks @number */
};

extern const struct el0pmu_name el0pmu_names[];
extern const unsigned int el0pmu_nr_names;

struct el0pmu_event {
	char name[EL0PMU_NAME_SIZE];	/* as the user wrote it */
	uint16_t number, fallback;
	bool raw, user, kernel;
};

struct el0pmu_events {
	unsigned int count;
	struct el0pmu_event event[EL0PMU_MAX_EVENTS];
};

/* Appends the events that @list names, separated by commas. */
int el0pmu_events_parse(struct el0pmu_events *events, const char *list);

/* The name of a common event, or NULL. */
const char *el0pmu_common_name(unsigned int number);

#endif
