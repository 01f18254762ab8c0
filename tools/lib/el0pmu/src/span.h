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

/* Reads @size counts into the span, or with @ending their growth since then. */
EL0PMU_INLINE int el0pmu_span_read_n(struct el0pmu_set *set, struct el0pmu_span *span,
				     unsigned int size, bool ending)
{
	uint64_t now[EL0PMU_MAX_EVENTS];
	int status = el0pmu_read(set, ending ? now : span->count, size);

	if (!ending || unlikely(status < 0))
		return status;
#pragma GCC unroll 7
	for (unsigned int i = 0; i < size; i++)
		span->count[i] = now[i] - span->count[i];
	return status;
}

/* Straight-line code for each size that the usual PMU, with seven counters, can hold. */
EL0PMU_INLINE int el0pmu_span_read(struct el0pmu_set *set, struct el0pmu_span *span, bool ending)
{
	unsigned int size = to_set(set)->group.size;

	switch (size) {
	case 1:
		return el0pmu_span_read_n(set, span, 1, ending);
	case 2:
		return el0pmu_span_read_n(set, span, 2, ending);
	case 3:
		return el0pmu_span_read_n(set, span, 3, ending);
	case 4:
		return el0pmu_span_read_n(set, span, 4, ending);
	case 5:
		return el0pmu_span_read_n(set, span, 5, ending);
	case 6:
		return el0pmu_span_read_n(set, span, 6, ending);
	case 7:
		return el0pmu_span_read_n(set, span, 7, ending);
	}
	return el0pmu_span_read_n(set, span, size, ending);
}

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
		err = el0pmu_span_read(public, span, false);
	return unlikely(err) ? el0pmu_span_status(span, err) : 0;
}

EL0PMU_INLINE int el0pmu_span_end(struct el0pmu_set *public, struct el0pmu_span *span)
{
	struct set *set = to_set(public);
	int err;

	if (unlikely(span->set_ != set))
		return el0pmu_fail_static(EINVAL, "the span was not begun on this set, or has ended");
	err = el0pmu_span_read(public, span, true);
	span->set_ = NULL;
	if (unlikely(err) && el0pmu_span_status(span, err))
		return err;
	return unlikely(set->flags & EL0PMU_SPAN_EXTRAS) ? el0pmu_span_extras_end(set, span) : 0;
}

#endif
