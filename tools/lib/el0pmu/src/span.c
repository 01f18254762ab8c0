// SPDX-License-Identifier: MIT
/* Measurements that say what disturbed them. */
#include <sched.h>
#include <sys/resource.h>

#include "arith.h"
#include "span.h"

int el0pmu_span_status(struct el0pmu_span *span, int status)
{
	if (status < 0) {
		span->set_ = NULL;
		return status;
	}
	span->flags |= status;
	return 0;
}

/*
 * Each switch in updates the page of a set that is on the counters, so only a
 * new lock value calls for a system call.
 */
static void update_sched(struct set *set)
{
	const volatile struct perf_event_mmap_page *page = set->public.page_[0];
	uint32_t lock = page ? page->lock : 0;
	struct rusage usage;

	if (page && page->index && lock == set->sched.lock)
		return;
	getrusage(RUSAGE_THREAD, &usage);
	set->sched.switches = usage.ru_nvcsw + usage.ru_nivcsw;
	set->sched.cpu = sched_getcpu();
	set->sched.lock = lock;
}

int el0pmu_span_extras_begin(struct set *set, struct el0pmu_span *span)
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

int el0pmu_span_extras_end(struct set *set, struct el0pmu_span *span)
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

/* Not inlined below, where the overhead must be that of a caller's calls. */
__attribute__((noinline)) int el0pmu_begin(struct el0pmu_set *set, struct el0pmu_span *span)
{
	return el0pmu_span_begin(set, span);
}

__attribute__((noinline)) int el0pmu_end(struct el0pmu_set *set, struct el0pmu_span *span)
{
	return el0pmu_span_end(set, span);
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
