/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping PAPI exact after PAPI_reset() and PAPI_accum().
 *
 * Once it has reset a running event, PAPI ignores the page's offset and
 * subtracts the raw value that it saw then. That goes wrong by 2^31 as soon as
 * we rewind the counter, which a 32-bit one needs. So from such a rewind to the
 * next reset the page has no index, and PAPI calls read(2).
 *
 * The core does not tell a PMU of a reset, but the count goes down. hw.last_tag
 * is the count at our last update, and hw.last_cpu an enum el0pmu_papi_base.
 */
#ifndef EL0PMU_PAPI_H
#define EL0PMU_PAPI_H

#include "el0pmu.h"

/* What PAPI counts from. */
enum el0pmu_papi_base {
	EL0PMU_PAPI_OFFSET,
	EL0PMU_PAPI_RAW,
	EL0PMU_PAPI_STALE_RAW,
};

/*
 * Other readers may not fall back on read(2), so this is as narrow as PAPI
 * allows. It never matches an event that asks for el0pmu by its type.
 */
static inline bool el0pmu_papi_opened(const struct perf_event *event)
{
	const struct perf_event_attr *leader = &event->group_leader->attr;

	return event->attr.type != el0pmu_pmu.type && event->attr.config1 == EL0PMU_RDPMC &&
	       event->hw.target && leader->pinned && leader->read_format == PERF_FORMAT_GROUP;
}

static __always_inline bool el0pmu_papi_reads(const struct perf_event *event)
{
	return unlikely(el0pmu_roles(event) & EL0PMU_PAPI);
}

static inline bool el0pmu_papi_was_reset(struct perf_event *event)
{
	return (u64)local64_read(&event->count) < event->hw.last_tag;
}

/* Called before the count can grow again, with what a reset would mean now. */
static __always_inline void el0pmu_papi_notice_reset(struct perf_event *event,
						     enum el0pmu_papi_base base)
{
	if (el0pmu_papi_reads(event) && el0pmu_papi_was_reset(event)) {
		event->hw.last_cpu = base;
		event->hw.last_tag = 0;
	}
}

/* A reset begins with a read, and would not lower a count of 0: assume that one follows. */
static __always_inline void el0pmu_papi_updated(struct perf_event *event, bool by_read)
{
	if (!el0pmu_papi_reads(event))
		return;

	event->hw.last_tag = local64_read(&event->count);
	if (by_read && !event->hw.last_tag && event->hw.last_cpu == EL0PMU_PAPI_OFFSET)
		event->hw.last_cpu = EL0PMU_PAPI_RAW;
}

static __always_inline void el0pmu_papi_loading(struct perf_event *event, s64 raw)
{
	if (el0pmu_papi_reads(event) && raw != event->hw.event_base &&
	    event->hw.last_cpu == EL0PMU_PAPI_RAW)
		event->hw.last_cpu = EL0PMU_PAPI_STALE_RAW;
}

static __always_inline bool el0pmu_papi_would_misread(struct perf_event *event)
{
	return el0pmu_papi_reads(event) && event->hw.last_cpu == EL0PMU_PAPI_STALE_RAW &&
	       !el0pmu_papi_was_reset(event);
}

#endif /* EL0PMU_PAPI_H */
