// SPDX-License-Identifier: GPL-2.0-only
/* The paths of el0pmu-bench. Documentation/performance.rst describes each. */

#include <el0pmu.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define SAMPLE_PERIOD	250000
#define THREAD_STACK	(256 * 1024)

/* Everything runs on one CPU at one FIFO priority, so that each yield is a switch. */
static __attribute__((__noreturn__)) void yield_for_ever(void)
{
	for (;;)
		sched_yield();
}

static void start_partner(const struct trial *trial, unsigned int events)
{
	struct group group;
	int ready[2];
	pid_t pid;
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		group_open(&group, trial, events, READER);
		group_require_counting(&group);
		if (write(ready[1], "", 1) != 1)
			err(1, "write");
		yield_for_ever();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(1, "the second process did not start");
}

static void measure_switch(const struct trial *trial, uint64_t bits, unsigned int partner_events)
{
	struct group group;

	group_open(&group, trial, trial->size, bits);
	group_require_counting(&group);
	start_partner(trial, partner_events);
	MEASURE(1, sched_yield());
	group_require_counting(&group);
}

static void switch_one(const struct trial *trial)
{
	measure_switch(trial, READER, 0);
}

static void switch_both(const struct trial *trial)
{
	measure_switch(trial, READER, trial->size);
}

static void switch_stat(const struct trial *trial)
{
	measure_switch(trial, PERF_STAT, 0);
}

static void disable_and_enable(int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "ioctl");
}

static void enable(const struct trial *trial)
{
	struct group group;

	group_open(&group, trial, trial->size, READER);
	MEASURE(1, disable_and_enable(group.fds[0]));
	group_require_counting(&group);
}

static void read_syscall(const struct trial *trial)
{
	uint64_t values[1 + MAX_GROUP];
	struct group group;
	ssize_t status = 0;

	group_open(&group, trial, trial->size, READER);
	MEASURE(1, status |= read(group.fds[0], values, sizeof(values)));
	if (status <= 0)
		err(1, "read");
	group_require_counting(&group);
}

static void open_and_close(const struct trial *trial, unsigned int events)
{
	struct group group;

	group_open(&group, trial, events, READER);
	group_close(&group);
}

static void open_group(const struct trial *trial)
{
	MEASURE(1, open_and_close(trial, trial->size));
}

static void sample(const struct trial *trial)
{
	struct perf_event_attr attr = event_attr(trial, 0);
	static struct perf_event_mmap_page still;
	struct perf_event_mmap_page *page = &still;

	attr.config1 = PERF_STAT;
	attr.sample_period = SAMPLE_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (!trial->control)
		page = event_map(event_open(&attr, -1), 8);
	/* The low half, on a little-endian machine. */
	measure_interrupt((const void *)&page->data_head, trial->control);
}

/* With one group more than fits, each rotation takes all off and puts all but one on. */
static void rotate(const struct trial *trial)
{
	struct group first, more;
	static uint32_t still;

	if (trial->control)
		return measure_interrupt(&still, true);

	/* The kernel's driver would keep long cycles off 32-bit counters, and give up sooner. */
	group_open(&first, trial, trial->size, EL0PMU_RDPMC);
	group_require_counting(&first);
	do
		group_open(&more, trial, trial->size, EL0PMU_RDPMC);
	while (group_is_counting(&more) && group_is_counting(&first));
	measure_interrupt(&first.pages[0]->lock, false);
}

/* With READER, this is the event that "el0pmu run" gives a command. */
static int open_inherited(const struct trial *trial, uint64_t bits)
{
	struct perf_event_attr attr = event_attr(trial, 0);

	attr.config1 = bits;
	attr.inherit = 1;
	attr.pinned = 1;
	return trial->control ? -1 : event_open(&attr, -1);
}

static void require_inherited_count(int fd)
{
	if (fd >= 0 && !event_count(fd))
		errx(1, "the inherited event has not counted");
}

static void fork_and_wait(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	if (pid < 0 || waitpid(pid, NULL, 0) != pid)
		err(1, "fork");
}

static void fork_idle(const struct trial *trial)
{
	MEASURE(1, fork_and_wait());
}

