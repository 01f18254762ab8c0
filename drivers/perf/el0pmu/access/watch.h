/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that a grant of access relies on. */
#ifndef EL0PMU_ACCESS_WATCH_H
#define EL0PMU_ACCESS_WATCH_H

#include <linux/types.h>

/* Each watch includes those before it. */
enum el0pmu_watch {
	EL0PMU_WATCH_NOTHING,
	EL0PMU_WATCH_CROSS_CALLS,
	EL0PMU_WATCH_ALL_SWITCHES,
};

int el0pmu_watches_init(void);
void el0pmu_watches_exit(void);
int el0pmu_watch_get(enum el0pmu_watch watch, bool may_attach);
void el0pmu_watch_put(enum el0pmu_watch watch);

#endif /* EL0PMU_ACCESS_WATCH_H */
