// SPDX-License-Identifier: MIT
/* Measurements that say what disturbed them. */
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#include "arith.h"
#include "view.h"

#define EXTRAS (EL0PMU_SHARE | EL0PMU_WATCH_SCHED)

/*
 * Each switch in updates the page of a set that is on the counters, so only a
 * new lock value calls for a system call. The device needs none at all.
 */
static void update_sched(struct set *set)
{
	const volatile struct perf_event_mmap_page *page = set->pages[0];
	uint32_t lock = page ? page->lock : 0;
	struct rusage usage;

	if (set->on_device) {
		set->sched.switches = el0pmu_view_field(set, switches);
		set->sched.cpu = el0pmu_view_field(set, cpu);
		return;
	}
	if (page && page->index && lock == set->sched.lock)
		return;
	getrusage(RUSAGE_THREAD, &usage);
	set->sched.switches = usage.ru_nvcsw + usage.ru_nivcsw;
	set->sched.cpu = sched_getcpu();
	set->sched.lock = lock;
}

/* The times and the scheduler's figures are taken outside the counts. */
static int begin_extras(struct set *set, struct el0pmu_span *span)
{
	int err = el0pmu_check_owner(set);

	if (!err && (set->flags & EL0PMU_WATCH_SCHED)) {
		update_sched(set);
		span->switches_ = set->sched.switches;
		span->cpu_ = set->sched.cpu;
	}
	if (!err && (set->flags & EL0PMU_SHARE))
		err = el0pmu_read_times(set, &span->time_enabled, &span->time_running);
	return err;
}

/* The page's clock and read(2) can disagree by a few nanoseconds. */
static uint64_t elapsed(uint64_t from, uint64_t to)
{
	return (int64_t)(to - from) > 0 ? to - from : 0;
}

static int end_extras(struct set *set, struct el0pmu_span *span)
{
	if (set->flags & EL0PMU_SHARE) {
		uint64_t enabled, running, lost;
		int err = el0pmu_read_times(set, &enabled, &running);

		if (err)
			return err;
		lost = elapsed(span->time_enabled - span->time_running, enabled - running);
		if (lost)
			span->flags |= EL0PMU_MULTIPLEXED;
		span->time_running = elapsed(span->time_running, running);
		span->time_enabled = span->time_running + lost;
	}
	if (set->flags & EL0PMU_WATCH_SCHED) {
		update_sched(set);
		if (span->switches_ != set->sched.switches)
			span->flags |= EL0PMU_PREEMPTED;
		if (span->cpu_ != set->sched.cpu)
			span->flags |= EL0PMU_MIGRATED;
	}
	return 0;
}

/* An open span has this, so that one comparison finds both a wrong set and a loss. */
static inline uintptr_t token_of(const struct set *set)
{
	return (uintptr_t)set + el0pmu_view_field(set, losses);
}

static __attribute__((noinline)) int begin_any(struct set *set, struct el0pmu_span *span)
{
	int status = set->flags & EXTRAS ? begin_extras(set, span) : 0;

	status = status ?: el0pmu_read_slow_(&set->public, span->count, set->events.count, 1);
	if (status < 0) {
		span->token_ = 0;
		return status;
	}
	span->flags |= status;
	return 0;
}

static __attribute__((noinline)) int end_any(struct set *set, struct el0pmu_span *span)
{
	uintptr_t token = span->token_;
	uint64_t now[EL0PMU_MAX_EVENTS];
	int status;

	/* A forked child finds the losses wiped, but should hear of the fork. */
	if (token < (uintptr_t)set || (token > token_of(set) && set->in_opening_process))
		return el0pmu_fail_static(EINVAL, "the span was not begun on this set, or has ended");

	status = el0pmu_read_slow_(&set->public, now, set->events.count, 1);
	span->token_ = 0;
	if (status < 0)
		return status;
	/* Some other read has reported the loss, and the set is back. */
	if (token != token_of(set))
		return el0pmu_fail_static(EBUSY, "other pinned events took the set's counters during the span");

	for (unsigned int i = 0; i < set->events.count; i++)
		span->count[i] = now[i] - span->count[i];
	span->flags |= status;
	return set->flags & EXTRAS ? end_extras(set, span) : 0;
}

