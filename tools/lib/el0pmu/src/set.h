/* SPDX-License-Identifier: MIT */
/* The part of a set that callers do not see. */
#ifndef EL0PMU_SET_H
#define EL0PMU_SET_H

#include <pthread.h>
#include <sys/queue.h>

#include "pmu.h"

#define EL0PMU_BACKENDS (EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL)

#define EL0PMU_PLAIN_FULL (EL0PMU_INLINE_EVENTS_ + 1)

/*
 * A set has its counters from the device, which writes @view, or else from a
 * group of perf events, which may have @pages.
 *
 * It straddles two pages. fork() wipes the first, because the child has its
 * parent's thread pointer but not its counters or its perf pages. The second,
 * from @group on, survives, so that the child can close its copies of the
 * descriptors.
 */
struct set {
	union {
		struct el0pmu_set public;
		struct el0pmu_set_view view;
	};
	/* Unlike public.thread_, this is set on every back end, until the thread exits. */
	const void *owner;
	bool in_opening_process;
	/*
	 * The number of events if a span needs no more than the inline read. It is
	 * EL0PMU_PLAIN_FULL if el0pmu_view_try_full() may do instead, and otherwise 0.
	 */
	unsigned int plain_size;
	const volatile struct perf_event_mmap_page *pages[EL0PMU_MAX_EVENTS];

	struct el0pmu_group group;
	unsigned int backend, flags;
	bool on_device;
	/* The scheduler's figures when the leader's page had this lock. */
	struct {
		uint32_t lock, switches;
		int cpu;
	} sched;
	LIST_ENTRY(set) link;
	struct el0pmu_events events;
};

#define el0pmu_self() __builtin_thread_pointer()

/* The driver changes a view between any two of its thread's instructions. */
#define el0pmu_view_field(set, name) \
	(*(const volatile __typeof__((set)->view.name) *)&(set)->view.name)

static inline struct set *to_set(const struct el0pmu_set *public)
{
	return (struct set *)public;
}

int el0pmu_open_events(struct el0pmu_set **public, const struct el0pmu_events *events,
		       unsigned int flags);

/* Binds a set to the calling thread, until that exits or the set is disowned. */
int el0pmu_own(struct set *set);
void el0pmu_disown(struct set *set);

static inline int el0pmu_check_owner(const struct set *set)
{
	if (unlikely(set->owner != el0pmu_self()))
		return el0pmu_fail_static(ESRCH, "only the thread that opened a set can read it, and not after fork");
	return 0;
}

/* One try at reading a set's perf pages. False if it has to be read in some other way. */
bool el0pmu_pages_read(const struct set *set, uint64_t *counts, unsigned int n, int ordered);

/* The times of a shared set that this thread owns, up to this moment. */
int el0pmu_read_times(struct set *set, uint64_t *enabled, uint64_t *running);

/* Makes a trapped mrs of ours into a declined read. */
int el0pmu_guard_install(void);

#endif
