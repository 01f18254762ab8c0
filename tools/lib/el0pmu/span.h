/* SPDX-License-Identifier: MIT */
/* The hot halves of a span, inline so that regions pay for no second call. */
#ifndef EL0PMU_SPAN_H
#define EL0PMU_SPAN_H

#include "set.h"

#define EL0PMU_SPAN_EXTRAS (EL0PMU_SHARE | EL0PMU_WATCH_SCHED)

/* The times and the scheduler's figures, which are taken outside the counts. */
int el0pmu_span_extras_begin(struct set *set, struct el0pmu_span *span);
int el0pmu_span_extras_end(struct set *set, struct el0pmu_span *span);

/* Settles the status of a read that was not 0. */
int el0pmu_span_status(struct el0pmu_span *span, int status);

EL0PMU_INLINE int el0pmu_span_begin(struct el0pmu_set *public, struct el0pmu_span *span)
{
	struct set *set = to_set(public);
	int err = 0;

	span->set_ = set;
	span->flags = 0;
	span->time_enabled = 0;
	span->time_running = 0;
	if (unlikely(set->flags & EL0PMU_SPAN_EXTRAS))
		err = el0pmu_span_extras_begin(set, span);
	if (!err)
		err = el0pmu_read(public, span->count, set->group.size);
	return unlikely(err) ? el0pmu_span_status(span, err) : 0;
}

EL0PMU_INLINE int el0pmu_span_end(struct el0pmu_set *public, struct el0pmu_span *span)
{
	struct set *set = to_set(public);
	unsigned int size = set->group.size;
	uint64_t now[EL0PMU_MAX_EVENTS];
	int err = el0pmu_read(public, now, size);

	if (unlikely(err < 0))
		return el0pmu_span_status(span, err);
	if (unlikely(span->set_ != set))
		return el0pmu_fail_static(EINVAL, "the span was not begun on this set, or has ended");
	span->set_ = NULL;
	span->flags |= err;
	for (unsigned int i = 0; i < size; i++)
		span->count[i] = now[i] - span->count[i];
	return unlikely(set->flags & EL0PMU_SPAN_EXTRAS) ? el0pmu_span_extras_end(set, span) : 0;
}

#endif
