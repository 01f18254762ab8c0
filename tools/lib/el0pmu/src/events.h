/* SPDX-License-Identifier: MIT */
/* Event names, and the numbers that they have on this machine's cores. */
#ifndef EL0PMU_EVENTS_H
#define EL0PMU_EVENTS_H

#include "el0pmu.h"
#include "util.h"

#define EL0PMU_NAME_SIZE 64

enum el0pmu_name_kind {
	EL0PMU_NAME_GENERIC,	/* perf's */
	EL0PMU_NAME_COMMON,	/* Arm's, which a core declares in PMCEID */
	EL0PMU_NAME_EXTENDED,	/* Arm's, which only a core's manual lists */
	EL0PMU_NAME_ALIAS,	/* PAPI's, for one of the others */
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

/*
 * Appends the events that @list names, separated by commas. -ENOENT: the manual of one of
 * this machine's cores lacks the event. Whether a CPU declares a common event is not checked.
 */
int el0pmu_events_parse(struct el0pmu_events *events, const char *list);

/*
 * True if nothing shows that every core has the event: no CPU declares it, and either a core
 * is unknown or the user gave a number. A count of 0 may then mean that it does not exist.
 */
bool el0pmu_event_is_assumed(const struct el0pmu_event *event);

#define EL0PMU_ASSUMED_TEXT "this machine may not have the event"

/* Names are compared in lower case, with '_' for '-'. */
void el0pmu_fold_name(char *folded, const char *name);

/* Sets the event's numbers from a name with no modifiers. */
int el0pmu_name_look_up(struct el0pmu_event *event, const char *folded);

/* The name that an unknown one is a misspelling of, or NULL. */
const char *el0pmu_name_hint(const char *folded);

/* The name of a common event, or NULL. */
const char *el0pmu_common_name(unsigned int number);

#endif
