/* SPDX-License-Identifier: GPL-2.0-only */
/* Having the core pass over single groups on some CPUs. */
#ifndef EL0PMU_COMPAT_FILTER_H
#define EL0PMU_COMPAT_FILTER_H

#include "compat.h"

void el0pmu_filter_start(struct pmu *pmu, bool (*sits_out)(struct perf_event *event));
void el0pmu_filter_show_groups(void);

/* For the pmu_enable callback, before it looks at any event's state. */
static __always_inline void el0pmu_filter_finish(struct pmu *pmu)
{
#ifdef EL0PMU_HAVE_PMU_CONTEXT
	if (unlikely(READ_ONCE(pmu->filter)))
		el0pmu_filter_show_groups();
#endif
}

#endif /* EL0PMU_COMPAT_FILTER_H */