static void fork_run(const struct trial *trial)
{
	int fd = open_inherited(trial, READER);

	MEASURE(1, fork_and_wait());
	require_inherited_count(fd);
}

static struct {
	const struct trial *trial;
	unsigned int events;
	sem_t ready, go;
} crowd;

static void *crowd_member(void *unused)
{
	struct group group;

	group_open(&group, crowd.trial, crowd.events, READER);
	group_require_counting(&group);
	sem_post(&crowd.ready);
	sem_wait(&crowd.go);
	yield_for_ever();
}

/* Starts as many threads as the trial's size. Each opens a group and sleeps. */
static void start_crowd(const struct trial *trial, unsigned int events)
{
	pthread_attr_t attr;
	pthread_t thread;

	crowd.trial = trial;
	crowd.events = events;
	sem_init(&crowd.ready, 0, 0);
	sem_init(&crowd.go, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	for (unsigned int i = 0; i < trial->size; i++) {
		errno = pthread_create(&thread, &attr, crowd_member, NULL);
		if (errno)
			err(1, "pthread_create");
		sem_wait(&crowd.ready);
	}
}

static void wake_crowd(void)
{
	for (unsigned int i = 0; i < crowd.trial->size; i++)
		sem_post(&crowd.go);
	sched_yield();
}

static void threads_switch(const struct trial *trial)
{
	start_crowd(trial, USUAL_GROUP);
	wake_crowd();
	MEASURE(trial->size, sched_yield());
}

static void measure_inherited_switch(const struct trial *trial, uint64_t bits)
{
	int fd = open_inherited(trial, bits);

	start_crowd(trial, 0);
	wake_crowd();
	MEASURE(trial->size + 1, sched_yield());
	require_inherited_count(fd);
}

static void threads_run(const struct trial *trial)
{
	measure_inherited_switch(trial, READER);
}

static void threads_stat(const struct trial *trial)
{
	measure_inherited_switch(trial, PERF_STAT);
}

static void threads_open(const struct trial *trial)
{
	start_crowd(trial, USUAL_GROUP);
	MEASURE(1, open_and_close(trial, USUAL_GROUP));
}

static inline void check(int status)
{
	if (__builtin_expect(status, 0))
		errx(1, "%s", el0pmu_error());
}

static __always_inline void measure_read(const struct trial *trial, unsigned int n, bool ordered)
{
	struct el0pmu_set *set = open_set(trial);
	uint64_t counts[MAX_GROUP];

	MEASURE(1, check(ordered ? el0pmu_read(set, counts, n) :
				   el0pmu_read_unordered(set, counts, n)));
	if (!counts[n - 1])
		errx(1, "the read gave no count");
}

static void read_ordered(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial, true);
}

static void read_unordered(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial, false);
}

/* The function that other languages call. */
int read_by_symbol(struct el0pmu_set *set, uint64_t *counts, unsigned int n) __asm__("el0pmu_read");

static void read_symbol(const struct trial *trial)
{
	struct el0pmu_set *set = open_set(trial);
	uint64_t counts[MAX_GROUP];

	MEASURE(1, check(read_by_symbol(set, counts, trial->size)));
}

static void span(const struct trial *trial)
{
	struct el0pmu_set *set = open_set(trial);
	struct el0pmu_span span;

	MEASURE(1, check(el0pmu_begin(set, &span) ?: el0pmu_end(set, &span)));
}

static struct el0pmu_profile *open_profile(const struct trial *trial)
{
	struct el0pmu_profile *profile;

	el0pmu_close(open_set(trial));
	check(el0pmu_profile_open(&profile, event_list(trial), backend(trial)));
	return profile;
}

static struct el0pmu_region *get_region(struct el0pmu_profile *profile, const char *name)
{
	struct el0pmu_region *region;

	check(el0pmu_region_get(profile, name, &region));
	return region;
}

static __always_inline void measure_region(struct el0pmu_region *region)
{
	struct el0pmu_span span;

	MEASURE(1, check(el0pmu_region_begin(region, &span) ?: el0pmu_region_end(region, &span)));
}

static void region(const struct trial *trial)
{
	measure_region(get_region(open_profile(trial), "empty"));
}

