// SPDX-License-Identifier: MIT
/* The profile behind EL0PMU_SCOPE(): opened by the first marker, and reported at exit. */
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "region.h"
#include "scope_output.h"

#define DEFAULT_EVENTS "cycles,instructions"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started, refused_a_name;
/* NULL if markers are off. */
static struct el0pmu_profile *profile;
static struct el0pmu_output output;

/* The message may hold a file's name. */
static void complain(const char *consequence)
{
	flockfile(stderr);
	fprintf(stderr, "el0pmu: %s: ", consequence);
	el0pmu_put_plain(stderr, el0pmu_error());
	fputc('\n', stderr);
	funlockfile(stderr);
}

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Which of @words, which end with NULL, a variable holds: 0 if it is unset, or -EINVAL. */
static int choose(const char *name, const char * const *words)
{
	const char *value = variable(name) ?: words[0];
	char list[80] = "";

	for (int i = 0; words[i]; i++) {
		if (!strcasecmp(value, words[i]))
			return i;
		snprintf(strchr(list, 0), sizeof(list) - strlen(list), "%s%s",
			 i ? ", " : "", words[i]);
	}
	return el0pmu_fail(EINVAL, "%s is '%s', and not one of: %s", name, value, list);
}

#define CHOOSE(name, ...) choose(name, (const char *[]){ __VA_ARGS__, NULL })

static int choose_format(const char *path)
{
	static const enum el0pmu_format formats[] = { EL0PMU_TABLE, EL0PMU_JSON, EL0PMU_CSV_TREE };
	const char *ending = strrchr(path ?: "", '.') ?: "";
	int choice = CHOOSE("EL0PMU_FORMAT", "table", "json", "csv");

	if (!variable("EL0PMU_FORMAT"))
		choice = !strcasecmp(ending, ".json") ? 1 : !strcasecmp(ending, ".csv") ? 2 : 0;
	return choice < 0 ? choice : (int)formats[choice];
}

static int open_profile(struct el0pmu_profile **opened)
{
	const char *path = variable("EL0PMU_OUTPUT");
	int apart = CHOOSE("EL0PMU_THREADS", "together", "apart");
	int keep = CHOOSE("EL0PMU_OVERHEAD", "remove", "keep");
	int format = choose_format(path);

	if (apart < 0 || keep < 0 || format < 0)
		return -EINVAL;
	/* The file is emptied first, so that a run with no counters leaves no older report. */
	return el0pmu_output_open(&output, path, format) ?:
	       el0pmu_profile_open(opened, variable("EL0PMU_EVENTS") ?: DEFAULT_EVENTS,
				   (apart ? EL0PMU_THREADS_APART : 0) |
				   (keep ? EL0PMU_KEEP_OVERHEAD : 0));
}

static struct el0pmu_recorder *this_recorder(void)
{
	struct el0pmu_profile *opened = __atomic_load_n(&profile, __ATOMIC_ACQUIRE);

	return opened ? el0pmu_regions_recorder(opened) : NULL;
}

/* The end of this thread's stack, or NULL if @here is on some other. */
static const char *stack_end(const char *here)
{
	pthread_attr_t attr;
	void *stack;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attr))
		return NULL;
	pthread_attr_getstack(&attr, &stack, &size);
	pthread_attr_destroy(&attr);
	return here >= (char *)stack ? (char *)stack + size : NULL;
}

/*
 * exit() runs no destructors of local objects, so end the scopes that it was called in. Such a
 * span is on this thread's stack, unless a coroutine has left it; and a longjmp() out of its
 * scope may have let it be overwritten, which its token shows.
 */
