// SPDX-License-Identifier: GPL-2.0-only
/*
 * armpmu's usual name, on a machine where armpmu has no PMU.
 *
 * The perf tool takes names such as inst_retired, and DPDK all of its events,
 * from a PMU in sysfs that looks like armpmu's. This one only looks so: it never
 * has an event, and so the core keeps no pointer to it but in its lists.
 */

#include "alias.h"
#include "internals/perf_core.h"
#include "sysfs.h"

static bool registered;

/* The core starts its search again when a PMU changes an event's type and declines it. */
static int pass_on_as_raw(struct perf_event *event)
{
	if (event->attr.type == event->pmu->type)
		event->attr.type = PERF_TYPE_RAW;
	return -ENOENT;
}

static struct pmu alias = {
	.attr_groups	= el0pmu_alias_attr_groups,
	.task_ctx_nr	= perf_invalid_context,
	.event_init	= pass_on_as_raw,
};

/**
 * el0pmu_alias_register() - take armpmu's name, unless armpmu has a PMU
 *
 * Return: 0 or a negative error.
 */
int el0pmu_alias_register(void)
{
	int err;

	if (el0pmu_armpmu_default())
		return 0;

	err = el0pmu_core_register(&alias, "armv8_pmuv3");
	registered = !err;
	return err;
}

void el0pmu_alias_unregister(void)
{
	if (registered)
		el0pmu_core_unregister(&alias);
}
