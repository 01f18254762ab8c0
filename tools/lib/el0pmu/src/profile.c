// SPDX-License-Identifier: MIT
/* A profile's life, and its regions. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile.h"

static LIST_HEAD(, el0pmu_profile) profiles;
static pthread_mutex_t profiles_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t last_id;

void el0pmu_profiles_lock(void)
{
	pthread_mutex_lock(&profiles_lock);
}

void el0pmu_profiles_unlock(void)
{
	pthread_mutex_unlock(&profiles_lock);
}

int el0pmu_fail_null_profile(void)
{
	return el0pmu_fail_static(EINVAL, "the profile is NULL; el0pmu_profile_open() may have failed");
}

int el0pmu_fail_null_region(void)
{
	return el0pmu_fail_static(EINVAL, "the region is NULL; el0pmu_region_get() may have failed");
}

/* The sets are closed at once, while their descriptors cannot yet have become the child's own. */
static void forked(void)
{
	struct el0pmu_profile *profile;

	LIST_FOREACH(profile, &profiles, link)
		el0pmu_threads_forget_parent(profile, true);
	el0pmu_profiles_unlock();
}

/* Call it after a set has opened. A child runs the sets' handler first, and can then close them. */
static void watch_for_fork(void)
{
	pthread_atfork(el0pmu_profiles_lock, el0pmu_profiles_unlock, forked);
}

/* Its profile may have been closed a moment ago, so the thread is searched for. */
static void thread_exits(void *thread)
{
	struct el0pmu_profile *profile;
	struct el0pmu_set *set = NULL;

	el0pmu_profiles_lock();
	LIST_FOREACH(profile, &profiles, link)
		set = set ?: el0pmu_thread_release(profile, thread);
	el0pmu_profiles_unlock();
	el0pmu_close(set);
}

/*
 * A plugin that is linked with the static library takes thread_exits() with it at dlclose().
 * The priority puts this after the plugin's own destructors, which may still close profiles.
 */
static __attribute__((destructor(101))) void unloading(void)
{
	struct el0pmu_profile *profile;

	el0pmu_profiles_lock();
	LIST_FOREACH(profile, &profiles, link)
		pthread_key_delete(profile->key);
	el0pmu_profiles_unlock();
}

static int new_region(struct el0pmu_profile *profile, unsigned int index, const char *name)
{
	struct el0pmu_region *region = calloc(1, sizeof(*region) + strlen(name) + 1);

	if (!region)
		return el0pmu_fail(ENOMEM, "cannot allocate a region");
	memcpy(region->name, name, strlen(name));
	region->profile = profile;
	region->profile_id = profile->id;
	region->index = index;
	profile->region[index] = region;
	return 0;
}

static int find_region(struct el0pmu_profile *profile, const char *name)
{
	for (unsigned int i = 0; i < profile->nr_regions; i++)
		if (!strcmp(profile->region[i]->name, name))
			return i;
	if (profile->nr_regions == EL0PMU_MAX_REGIONS)
		return el0pmu_fail(ENOSPC, "a profile holds at most %d regions",
				   EL0PMU_MAX_REGIONS);
	return new_region(profile, profile->nr_regions, name) ?: (int)profile->nr_regions++;
}

int el0pmu_region_get(struct el0pmu_profile *profile, const char *name,
		      struct el0pmu_region **region)
{
	int index;

	*region = NULL;
	if (!profile)
		return el0pmu_fail_null_profile();
	if (!name || !*name || strnlen(name, EL0PMU_REGION_NAME_MAX + 1) > EL0PMU_REGION_NAME_MAX)
		return el0pmu_fail(EINVAL, "a region's name must have 1 to %d bytes",
				   EL0PMU_REGION_NAME_MAX);
	el0pmu_profiles_lock();
	index = find_region(profile, name);
	el0pmu_profiles_unlock();
	if (index < 0)
		return index;
	*region = profile->region[index];
	return 0;
}

int el0pmu_profile_open(struct el0pmu_profile **result, const char *events, unsigned int flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct el0pmu_profile *profile = calloc(1, sizeof(*profile));
	int err = profile ? pthread_key_create(&profile->key, thread_exits) : ENOMEM;

	*result = NULL;
	if (err) {
		free(profile);
		return el0pmu_fail(err, "cannot allocate a profile");
	}
	profile->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	profile->flags = flags;
	profile->pid = getpid();
	profile->threads_end = &profile->threads;
	err = el0pmu_metrics_parse(&profile->metrics, &profile->events, events) ?:
	      new_region(profile, EL0PMU_PROBE_OUTER, "") ?:
	      new_region(profile, EL0PMU_PROBE_INNER, "") ?:
	      el0pmu_profile_attach(profile);
	if (err) {
		el0pmu_profile_close(profile);
		return err;
	}
	pthread_once(&once, watch_for_fork);
	el0pmu_profiles_lock();
	LIST_INSERT_HEAD(&profiles, profile, link);
	el0pmu_profiles_unlock();
	*result = profile;
	return 0;
}

void el0pmu_profile_close(struct el0pmu_profile *profile)
{
	if (!profile)
		return;
	el0pmu_profiles_lock();
	if (profile->link.le_prev)
		LIST_REMOVE(profile, link);
	el0pmu_profiles_unlock();
	pthread_key_delete(profile->key);
	el0pmu_threads_free(profile, true);
	for (unsigned int i = 0; i < EL0PMU_REGION_SLOTS; i++)
		free(profile->region[i]);
	free(profile);
}
