/* SPDX-License-Identifier: MIT */
/*
 * perf writes records in no useful order, and perf inject changes it. So they
 * are collected first, into arrays that are then sorted by time.
 */
#ifndef TRACE_TIMELINE_H
#define TRACE_TIMELINE_H

#include "util.h"

/* A CPU, process or thread that the recording does not identify. */
#define UNKNOWN_ID	(-1)
/* A time that it does not give. Such a moment sees the latest state. */
#define UNKNOWN_TIME	UINT64_MAX

/* Each item of a timeline starts with this. */
struct stamp {
	u64 time;
	u64 serial;		/* the record's place in the file, which settles ties */
};

static inline int compare_stamps(const void *left, const void *right)
{
	const struct stamp *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->serial, b->serial);
}

static inline int compare_stamp_pointers(const void *a, const void *b)
{
	return compare_stamps(*(void *const *)a, *(void *const *)b);
}

/* The times, or the addresses, for which the answer to a lookup stays the same. */
struct bounds {
	u64 first, last;
};

#define UNBOUNDED ((struct bounds){ 0, UINT64_MAX })

static inline bool within(struct bounds bounds, u64 value)
{
	return value - bounds.first <= bounds.last - bounds.first;
}

static inline void narrow(struct bounds *bounds, u64 first, u64 last)
{
	bounds->first = MAX(bounds->first, first);
	bounds->last = MIN(bounds->last, last);
}

/* The last item at or before @time, or NULL. Narrows @times to where that holds. */
static inline void *timeline_at(const struct array *timeline, size_t size, u64 time,
				struct bounds *times)
{
	const size_t rank = array_rank(timeline, size, time);
	struct stamp *item = NULL;

	if (rank < timeline->count)
		narrow(times, 0, *(u64 *)((char *)timeline->items + rank * size) - 1);
	if (rank) {
		item = (void *)((char *)timeline->items + (rank - 1) * size);
		narrow(times, item->time, UINT64_MAX);
	}
	return item;
}

#endif
