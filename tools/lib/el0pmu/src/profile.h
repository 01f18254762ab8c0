/* SPDX-License-Identifier: MIT */
/* A profile's state, shared by recording and reporting. */
#ifndef EL0PMU_PROFILE_H
#define EL0PMU_PROFILE_H

#include "histogram.h"
#include "set.h"

#define EL0PMU_REGION_NAME_MAX 255

/* What one thread has recorded in one region. Only that thread writes it. */
struct tally {
	uint64_t multiplexed, preempted, migrated;
	struct el0pmu_histogram histogram[];
};

/*
 * A thread's set and tallies. When the thread exits, the next new one carries
 * on with the tallies, so memory follows the most threads alive at once.
 */
struct recorder {
	struct recorder *next;
	struct el0pmu_profile *profile;
	/* Both are NULL while no thread has it. */
	const void *thread;
	struct el0pmu_set *set;
	struct tally *tally[EL0PMU_MAX_REGIONS];
};

struct el0pmu_region {
	struct el0pmu_profile *profile;
	unsigned int index;
	uint64_t failed;		/* atomic: a thread may have no recorder */
	char name[];
};

struct el0pmu_profile {
	pthread_key_t key;		/* the calling thread's recorder */
	unsigned int flags;
	struct el0pmu_events events;
	bool has_overhead;
	uint64_t overhead[EL0PMU_MAX_EVENTS];

	LIST_ENTRY(el0pmu_profile) link;	/* this and the rest are under the lock */
	unsigned int backends;
	struct recorder *recorders;
	unsigned int nr_regions;
	struct el0pmu_region *region[EL0PMU_MAX_REGIONS];
};

/* One lock serves every profile, so that fork() can hold it. Spans never take it. */
void el0pmu_profiles_lock(void);
void el0pmu_profiles_unlock(void);

#endif