static void end_open_scopes(void)
{
	struct el0pmu_recorder *recorder = this_recorder();
	const char *here = __builtin_frame_address(0), *end;
	uint64_t since[EL0PMU_MAX_EVENTS];
	bool paused = el0pmu_recorder_pause(recorder, since);

	if (!recorder || !recorder->top->down)
		return;
	end = stack_end(here);
	if (paused)
		el0pmu_recorder_resume(recorder, since);
	for (struct el0pmu_frame *frame = recorder->top; frame->down; frame = frame->down) {
		struct el0pmu_span *span = (struct el0pmu_span *)frame->span;

		if ((char *)span > here && (char *)(span + 1) <= end &&
		    (el0pmu_token(span) | EL0PMU_CAREFUL) == (frame->token | EL0PMU_CAREFUL) &&
		    el0pmu_region_end(frame->node->region, span))
			return;
	}
}

static bool has_measured(void)
{
	bool any;

	el0pmu_profiles_lock();
	any = profile->threads;
	el0pmu_profiles_unlock();
	return any;
}

/* A table says this itself. */
static void say_why_spans_failed(void)
{
	bool failed = false;

	el0pmu_profiles_lock();
	for (unsigned int i = 0; *profile->trouble && i < profile->nr_regions; i++)
		failed |= !!el0pmu_load(&profile->region[i]->failed);
	if (failed)
		el0pmu_fail(ENOTCONN, "%s", profile->trouble);
	el0pmu_profiles_unlock();
	if (failed)
		complain("a thread was without counters");
}

/*
 * This runs at exit() and at a plugin's dlclose(). Its priority puts it after the program's own
 * destructors and exit handlers, which may have markers. The profile stays open for the threads
 * that are still running.
 */
static __attribute__((destructor(102))) void report(void)
{
	if (!__atomic_load_n(&profile, __ATOMIC_ACQUIRE) || !has_measured())
		return;
	end_open_scopes();
	if (el0pmu_output_write(&output, profile))
		complain("no report");
	else if (output.format != EL0PMU_TABLE)
		say_why_spans_failed();
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void start(el0pmu_empty_spans *empty)
{
	struct el0pmu_profile *opened = NULL;
	int choice;

	/* Whoever starts a set-uid program may neither choose a file for it nor see its counts. */
	if (getauxval(AT_SECURE))
		return;
	choice = CHOOSE("EL0PMU_MARKERS", "on", "off", "1", "0");
	if (choice > 0 && choice % 2)
		return;
	if (choice < 0 || open_profile(&opened))
		complain("markers are off");
	else if (el0pmu_profile_calibrate(opened, empty))
		complain("a few instructions of each marker stay in the counts");
	__atomic_store_n(&profile, opened, __ATOMIC_RELEASE);
	/* After the profile's handlers, so that fork() takes the locks in the order that we do. */
	pthread_atfork(take_lock, give_lock, give_lock);
}

static struct el0pmu_region *find_region(const char *name, el0pmu_empty_spans *empty)
{
	struct el0pmu_region *region = NULL;

	take_lock();
	if (!started)
		start(empty);
	started = true;
	if (profile && el0pmu_region_get(profile, name, &region) && !refused_a_name) {
		complain("a marker is off");
		refused_a_name = true;
	}
	give_lock();
	return region;
}

struct el0pmu_region *el0pmu_scope_region_(uintptr_t *site, const char *name,
					   el0pmu_empty_spans *empty)
{
	/* A marked malloc(), or the like, gets here again from within. */
	static __thread bool inside __attribute__((tls_model("initial-exec")));
	struct el0pmu_recorder *recorder = this_recorder();
	uint64_t since[EL0PMU_MAX_EVENTS];
	struct el0pmu_region *region;
	int saved_errno;
	bool paused;

	if (inside)
		return NULL;
	paused = el0pmu_recorder_pause(recorder, since);
	saved_errno = errno;
	inside = true;
	region = find_region(name, empty);
	inside = false;
	__atomic_store_n(site, (uintptr_t)region, __ATOMIC_RELEASE);
	errno = saved_errno;
	if (paused)
		el0pmu_recorder_resume(recorder, since);
	return region;
}
