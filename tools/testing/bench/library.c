// SPDX-License-Identifier: GPL-2.0-only
/* A trial's events, as libel0pmu takes them. */

#include <el0pmu.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

const char *event_list(const struct trial *trial)
{
	static char list[sizeof("cycles") + MAX_GROUP * sizeof(",r8")];

	strcpy(list, "cycles");
	for (unsigned int i = 1; i < trial->size; i++)
		strcat(list, ",r8");
	return list;
}

unsigned int backend(const struct trial *trial)
{
	return trial->el0pmu ? EL0PMU_BACKEND_EL0PMU : EL0PMU_BACKEND_KERNEL;
}

/* The kernel's driver may give no access, and either may have too few counters. */
struct el0pmu_set *open_set(const struct trial *trial)
{
	struct el0pmu_set *set;

	if (el0pmu_open(&set, event_list(trial), backend(trial)))
		skip(el0pmu_error());
	return set;
}

void choose_markers(const struct trial *trial)
{
	struct el0pmu_set *set;

	if (el0pmu_open(&set, event_list(trial), 0))
		skip(el0pmu_error());
	if (el0pmu_backend(set) != backend(trial))
		skip("markers take the best back end, which is another");
	el0pmu_close(set);
	setenv("EL0PMU_EVENTS", event_list(trial), 1);
}
