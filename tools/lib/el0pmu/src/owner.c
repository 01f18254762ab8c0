// SPDX-License-Identifier: MIT
/*
 * Which thread may read a set.
 *
 * The inline read compares thread pointers, and libc gives a dead thread's
 * pointer to the next one that it starts. So a thread disowns its sets as it
 * exits.
 */
#include <string.h>

#include "set.h"

static LIST_HEAD(, set) sets;
static pthread_mutex_t sets_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static int init_error = -1;

static void lock_sets(void)
{
	pthread_mutex_lock(&sets_lock);
}

static void unlock_sets(void)
{
	pthread_mutex_unlock(&sets_lock);
}

static void thread_exits(void *unused)
{
	struct set *set;

	lock_sets();
	LIST_FOREACH(set, &sets, link) {
		if (set->owner == el0pmu_self()) {
			set->owner = NULL;
			memset(set->public.thread_, 0, sizeof(set->public.thread_));
		}
	}
	unlock_sets();
}

static void init(void)
{
	init_error = pthread_key_create(&exit_key, thread_exits) ?:
		     pthread_atfork(lock_sets, unlock_sets, unlock_sets);
}

/* A plugin that is linked with the static library takes thread_exits() with it at dlclose(). */
static __attribute__((destructor(101))) void unloading(void)
{
	if (!init_error)
		pthread_key_delete(exit_key);
}

int el0pmu_own(struct set *set)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int err;

	pthread_once(&once, init);
	err = init_error ?: pthread_setspecific(exit_key, &sets);
	if (err)
		return el0pmu_fail(err, "cannot register for the thread's exit");
	lock_sets();
	LIST_INSERT_HEAD(&sets, set, link);
	unlock_sets();
	return 0;
}

void el0pmu_disown(struct set *set)
{
	lock_sets();
	LIST_REMOVE(set, link);
	unlock_sets();
}