EL0PMU_INLINE bool try_plain(const struct set *set, uint64_t *counts, unsigned int size)
{
	if (size == EL0PMU_PLAIN_FULL)
		return set->owner == el0pmu_self() && el0pmu_view_try_full(set, counts, 1);
	return el0pmu_try_(&set->public, counts, size, 1);
}

EL0PMU_INLINE int begin_plain(struct set *set, struct el0pmu_span *span, unsigned int size)
{
	return try_plain(set, span->count, size) ? 0 : begin_any(set, span);
}

EL0PMU_INLINE int end_plain(struct set *set, struct el0pmu_span *span, unsigned int size)
{
	unsigned int events = size == EL0PMU_PLAIN_FULL ? EL0PMU_FULL_SIZE : size;
	uint64_t now[EL0PMU_INLINE_EVENTS_];

	if (unlikely(!try_plain(set, now, size) || span->token_ != token_of(set)))
		return end_any(set, span);

#pragma GCC unroll 8
	for (unsigned int i = 0; i < events; i++)
		span->count[i] = now[i] - span->count[i];
	span->token_ = 0;
	return 0;
}

/* These need more registers, and inline would give every size a stack frame. */
static __attribute__((noinline)) int begin_full(struct set *set, struct el0pmu_span *span)
{
	return begin_plain(set, span, EL0PMU_PLAIN_FULL);
}

static __attribute__((noinline)) int end_full(struct set *set, struct el0pmu_span *span)
{
	return end_plain(set, span, EL0PMU_PLAIN_FULL);
}

/* Straight-line code for each size. A switch could become a jump table, an indirect branch. */
#define FOR_SIZE(size, plain, full, any, set, span)					\
	((size) == 4 ? plain(set, span, 4) :						\
	 (size) < 4 ? ((size) == 2 ? plain(set, span, 2) : (size) == 3 ? plain(set, span, 3) : \
		       (size) ? plain(set, span, 1) : any(set, span)) :			\
	 (size) < 7 ? ((size) == 5 ? plain(set, span, 5) : plain(set, span, 6)) :	\
	 (size) == 7 ? plain(set, span, 7) : (size) == 8 ? plain(set, span, 8) : full(set, span))

/* These two are not inlined below, where the overhead must be that of a caller's calls. */
__attribute__((noinline)) int el0pmu_begin(struct el0pmu_set *public, struct el0pmu_span *span)
{
	struct set *set = to_set(public);
	unsigned int size = set->plain_size;
	uintptr_t token = token_of(set);

	/* The times, the flags and the token lie together, and so take two stores. */
	memset(&span->time_enabled, 0, offsetof(struct el0pmu_span, token_) - sizeof(span->count));
	span->token_ = token;
	return FOR_SIZE(size, begin_plain, begin_full, begin_any, set, span);
}

__attribute__((noinline)) int el0pmu_end(struct el0pmu_set *public, struct el0pmu_span *span)
{
	struct set *set = to_set(public);
	unsigned int size = set->plain_size;

	return FOR_SIZE(size, end_plain, end_full, end_any, set, span);
}

int el0pmu_span_overhead(struct el0pmu_set *set, uint64_t *least)
{
	struct el0pmu_span span;
	bool first = true;

	for (int round = 0; round < EL0PMU_OVERHEAD_ROUNDS; round++) {
		int err = el0pmu_begin(set, &span) ?: el0pmu_end(set, &span);

		if (err)
			return err;
		if (span.flags & EL0PMU_MULTIPLEXED)
			continue;
		for (unsigned int i = 0; i < el0pmu_size(set); i++)
			least[i] = first ? span.count[i] : MIN(least[i], span.count[i]);
		first = false;
	}
	return first ? el0pmu_fail_static(EAGAIN, "the set is off the counters") : 0;
}

int el0pmu_scale(const struct el0pmu_span *span, unsigned int event, uint64_t *estimate)
{
	if (event >= EL0PMU_MAX_EVENTS)
		return el0pmu_fail_static(EINVAL, "no such event in the span");
	if (!(span->flags & EL0PMU_MULTIPLEXED))
		*estimate = span->count[event];
	else if (span->time_running)
		*estimate = el0pmu_mul_div(span->count[event], span->time_enabled,
					   span->time_running);
	else
		return el0pmu_fail_static(ENODATA, "the set was off the counters for the whole span");
	return 0;
}
