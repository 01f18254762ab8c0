/* SPDX-License-Identifier: MIT */
/*
 * What the header of 0.1.0 compiled into programs: its layouts, and its inline
 * read, here in the ordered form alone. This is test data, and must not follow
 * today's header.
 */
#ifndef EL0PMU_H
#define EL0PMU_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define EL0PMU_MAX_EVENTS	32
#define EL0PMU_SHARE		(1 << 8)
#define EL0PMU_WATCH_SCHED	(1 << 9)

struct el0pmu_set {
	const void *thread_;
	const void *stubs_;
	const struct perf_event_mmap_page *page_[EL0PMU_MAX_EVENTS];
};

struct el0pmu_span {
	uint64_t count[EL0PMU_MAX_EVENTS];
	uint64_t time_enabled;
	uint64_t time_running;
	unsigned int flags;
	int cpu_;
	long switches_;
	const void *set_;
	void *context_;
};

struct el0pmu_stats {
	uint64_t count, multiplexed, failed, preempted, migrated;
	uint64_t total, min, median, p99, max;
};

struct el0pmu_profile;
struct el0pmu_region;

const char *el0pmu_error(void);
int el0pmu_open(struct el0pmu_set **set, const char *events, unsigned int flags);
void el0pmu_close(struct el0pmu_set *set);
unsigned int el0pmu_backend(const struct el0pmu_set *set);
const char *el0pmu_backend_name(unsigned int backend);
int el0pmu_read_slow_(struct el0pmu_set *set, uint64_t *counts, unsigned int n, int ordered);
int el0pmu_begin(struct el0pmu_set *set, struct el0pmu_span *span);
int el0pmu_end(struct el0pmu_set *set, struct el0pmu_span *span);
int el0pmu_profile_open(struct el0pmu_profile **profile, const char *events, unsigned int flags);
void el0pmu_profile_close(struct el0pmu_profile *profile);
int el0pmu_region_get(struct el0pmu_profile *profile, const char *name,
		      struct el0pmu_region **region);
int el0pmu_region_begin(struct el0pmu_region *region, struct el0pmu_span *span);
int el0pmu_region_end(struct el0pmu_region *region, struct el0pmu_span *span);
int el0pmu_region_stats(struct el0pmu_region *region, unsigned int event,
			struct el0pmu_stats *stats);

#define EL0PMU_FIELD_(name) "i"(offsetof(struct perf_event_mmap_page, name))

static inline long el0pmu_declined_(const struct perf_event_mmap_page *page, const void *stubs,
				    uint64_t *count)
{
	uint32_t changed;

	__asm__ __volatile__("ldp	x17, x16, [%2, %4]\n\t"
			     "ldrh	w15, [%2, %5]\n\t"
			     "eor	x15, x15, x17, lsr #32\n\t"
			     "add	x15, %3, x15, lsl #4\n\t"
			     "isb\n\t"
			     "blr	x15\n\t"
			     "ldr	w15, [%2, %4]\n\t"
			     "str	x16, %1\n\t"
			     "eor	%w0, w15, w17"
			     : "=r"(changed), "=m"(*count)
			     : "r"(page), "r"(stubs), EL0PMU_FIELD_(lock), EL0PMU_FIELD_(pmc_width)
			     : "x15", "x16", "x17", "x30", "memory");
	return changed;
}

static inline int el0pmu_try_(const struct el0pmu_set *set, uint64_t *counts, unsigned int n)
{
	uintptr_t foreign, owner;
	const void *stubs;

	__asm__ __volatile__("ldp	%1, %2, [%3]\n\t"
			     "mrs	%0, tpidr_el0\n\t"
			     "eor	%0, %0, %1"
			     : "=r"(foreign), "=r"(owner), "=r"(stubs) : "r"(set) : "memory");
	if (foreign || n - 1 >= EL0PMU_MAX_EVENTS)
		return 0;
	for (unsigned int i = 0; i < n; i++)
		if (el0pmu_declined_(set->page_[i], stubs, &counts[i]))
			return 0;
	return 1;
}

static inline int el0pmu_read(struct el0pmu_set *set, uint64_t *counts, unsigned int n)
{
	return el0pmu_try_(set, counts, n) ? 0 : el0pmu_read_slow_(set, counts, n, 1);
}

#endif
