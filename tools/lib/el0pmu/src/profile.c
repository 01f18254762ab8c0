// SPDX-License-Identifier: MIT
/* Named regions: each thread records into memory of its own. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "profile.h"
#include "span.h"

/* Marks a thread whose set would not open, so that its spans fail quickly. */
static struct recorder no_recorder;

static LIST_HEAD(, el0pmu_profile) profiles;
static pthread_mutex_t profiles_lock = PTHREAD_MUTEX_INITIALIZER;

void el0pmu_profiles_lock(void)
{
	pthread_mutex_lock(&profiles_lock);
}

void el0pmu_profiles_unlock(void)
{
	pthread_mutex_unlock(&profiles_lock);
}

static void hold_lock_over_fork(void)
{
	pthread_atfork(el0pmu_profiles_lock, el0pmu_profiles_unlock, el0pmu_profiles_unlock);
}

static size_t tally_size(const struct el0pmu_profile *profile)
{
	return sizeof(struct tally) + profile->events.count * sizeof(struct el0pmu_histogram);
}

/* Mapped, not calloc()ed: most of a histogram is never touched, and so costs nothing. */
static int add_tally(struct recorder *recorder, unsigned int region)
{
	void *tally;

	if (recorder->tally[region])
		return 0;
	tally = mmap(NULL, tally_size(recorder->profile), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (tally == MAP_FAILED)
		return el0pmu_fail(errno, "cannot allocate a region's histograms: %m");
	recorder->tally[region] = tally;
	return 0;
}

/* Its profile may have been closed a moment ago, so the recorder is searched for. */
static void thread_exits(void *recorder)
{
	struct el0pmu_profile *profile;
	struct el0pmu_set *set = NULL;

	el0pmu_profiles_lock();
	LIST_FOREACH(profile, &profiles, link) {
		for (struct recorder *each = profile->recorders; each; each = each->next) {
			if (each == recorder && each->thread == el0pmu_self()) {
				set = each->set;
				each->thread = NULL;
				each->set = NULL;
			}
		}
	}
	el0pmu_profiles_unlock();
	el0pmu_close(set);
}

static int claim_recorder(struct el0pmu_profile *profile, struct el0pmu_set *set)
{
	struct recorder *recorder = profile->recorders;
	int err = 0;

	while (recorder && recorder->set)
		recorder = recorder->next;
	if (!recorder) {
		recorder = calloc(1, sizeof(*recorder));
		if (!recorder)
			return el0pmu_fail(ENOMEM, "cannot allocate a thread's record");
		recorder->profile = profile;
		recorder->next = profile->recorders;
		profile->recorders = recorder;
	}
	for (unsigned int i = 0; i < profile->nr_regions && !err; i++)
		err = add_tally(recorder, i);
	if (err)
		return err;
	if (pthread_setspecific(profile->key, recorder))
		return el0pmu_fail(ENOMEM, "cannot register a thread's record");
	recorder->thread = el0pmu_self();
	recorder->set = set;
	profile->backends |= el0pmu_backend(set);
	return 0;
}

int el0pmu_profile_attach(struct el0pmu_profile *profile)
{
	struct recorder *recorder = pthread_getspecific(profile->key);
	struct el0pmu_set *set;
	int err;

	if (recorder && recorder->set && !el0pmu_check_owner(to_set(recorder->set)))
		return 0;
	/* After fork() this thread still has its parent's set. */
	if (recorder)
		thread_exits(recorder);

	err = el0pmu_open_events(&set, &profile->events, profile->flags);
	if (!err) {
		el0pmu_profiles_lock();
		err = claim_recorder(profile, set);
		el0pmu_profiles_unlock();
	}
	if (err) {
		el0pmu_close(set);
		pthread_setspecific(profile->key, &no_recorder);
	}
	return err;
}

static int new_region(struct el0pmu_profile *profile, const char *name,
		      struct el0pmu_region **result)
{
	struct el0pmu_region *region;

	if (profile->nr_regions == EL0PMU_MAX_REGIONS)
		return el0pmu_fail(ENOSPC, "a profile holds at most %d regions",
				   EL0PMU_MAX_REGIONS);
	for (struct recorder *recorder = profile->recorders; recorder; recorder = recorder->next) {
		int err = add_tally(recorder, profile->nr_regions);

		if (err)
			return err;
	}
	region = calloc(1, sizeof(*region) + strlen(name) + 1);
	if (!region)
		return el0pmu_fail(ENOMEM, "cannot allocate a region");
	memcpy(region->name, name, strlen(name));
	region->profile = profile;
	region->index = profile->nr_regions;
	profile->region[profile->nr_regions++] = region;
	*result = region;
	return 0;
}

int el0pmu_region_get(struct el0pmu_profile *profile, const char *name,
		      struct el0pmu_region **region)
{
	int err = 0;

	*region = NULL;
	if (!name || !*name || strnlen(name, EL0PMU_REGION_NAME_MAX + 1) > EL0PMU_REGION_NAME_MAX)
		return el0pmu_fail(EINVAL, "a region's name must have 1 to %d bytes",
				   EL0PMU_REGION_NAME_MAX);
	el0pmu_profiles_lock();
	for (unsigned int i = 0; i < profile->nr_regions && !*region; i++)
		if (!strcmp(profile->region[i]->name, name))
			*region = profile->region[i];
	if (!*region)
		err = new_region(profile, name, region);
	el0pmu_profiles_unlock();
	return err;
}

static __attribute__((noinline, cold)) int span_failed(struct el0pmu_region *region,
						       struct el0pmu_span *span, int err)
{
	__atomic_fetch_add(&region->failed, 1, __ATOMIC_RELAXED);
	span->context_ = NULL;
	return err;
}

static __attribute__((noinline, cold)) int begin_first(struct el0pmu_region *region,
						       struct el0pmu_span *span)
{
	int err;

	if (pthread_getspecific(region->profile->key))
		err = el0pmu_fail_static(ENOTCONN, "this thread's events did not open; el0pmu_profile_attach() tries again");
	else
		err = el0pmu_profile_attach(region->profile);
	return err ? span_failed(region, span, err) : el0pmu_region_begin(region, span);
}

__attribute__((noinline)) int el0pmu_region_begin(struct el0pmu_region *region,
						  struct el0pmu_span *span)
{
	struct recorder *recorder = pthread_getspecific(region->profile->key);
	int err;

	if (unlikely(!recorder || !recorder->set))
		return begin_first(region, span);
	span->context_ = recorder;
	err = el0pmu_span_begin(recorder->set, span);
	return unlikely(err) ? span_failed(region, span, err) : 0;
}

static void count_if(uint64_t *counter, bool condition)
{
	el0pmu_store(counter, *counter + condition);
}

__attribute__((noinline)) int el0pmu_region_end(struct el0pmu_region *region,
						struct el0pmu_span *span)
{
	struct recorder *recorder = span->context_;
	struct el0pmu_histogram *histogram;
	const uint64_t *end;
	struct tally *tally;
	int err;

	/* A failed begin has been counted, and its message stands. */
	if (unlikely(!recorder))
		return -ECANCELED;
	/* The span may come from another thread, even one that has exited. */
	if (unlikely(recorder->thread != el0pmu_self()))
		err = el0pmu_fail_static(ESRCH, "a span must end in the thread that began it");
	else
		err = el0pmu_span_end(recorder->set, span);
	if (unlikely(!err && recorder->profile != region->profile))
		err = el0pmu_fail_static(EINVAL, "a span must end in the profile that began it");
	if (unlikely(err))
		return span_failed(region, span, err);

	tally = recorder->tally[region->index];
	if (unlikely(span->flags)) {
		if (span->flags & EL0PMU_MULTIPLEXED) {
			count_if(&tally->multiplexed, true);
			return 0;
		}
		count_if(&tally->preempted, span->flags & EL0PMU_PREEMPTED);
		count_if(&tally->migrated, span->flags & EL0PMU_MIGRATED);
	}
	histogram = tally->histogram;
	end = span->count + region->profile->events.count;
	for (const uint64_t *count = span->count; count < end; count++)
		el0pmu_histogram_add(histogram++, *count);
	return 0;
}

static void free_regions(struct el0pmu_profile *profile)
{
	for (struct recorder *recorder = profile->recorders; recorder; recorder = recorder->next) {
		/* A region that could not be made may have left a tally after the last. */
		for (unsigned int i = 0; i < EL0PMU_MAX_REGIONS && recorder->tally[i]; i++) {
			munmap(recorder->tally[i], tally_size(profile));
			recorder->tally[i] = NULL;
		}
	}
	while (profile->nr_regions)
		free(profile->region[--profile->nr_regions]);
}

/* Runs an empty region through the same code as a caller's, before any other exists. */
static int measure_overhead(struct el0pmu_profile *profile)
{
	struct el0pmu_region *region;
	struct el0pmu_span span;
	int err = el0pmu_region_get(profile, "empty", &region);

	if (err)
		return err;
	for (int round = 0; round < EL0PMU_OVERHEAD_ROUNDS; round++) {
		el0pmu_region_begin(region, &span);
		el0pmu_region_end(region, &span);
	}
	for (unsigned int i = 0; i < profile->events.count; i++)
		profile->overhead[i] = ~profile->recorders->tally[0]->histogram[i].inverse_min;
	profile->has_overhead = profile->overhead[0] != UINT64_MAX;
	free_regions(profile);
	return 0;
}

int el0pmu_profile_open(struct el0pmu_profile **result, const char *events, unsigned int flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct el0pmu_profile *profile = calloc(1, sizeof(*profile));
	int err;

	*result = NULL;
	pthread_once(&once, hold_lock_over_fork);
	err = profile ? pthread_key_create(&profile->key, thread_exits) : ENOMEM;
	if (err) {
		free(profile);
		return el0pmu_fail(err, "cannot allocate a profile");
	}
	profile->flags = flags;
	el0pmu_profiles_lock();
	LIST_INSERT_HEAD(&profiles, profile, link);
	el0pmu_profiles_unlock();
	err = el0pmu_events_parse(&profile->events, events) ?:
	      el0pmu_profile_attach(profile) ?:
	      measure_overhead(profile);
	if (err)
		el0pmu_profile_close(profile);
	else
		*result = profile;
	return err;
}

void el0pmu_profile_close(struct el0pmu_profile *profile)
{
	if (!profile)
		return;
	el0pmu_profiles_lock();
	LIST_REMOVE(profile, link);
	el0pmu_profiles_unlock();
	pthread_key_delete(profile->key);
	free_regions(profile);
	while (profile->recorders) {
		struct recorder *recorder = profile->recorders;

		profile->recorders = recorder->next;
		el0pmu_close(recorder->set);
		free(recorder);
	}
	free(profile);
}
