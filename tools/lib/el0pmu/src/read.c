// SPDX-License-Identifier: MIT
/* The reads that the inline path declines. All of this is async-signal-safe. */
#include <string.h>

#include "arith.h"
#include "set.h"

/* Enough for any race with an interrupt; a trapping mrs fails every time. */
#define TRIES 4

static uint32_t page_begin(const volatile struct perf_event_mmap_page *page)
{
	return __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
}

/* Another CPU can update the page of an event that is off the counters. */
static bool page_end(const volatile struct perf_event_mmap_page *page, uint32_t lock)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return page->lock == lock && !(lock & 1);
}

/* While a set is off the counters, each page's offset is the whole count. */
static bool read_parked(const struct set *set, uint64_t *counts, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++) {
		const volatile struct perf_event_mmap_page *page = set->public.page_[i];
		uint32_t lock = page_begin(page);

		counts[i] = page->offset;
		if (page->index || !page_end(page, lock))
			return false;
	}
	return true;
}

static int read_by_syscall(struct set *set, struct el0pmu_reading *reading)
{
	int saved_errno = errno, err = el0pmu_group_read(&set->group, reading);

	errno = saved_errno;
	return err;
}

/* read(2) does not say whether a set is on the counters, but its running time does. */
static int read_shared_by_syscall(struct set *set, struct el0pmu_reading *reading)
{
	struct el0pmu_reading again;
	int err = read_by_syscall(set, reading) ?: read_by_syscall(set, &again);

	return err ?: again.running == reading->running ? EL0PMU_MULTIPLEXED : 0;
}

int el0pmu_read_slow_(struct el0pmu_set *public, uint64_t *counts, unsigned int n, int ordered)
{
	struct set *set = to_set(public);
	bool shared = set->flags & EL0PMU_SHARE;
	struct el0pmu_reading reading;
	int err = el0pmu_check_owner(set);

	if (err)
		return err;
	if (!n || n > set->group.size)
		return el0pmu_fail_static(EINVAL, "a read must be of 1 to el0pmu_size() events");

	for (int i = 0; i < TRIES && public->thread_; i++) {
		if (el0pmu_try_(public, counts, n, ordered))
			return 0;
		/* The kernel's driver also shows index 0 when it has only withdrawn access. */
		if (shared && set->backend == EL0PMU_BACKEND_EL0PMU && read_parked(set, counts, n))
			return EL0PMU_MULTIPLEXED;
	}

	err = shared ? read_shared_by_syscall(set, &reading) : read_by_syscall(set, &reading);
	if (err >= 0)
		memcpy(counts, reading.count, n * sizeof(*counts));
	return err;
}

/* A page has the times of its last update, and the means to add those since. */
static bool times_from_page(const volatile struct perf_event_mmap_page *page, uint64_t *enabled,
			    uint64_t *running)
{
#ifdef __aarch64__
	uint32_t lock = page_begin(page);
	uint64_t ticks, since;

	if (!page->index || !page->cap_user_time)
		return false;
	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	since = page->time_offset + el0pmu_mul_shift(ticks, page->time_mult, page->time_shift);
	*enabled = page->time_enabled + since;
	*running = page->time_running + since;
	return page_end(page, lock);
#else
	return false;
#endif
}

int el0pmu_read_times(struct set *set, uint64_t *enabled, uint64_t *running)
{
	struct el0pmu_reading reading;
	int err;

	for (int i = 0; i < TRIES && set->public.thread_; i++)
		if (times_from_page(set->public.page_[0], enabled, running))
			return 0;
	err = read_by_syscall(set, &reading);
	if (!err) {
		*enabled = reading.enabled;
		*running = reading.running;
	}
	return err;
}
