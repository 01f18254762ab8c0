// SPDX-License-Identifier: MIT
/* The reads that the inline path declines. All of this is async-signal-safe. */
#include <string.h>

#include "arith.h"
#include "stubs.h"
#include "view.h"

/* Enough for any race with an interrupt; a trapping mrs fails every time. */
#define TRIES 4

#ifdef __AARCH64EL__
#define PAGE_FIELD(name) "i"(offsetof(struct perf_event_mmap_page, name))

/*
 * One pass of perf's seqlock. The first load takes the page's lock, index and
 * offset together. An mrs names its counter in the opcode, so the index and the
 * width choose one of the stubs, which adds that counter to x16. If there is no
 * counter to read, the stub changes the lock in w17 instead, and the one
 * comparison that follows catches that too.
 */
static inline bool read_page(const volatile struct perf_event_mmap_page *page, uint64_t *count)
{
	uint32_t changed;

	asm volatile("ldp	x17, x16, [%2, %4]\n\t"
		     "ldrh	w15, [%2, %5]\n\t"
		     "eor	x15, x15, x17, lsr #32\n\t"
		     "add	x15, %3, x15, lsl #4\n\t"
		     "blr	x15\n\t"
		     "ldr	w15, [%2, %4]\n\t"
		     "str	x16, %1\n\t"
		     "eor	%w0, w15, w17"
		     : "=r"(changed), "=m"(*count)
		     : "r"(page), "r"(el0pmu_stubs), PAGE_FIELD(lock), PAGE_FIELD(pmc_width)
		     : "x15", "x16", "x17", "x30", "memory");
	return !changed;
}

inline bool el0pmu_pages_read(const struct set *set, uint64_t *counts, unsigned int n, int ordered)
{
	if (ordered)
		asm volatile("isb" : : : "memory");
	for (unsigned int i = 0; i < n; i++)
		if (unlikely(!read_page(set->pages[i], &counts[i])))
			return false;
	return true;
}
#else
bool el0pmu_pages_read(const struct set *set, uint64_t *counts, unsigned int n, int ordered)
{
	return false;
}
#endif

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
		const volatile struct perf_event_mmap_page *page = set->pages[i];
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
static int read_twice_by_syscall(struct set *set, struct el0pmu_reading *reading)
{
	struct el0pmu_reading again;
	int err = read_by_syscall(set, reading) ?: read_by_syscall(set, &again);

	return err ?: again.running == reading->running ? EL0PMU_MULTIPLEXED : 0;
}

static __attribute__((noinline)) int read_group(struct set *set, uint64_t *counts, unsigned int n,
						int ordered)
{
	bool shared = set->flags & EL0PMU_SHARE;
	struct el0pmu_reading reading;
	int err;

	for (int i = 0; i < TRIES && set->pages[0]; i++) {
		if (el0pmu_pages_read(set, counts, n, ordered))
			return 0;
		/* The kernel's driver also shows index 0 when it has only withdrawn access. */
		if (shared && set->backend == EL0PMU_BACKEND_EL0PMU && read_parked(set, counts, n))
			return EL0PMU_MULTIPLEXED;
	}

	/* A page with no index may mean that the set is not counting, even if it is pinned. */
	if (shared || set->pages[0])
		err = read_twice_by_syscall(set, &reading);
	else
		err = read_by_syscall(set, &reading);
	if (err > 0 && !shared)
		return el0pmu_fail_static(EBUSY, "the set's events have been disabled, as by PR_TASK_PERF_EVENTS_DISABLE");
	if (err >= 0)
		memcpy(counts, reading.count, n * sizeof(*counts));
	return err;
}

int el0pmu_read_slow_(struct el0pmu_set *public, uint64_t *counts, unsigned int n, int ordered)
{
	struct set *set = to_set(public);

	if (unlikely(set->owner != el0pmu_self() || n - 1 >= set->events.count))
		return el0pmu_check_owner(set) ?:
		       el0pmu_fail_static(EINVAL, "a read must be of 1 to el0pmu_size() events");

	if (set->on_device)
		return el0pmu_view_read(set, counts, n, ordered);
	if (set->pages[0] && el0pmu_pages_read(set, counts, n, ordered))
		return 0;
	return read_group(set, counts, n, ordered);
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

	for (int i = 0; i < TRIES && set->pages[0]; i++)
		if (times_from_page(set->pages[0], enabled, running))
			return 0;
	err = read_by_syscall(set, &reading);
	if (!err) {
		*enabled = reading.enabled;
		*running = reading.running;
	}
	return err;
}
