/* SPDX-License-Identifier: GPL-2.0-only */
/* What internals/ keeps for each CPU. */
#ifndef EL0PMU_INTERNALS_STATE_H
#define EL0PMU_INTERNALS_STATE_H

#include <uapi/linux/el0pmu.h>

#include "../compat/context.h"

/**
 * struct el0pmu_kernel - one CPU's ties to armpmu and to the perf core
 * @used: the entries that either driver has: armpmu's mask, or @own_used
 * @entries: the event in each entry: armpmu's array, or @own_entries
 * @armpmu: the kernel's PMU for this CPU, or NULL where we stand alone
 * @open_brackets: how many of armpmu's pmu_disable calls have taken a hold
 * @our_bracket: the core's state for our PMU
 * @armpmu_bracket: the same for @armpmu
 * @own_used: stands in for armpmu's mask
 * @own_entries: stands in for armpmu's array
 */
struct el0pmu_kernel {
	unsigned long *used;
	struct perf_event **entries;
	struct pmu *armpmu;
	unsigned int open_brackets;
	struct el0pmu_bracket our_bracket;
	struct el0pmu_bracket armpmu_bracket;
	unsigned long own_used;
	struct perf_event *own_entries[EL0PMU_MAX_COUNTERS];
};

#endif /* EL0PMU_INTERNALS_STATE_H */
