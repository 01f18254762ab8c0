/* SPDX-License-Identifier: MIT */
/* The part of a set that callers do not see. */
#ifndef EL0PMU_SET_H
#define EL0PMU_SET_H

#include <pthread.h>
#include <sys/queue.h>

#include "pmu.h"

#define EL0PMU_BACKENDS (EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL)

/*
 * A set straddles two pages. fork() wipes the first, because the child has its
 * parent's thread pointer but not the perf pages. The second, from @group on,
 * survives, so that the child can close its copies of the descriptors.
 */
struct set {
	struct el0pmu_set public;
	/* Unlike public.thread_, this is set on every back end. */
	const void *owner;

	struct el0pmu_group group;
	unsigned int backend, flags;
	/* The scheduler's figures when the leader's page had this lock. */
	struct {
		uint32_t lock;
		int cpu;
		long switches;
	} sched;
	LIST_ENTRY(set) link;
	struct el0pmu_events events;
};

#define el0pmu_self() __builtin_thread_pointer()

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

/* The times of a set that this thread owns, up to this moment. */
int el0pmu_read_times(struct set *set, uint64_t *enabled, uint64_t *running);

/* Makes a trapped mrs of ours into a declined read. */
int el0pmu_guard_install(void);

#endif
