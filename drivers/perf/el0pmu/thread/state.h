/* SPDX-License-Identifier: GPL-2.0-only */
/* What thread/ keeps for each CPU. */
#ifndef EL0PMU_THREAD_STATE_H
#define EL0PMU_THREAD_STATE_H

#include <linux/types.h>

/**
 * struct el0pmu_switching - how the next thread with counters is switched in or out
 * @short_way: the lot, if it is parked or started, with the access that goes with
 *	       that, is all that a commit would change. This means nothing while
 *	       no counters are reserved.
 */
struct el0pmu_switching {
	bool short_way;
};

#endif /* EL0PMU_THREAD_STATE_H */
