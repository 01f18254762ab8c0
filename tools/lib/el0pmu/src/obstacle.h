/* SPDX-License-Identifier: MIT */
/* Telling a driver that is absent from one that this process cannot see. */
#ifndef EL0PMU_OBSTACLE_H
#define EL0PMU_OBSTACLE_H

#include <stdbool.h>

/* Something that keeps this process from seeing any driver, and its remedy. */
struct el0pmu_obstacle {
	const char *what, *fix;
	int err;
	/* The device is of use in spite of it. */
	bool only_for_perf;
};

/* NULL if there is none, and a driver that cannot be found really is absent. */
const struct el0pmu_obstacle *el0pmu_obstacle_find(void);

/* 0 if there is none, and otherwise a failure that names it and its remedy. */
int el0pmu_obstacle_check(void);

#endif
