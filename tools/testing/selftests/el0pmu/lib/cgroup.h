/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups for events to count, and for tasks to move between. */
#ifndef SELFTESTS_EL0PMU_CGROUP_H
#define SELFTESTS_EL0PMU_CGROUP_H

#include <linux/perf_event.h>

#define NR_CGROUPS	2

/* The cgroups are shared with children, and can be removed once no task is in them. */
void cgroups_create(void);
void cgroups_remove(void);

void cgroup_join(unsigned int cgroup);

/* As event_try(), for the tasks of a cgroup on one CPU. */
int cgroup_event_try(struct perf_event_attr *attr, unsigned int cgroup, int cpu, int leader);

#endif