static void measure_inside(const struct trial *trial, const char *inner)
{
	struct el0pmu_profile *profile = open_profile(trial);
	struct el0pmu_span outer;

	check(el0pmu_region_begin(get_region(profile, "outer"), &outer));
	measure_region(get_region(profile, inner));
}

static void region_nested(const struct trial *trial)
{
	measure_inside(trial, "inner");
}

static void region_recursive(const struct trial *trial)
{
	measure_inside(trial, "outer");
}

/* Spans of 20 to 20,000 instructions, so that the histograms are wide. */
static struct el0pmu_region *fill_region(struct el0pmu_profile *profile, const char *name)
{
	struct el0pmu_region *region = get_region(profile, name);
	struct el0pmu_span span;

	for (int i = 0; i < 100; i++) {
		long turns = 10 + random() % 10000;

		check(el0pmu_region_begin(region, &span));
		while (turns--)
			__asm__ __volatile__("");
		check(el0pmu_region_end(region, &span));
	}
	return region;
}

static void region_stats(const struct trial *trial)
{
	struct el0pmu_region *region = fill_region(open_profile(trial), "filled");
	struct el0pmu_stats stats;

	MEASURE(1, check(el0pmu_region_stats(region, 0, &stats)));
}

static void open_library_profile(const struct trial *trial)
{
	struct el0pmu_profile *profile = open_profile(trial);

	MEASURE(1, el0pmu_profile_close(profile);
		check(el0pmu_profile_open(&profile, event_list(trial), backend(trial))));
}

static void scope(const struct trial *trial)
{
	choose_markers(trial);
	MEASURE(1, { EL0PMU_SCOPE("empty"); });
}

static void scope_off(const struct trial *trial)
{
	setenv("EL0PMU_MARKERS", "off", 1);
	MEASURE(1, { EL0PMU_SCOPE("empty"); });
}

static void open_library_set(const struct trial *trial)
{
	MEASURE(1, el0pmu_close(open_set(trial)));
}

const struct path paths[] = {
	{ "idle-switch",	switch_one,	PATH_IDLE },
	{ "idle-fork",		fork_idle,	PATH_IDLE },
	{ "read",		read_ordered,	0, GROUP_SIZES },
	{ "read-unordered",	read_unordered,	0, GROUP_SIZES },
	{ "read-symbol",	read_symbol,	0, { 4 } },
	{ "span",		span,		0, GROUP_SIZES },
	{ "region",		region,		0, GROUP_SIZES },
	{ "region-nested",	region_nested,	0, { 4 } },
	{ "region-recursive",	region_recursive, 0, { 4 } },
	{ "region-stats",	region_stats,	0, { 4 } },
	{ "scope",		scope,		0, { 4 } },
	{ "scope-off",		scope_off },
	{ "syscall",		read_syscall,	PATH_EXCLUDE_GUEST, GROUP_SIZES },
	{ "switch",		switch_one,	PATH_EXCLUDE_GUEST | PATH_ADDED, GROUP_SIZES },
	{ "switch-both",	switch_both,	PATH_EXCLUDE_GUEST | PATH_ADDED, GROUP_SIZES },
	{ "switch-stat",	switch_stat,	PATH_EXCLUDE_GUEST | PATH_ADDED, { 4 } },
	{ "enable",		enable,		PATH_EXCLUDE_GUEST, GROUP_SIZES },
	{ "open",		open_group,	PATH_EXCLUDE_GUEST, { 1, 4 } },
	{ "open-set",		open_library_set, 0, { 4 } },
	{ "open-profile",	open_library_profile, 0, { 4 } },
	{ "sample",		sample,		PATH_EXCLUDE_GUEST | PATH_ADDED },
	{ "rotate",		rotate,		PATH_EXCLUDE_GUEST | PATH_ADDED, { 4 } },
	{ "run-fork",		fork_run,	PATH_EXCLUDE_GUEST },
	{ "run-threads",	threads_run,	PATH_ADDED, { 1, 1000 } },
	{ "stat-threads",	threads_stat,	PATH_ADDED, { 1 } },
	{ "threads",		threads_switch,	PATH_ADDED, { 1, 10, 100, 1000 } },
	{ "threads-open",	threads_open,	0, { 1, 1000 } },
	{}
};
