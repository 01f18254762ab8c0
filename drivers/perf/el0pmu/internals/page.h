/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's mmap page. */
#ifndef EL0PMU_INTERNALS_PAGE_H
#define EL0PMU_INTERNALS_PAGE_H

#include "../compat/compat.h"

/* event->rb is the core's ring buffer, which exists from the first mmap to the last munmap. */
static __always_inline bool el0pmu_page_exists(const struct perf_event *event)
{
	return READ_ONCE(event->rb);
}

void el0pmu_page_mapped(struct perf_event *event, bool readable);
void el0pmu_page_offer_reads(struct perf_event *event);
void el0pmu_page_switch_out(struct perf_event *event);
void el0pmu_page_force_retry(struct perf_event *event);

#endif /* EL0PMU_INTERNALS_PAGE_H */
