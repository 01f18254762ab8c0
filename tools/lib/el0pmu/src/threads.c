// SPDX-License-Identifier: MIT
/* Giving each of a profile's threads a recorder and a set, and taking them back. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "region.h"
#include "set.h"

/* An open takes up to 100 microseconds, so a thread that can never count loses 1%. */
#define RETRY_NANOSECONDS 10000000

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static struct el0pmu_thread *this_thread(const struct el0pmu_profile *profile)
{
	return pthread_getspecific(profile->key);
}

struct el0pmu_recorder *el0pmu_thread_recorder(const struct el0pmu_profile *profile)
{
	struct el0pmu_thread *thread = this_thread(profile);

	return thread ? &thread->recorder : NULL;
}

static struct el0pmu_thread *new_thread(struct el0pmu_profile *profile)
{
	struct el0pmu_thread *thread = calloc(1, sizeof(*thread));

	if (!thread || el0pmu_recorder_init(&thread->recorder, profile->events.count)) {
		free(thread);
		return NULL;
	}
	*profile->threads_end = thread;
	profile->threads_end = &thread->next;
	profile->nr_threads++;
	return thread;
}

static struct el0pmu_thread *claim_thread(struct el0pmu_profile *profile)
{
	bool apart = (profile->flags & EL0PMU_THREADS_APART) &&
		     profile->nr_threads < EL0PMU_MAX_THREADS_APART;
	struct el0pmu_thread *thread = apart ? NULL : profile->threads;

	while (thread && (thread->owner || thread->id))
		thread = thread->next;
	thread = thread ?: new_thread(profile);
	if (!thread || pthread_setspecific(profile->key, thread))
		return NULL;
	thread->owner = __builtin_thread_pointer();
	thread->next_try = 0;
	if (apart) {
		thread->id = gettid();
		prctl(PR_GET_NAME, thread->name);
	}
	return thread;
}

static struct el0pmu_set *take_set(struct el0pmu_recorder *recorder)
{
	struct el0pmu_set *set = recorder->set;

	el0pmu_regions_unuse();
	el0pmu_recorder_forget_spans(recorder);
	recorder->set = NULL;
	return set;
}

struct el0pmu_set *el0pmu_thread_release(struct el0pmu_profile *profile, const void *exiting)
{
	for (struct el0pmu_thread *thread = profile->threads; thread; thread = thread->next) {
		if (thread == exiting && thread->owner == __builtin_thread_pointer()) {
			prctl(PR_GET_NAME, thread->name);
			thread->owner = NULL;
			return take_set(&thread->recorder);
		}
	}
	return NULL;
}

void el0pmu_threads_free(struct el0pmu_profile *profile, bool close)
{
	while (profile->threads) {
		struct el0pmu_thread *thread = profile->threads;

		profile->threads = thread->next;
		if (close)
			el0pmu_close(thread->recorder.set);
		el0pmu_recorder_free(&thread->recorder);
		free(thread);
	}
	profile->threads_end = &profile->threads;
	profile->nr_threads = 0;
}

void el0pmu_threads_forget_parent(struct el0pmu_profile *profile, bool close)
{
	const struct el0pmu_recorder *recorder = el0pmu_thread_recorder(profile);

	if (recorder) {
		profile->inherited_from = recorder->first;
		profile->inherited_to = recorder->serial;
	}
	el0pmu_regions_unuse();
	pthread_setspecific(profile->key, NULL);
	el0pmu_threads_free(profile, close);
	for (unsigned int i = 0; i < profile->nr_regions; i++)
		profile->region[i]->failed = 0;
	profile->trouble[0] = '\0';
	profile->pid = getpid();
}

/* _Fork() and clone() run no handlers. By now the child may have used the descriptors again. */
static bool notice_bare_fork(struct el0pmu_profile *profile)
{
	bool forked;

	el0pmu_profiles_lock();
	forked = profile->pid != getpid();
	if (forked)
		el0pmu_threads_forget_parent(profile, false);
	el0pmu_profiles_unlock();
	return forked;
}

static void note_trouble(struct el0pmu_profile *profile)
{
	el0pmu_profiles_lock();
	snprintf(profile->trouble, sizeof(profile->trouble), "%s", el0pmu_error());
	el0pmu_profiles_unlock();
}

void el0pmu_thread_lost_counters(struct el0pmu_profile *profile)
{
	struct el0pmu_recorder *recorder = el0pmu_thread_recorder(profile);
	int saved_errno = errno;

	if (!notice_bare_fork(profile) && recorder) {
		note_trouble(profile);
		for (struct el0pmu_frame *frame = recorder->top; frame->down; frame = frame->down)
			el0pmu_add(&frame->node->failed, 1);
		el0pmu_close(take_set(recorder));
	}
	el0pmu_regions_unuse();
	errno = saved_errno;
}

static void add_caller_costs(struct el0pmu_costs *costs, const struct el0pmu_costs *caller)
{
	for (unsigned int i = 0; i < EL0PMU_MAX_EVENTS; i++) {
		costs->own[i] = MAX(costs->own[i] + caller->own[i], 0);
		costs->nested[i] = MAX(costs->nested[i] + caller->nested[i], 0);
	}
}

