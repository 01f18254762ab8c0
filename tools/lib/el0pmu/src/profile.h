/* SPDX-License-Identifier: MIT */
/* A profile's state, shared by recording and reporting. */
#ifndef EL0PMU_PRIVATE_PROFILE_H
#define EL0PMU_PRIVATE_PROFILE_H

#include <pthread.h>
#include <sys/queue.h>

#include "metrics.h"
#include "recorder.h"

#define EL0PMU_PROFILE_FLAGS	(EL0PMU_THREADS_APART | EL0PMU_KEEP_OVERHEAD)
#define EL0PMU_THREAD_NAME_SIZE	16

/*
 * A recorder, and the thread that has it. When that exits, the next new thread carries on with
 * the recorder, so memory follows the most threads alive at once.
 */
struct el0pmu_thread {
	struct el0pmu_recorder recorder;
	struct el0pmu_thread *next;
	/* The thread's pointer, or NULL once it has exited. */
	const void *owner;
	/* For EL0PMU_THREADS_APART. 0 in a recorder that threads pass on. */
	pid_t id;
	char name[EL0PMU_THREAD_NAME_SIZE];
	/* A thread without counters tries for them again at this time, in nanoseconds. */
	uint64_t next_try;
};

struct el0pmu_profile {
	uint64_t id;
	pthread_key_t key;		/* the calling thread's struct el0pmu_thread */
	unsigned int flags;
	struct el0pmu_events events;
	struct el0pmu_metrics metrics;
	/* The serial numbers of the thread that forked, before it did. */
	uint64_t inherited_from, inherited_to;

	LIST_ENTRY(el0pmu_profile) link;	/* this and the rest are under the lock */
	pid_t pid;
	/* Those of the opening thread, if they could be measured. */
	bool has_costs;
	struct el0pmu_costs costs;
	/* Those of each kind of set that a thread has had so far. */
	struct el0pmu_known_costs {
		bool known;
		struct el0pmu_costs costs;
	} by_kind[EL0PMU_BACKEND_SYSCALL + 1][2];
	/* What the program's way of calling adds to each thread's costs. */
	struct el0pmu_costs caller_costs;
	unsigned int backends;
	/* Why a thread last found itself without counters. */
	char trouble[200];
	struct el0pmu_thread *threads, **threads_end;
	unsigned int nr_threads, nr_regions;
	struct el0pmu_region *region[EL0PMU_REGION_SLOTS];
};

static inline bool el0pmu_removes_overhead(const struct el0pmu_profile *profile)
{
	return profile->has_costs && !(profile->flags & EL0PMU_KEEP_OVERHEAD);
}

/* profile.c. One lock serves every profile, so that fork() can hold it. Spans never take it. */
void el0pmu_profiles_lock(void);
void el0pmu_profiles_unlock(void);
int el0pmu_fail_null_profile(void);
int el0pmu_fail_null_region(void);

/* threads.c: the calling thread's recorder, which may have no set; or NULL. */
struct el0pmu_recorder *el0pmu_thread_recorder(const struct el0pmu_profile *profile);

/* Gives the calling thread a recorder with a set, unless it has just failed to get one. */
int el0pmu_thread_resume(struct el0pmu_profile *profile);

/* After a failed read: closes the calling thread's set, and gives up its open spans. */
void el0pmu_thread_lost_counters(struct el0pmu_profile *profile);

/* Under the lock. If @thread is the caller's in this profile, returns its set, to be closed. */
struct el0pmu_set *el0pmu_thread_release(struct el0pmu_profile *profile, const void *thread);

/* Frees every recorder. With @close it closes their sets too. */
void el0pmu_threads_free(struct el0pmu_profile *profile, bool close);

/* In a child process, forgets all that the parent has recorded. */
void el0pmu_threads_forget_parent(struct el0pmu_profile *profile, bool close);

/*
 * overhead.c: measures @costs in the calling thread's recorder, which has no open span and is
 * left taking nothing out. False if the set was off the counters, or lost them.
 */
bool el0pmu_costs_measure(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder,
			  struct el0pmu_costs *costs);

/* Likewise, how much more the first two costs are with the caller's @empty than with ours. */
bool el0pmu_costs_of_caller(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder,
			    el0pmu_empty_spans *empty, struct el0pmu_costs *costs);

#endif