/* A region's cost depends on the back end, and on whether the set is read in line. */
static struct el0pmu_known_costs *kind_of(struct el0pmu_profile *profile, struct el0pmu_set *set)
{
	uint64_t counts[EL0PMU_MAX_EVENTS];
	bool in_line = false;

	/* A switch can spoil one try. */
	for (int tries = 0; tries < 3 && !in_line; tries++)
		in_line = el0pmu_try_(set, counts, profile->events.count, true);
	return &profile->by_kind[el0pmu_backend(set)][in_line];
}

/* The first thread with each kind of set measures. With @stated, reports give these costs. */
static void find_costs(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder,
		       bool stated)
{
	struct el0pmu_known_costs *kind = kind_of(profile, recorder->set);
	struct el0pmu_costs costs;
	bool measured = !__atomic_load_n(&kind->known, __ATOMIC_RELAXED) &&
			(stated || el0pmu_removes_overhead(profile)) &&
			el0pmu_costs_measure(profile, recorder, &costs);

	el0pmu_profiles_lock();
	if (measured) {
		kind->costs = costs;
		__atomic_store_n(&kind->known, true, __ATOMIC_RELAXED);
	}
	if (kind->known) {
		costs = kind->costs;
		add_caller_costs(&costs, &profile->caller_costs);
	} else {
		costs = profile->costs;
	}
	if (kind->known && stated) {
		profile->costs = costs;
		profile->has_costs = true;
	}
	el0pmu_recorder_set_costs(recorder, el0pmu_removes_overhead(profile) ? &costs : NULL);
	el0pmu_profiles_unlock();
}

static int fail_no_counters(void)
{
	return el0pmu_fail_static(ENOTCONN, "this thread has no counters at present; a later span or el0pmu_profile_attach() tries again");
}

static int open_set(struct el0pmu_profile *profile, struct el0pmu_thread *thread)
{
	struct el0pmu_recorder *recorder = &thread->recorder;
	struct el0pmu_set *set;
	bool first;
	int err = el0pmu_open_events(&set, &profile->events,
				     profile->flags & ~EL0PMU_PROFILE_FLAGS);

	if (err) {
		note_trouble(profile);
		thread->next_try = now() + RETRY_NANOSECONDS;
		return err;
	}
	el0pmu_profiles_lock();
	recorder->set = set;
	first = !profile->backends;
	profile->backends |= el0pmu_backend(set);
	el0pmu_profiles_unlock();

	/* A probe's span that loses the counters must not start all this again from within. */
	thread->next_try = UINT64_MAX;
	el0pmu_regions_use(profile, recorder);
	find_costs(profile, recorder, first);
	thread->next_try = now() + RETRY_NANOSECONDS;
	return recorder->set ? 0 : fail_no_counters();
}

static int attach(struct el0pmu_profile *profile)
{
	struct el0pmu_thread *thread;

	notice_bare_fork(profile);
	el0pmu_profiles_lock();
	thread = this_thread(profile) ?: claim_thread(profile);
	el0pmu_profiles_unlock();
	if (!thread)
		return el0pmu_fail(ENOMEM, "cannot allocate a thread's record");
	return thread->recorder.set ? 0 : open_set(profile, thread);
}

int el0pmu_profile_attach(struct el0pmu_profile *profile)
{
	struct el0pmu_recorder *recorder;
	uint64_t count;

	if (!profile)
		return el0pmu_fail_null_profile();
	recorder = el0pmu_thread_recorder(profile);
	if (recorder && recorder->set && el0pmu_read(recorder->set, &count, 1) < 0)
		el0pmu_thread_lost_counters(profile);
	return attach(profile);
}

int el0pmu_thread_resume(struct el0pmu_profile *profile)
{
	struct el0pmu_thread *thread = this_thread(profile);
	int saved_errno = errno, err = 0;

	if (thread && thread->recorder.set)
		el0pmu_regions_use(profile, &thread->recorder);
	else if (thread && now() < thread->next_try)
		err = fail_no_counters();
	else
		err = attach(profile);
	/* A marker may stand between a call and the test of its errno. */
	errno = saved_errno;
	return err;
}

int el0pmu_profile_calibrate(struct el0pmu_profile *profile, el0pmu_empty_spans *empty)
{
	struct el0pmu_recorder *recorder;
	struct el0pmu_costs caller;
	bool measured;
	int err = el0pmu_profile_attach(profile);

	if (err)
		return err;
	recorder = el0pmu_thread_recorder(profile);
	el0pmu_profiles_lock();
	err = !empty || profile->nr_threads > 1 || recorder->tree.nodes;
	el0pmu_profiles_unlock();
	if (err)
		return el0pmu_fail(EINVAL, "calibrate with a function, before the first span and before other threads attach");

	measured = el0pmu_costs_of_caller(profile, recorder, empty, &caller);
	if (measured)
		profile->caller_costs = caller;
	if (recorder->set)
		find_costs(profile, recorder, true);
	return measured ? 0 : el0pmu_fail(EAGAIN, "cannot calibrate: the function's spans were not all recorded");
}
