// SPDX-License-Identifier: GPL-2.0-only
/* The paths of el0pmu-bench. Documentation/performance.rst describes each. */

#include <el0pmu.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "library-paths.h"
#include "server.h"

#define SAMPLE_PERIOD	250000
#define THREAD_STACK	(256 * 1024)

/* Beside the config1 bits of a group: the events are a set of the library's instead. */
#define LIBRARY_SET	UINT64_MAX

/* The events that a thread takes through a switch. */
struct load {
	struct group group;
	struct el0pmu_set *set;
};

static void load_require_counting(struct load *load)
{
	uint64_t before, after;

	if (!load->set)
		group_require_counting(&load->group);
	else if (el0pmu_read(load->set, &before, 1) || el0pmu_read(load->set, &after, 1) ||
		 before == after)
		skip("the set does not count: other users have the counters");
}

static void load_open(struct load *load, const struct trial *trial, unsigned int events,
		      uint64_t bits)
{
	struct trial sized = *trial;

	*load = (struct load){};
	sized.size = events;
	if (bits != LIBRARY_SET)
		group_open(&load->group, trial, events, bits);
	else if (events && !trial->control)
		load->set = open_set(&sized);
	load_require_counting(load);
}

/* Everything runs on one CPU at one FIFO priority, so that each yield is a switch. */
static __attribute__((__noreturn__)) void yield_for_ever(void)
{
	for (;;)
		sched_yield();
}

static void start_partner(const struct trial *trial, unsigned int events, uint64_t bits)
{
	struct load load;
	int ready[2];
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	if (fork_partner()) {
		load_open(&load, trial, events, bits);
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
	struct load load;

	load_open(&load, trial, trial->size, bits);
	start_partner(trial, partner_events, bits);
	MEASURE(1, sched_yield());
	load_require_counting(&load);
}

static void switch_set(const struct trial *trial)
{
	measure_switch(trial, LIBRARY_SET, 0);
}

static void switch_set_both(const struct trial *trial)
{
	measure_switch(trial, LIBRARY_SET, trial->size);
}

/* A set in some other, sleeping process puts in all of the device's hooks. */
static void switch_beside_set(const struct trial *trial)
{
	struct load load;
	int ready[2];
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	if (fork_partner()) {
		load_open(&load, trial, USUAL_GROUP, LIBRARY_SET);
		close(ready[1]);
		_exit(pause());
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1))
		err(1, "read");
	start_partner(trial, 0, READER);
	MEASURE(1, sched_yield());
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

/* With READER, this is the event that serves a bare mrs. */
static int open_inherited(const struct trial *trial, uint64_t bits)
{
	struct perf_event_attr attr = event_attr(trial, 0);

	attr.config1 = bits;
	attr.inherit = 1;
	attr.pinned = 1;
	return trial->control ? -1 : event_open(&attr, -1);
}

/* The kernel's driver has nothing nearer to what "el0pmu run" takes than that event. */
static int open_as_run_does(const struct trial *trial)
{
	if (!trial->el0pmu || trial->control)
		return open_inherited(trial, READER);

	if (ioctl(open(EL0PMU_DEVICE, O_RDONLY), EL0PMU_IOC_BARE_CYCLES, EL0PMU_COUNT_USER))
		skip("the device does not lend the cycle counter");
	return -1;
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
	int fd = open_as_run_does(trial);

	MEASURE(1, fork_and_wait());
	require_inherited_count(fd);
}

static struct {
	const struct trial *trial;
	unsigned int events;
	uint64_t bits;
	sem_t ready, go;
} crowd;

static void *crowd_member(void *unused)
{
	struct load load;

	load_open(&load, crowd.trial, crowd.events, crowd.bits);
	sem_post(&crowd.ready);
	sem_wait(&crowd.go);
	yield_for_ever();
}

/* Starts as many threads as the trial's size. Each opens its events and sleeps. */
static void start_crowd(const struct trial *trial, unsigned int events, uint64_t bits)
{
	pthread_attr_t attr;
	pthread_t thread;

	crowd.trial = trial;
	crowd.events = events;
	crowd.bits = bits;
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

static void measure_crowd(const struct trial *trial, uint64_t bits)
{
	start_crowd(trial, USUAL_GROUP, bits);
	wake_crowd();
	MEASURE(trial->size, sched_yield());
}

static void threads_switch(const struct trial *trial)
{
	measure_crowd(trial, READER);
}

static void threads_set(const struct trial *trial)
{
	measure_crowd(trial, LIBRARY_SET);
}

static void measure_inherited_switch(const struct trial *trial, int fd)
{
	start_crowd(trial, 0, READER);
	wake_crowd();
	MEASURE(trial->size + 1, sched_yield());
	require_inherited_count(fd);
}

static void threads_run(const struct trial *trial)
{
	measure_inherited_switch(trial, open_as_run_does(trial));
}

static void threads_bare(const struct trial *trial)
{
	measure_inherited_switch(trial, open_inherited(trial, READER));
}

static void threads_stat(const struct trial *trial)
{
	measure_inherited_switch(trial, open_inherited(trial, PERF_STAT));
}

static void threads_open(const struct trial *trial)
{
	start_crowd(trial, USUAL_GROUP, READER);
	MEASURE(1, open_and_close(trial, USUAL_GROUP));
}

static void server_idle(const struct trial *trial)
{
	measure_server(trial, NULL);
}

const struct path paths[] = {
	{ "idle-switch",	switch_one,	PATH_IDLE },
	{ "idle-fork",		fork_idle,	PATH_IDLE },
	{ "idle-server",	server_idle,	PATH_IDLE },
	{ "server",		path_server,	PATH_ADDED, { 4 } },
	{ "set-switch",		switch_set,	PATH_ADDED, GROUP_SIZES },
	{ "set-switch-both",	switch_set_both, PATH_ADDED, GROUP_SIZES },
	{ "set-threads",	threads_set,	PATH_ADDED, { 10, 1000 } },
	{ "set-bystander",	switch_beside_set, PATH_ADDED },
	{ "read",		path_read_ordered,	0, GROUP_SIZES },
	{ "read-unordered",	path_read_unordered,	0, GROUP_SIZES },
	{ "read-symbol",	path_read_symbol,	0, { 4 } },
	{ "span",		path_span,		0, GROUP_SIZES },
	{ "region",		path_region,		0, GROUP_SIZES },
	{ "region-nested",	path_region_nested,	0, { 4 } },
	{ "region-recursive",	path_region_recursive, 0, { 4 } },
	{ "region-stats",	path_region_stats,	0, { 4 } },
	{ "scope-off",		path_scope_off },
	{ "syscall",		read_syscall,	PATH_EXCLUDE_GUEST, GROUP_SIZES },
	{ "switch",		switch_one,	PATH_EXCLUDE_GUEST | PATH_ADDED, GROUP_SIZES },
	{ "switch-both",	switch_both,	PATH_EXCLUDE_GUEST | PATH_ADDED, GROUP_SIZES },
	{ "switch-stat",	switch_stat,	PATH_EXCLUDE_GUEST | PATH_ADDED, { 4 } },
	{ "enable",		enable,		PATH_EXCLUDE_GUEST, GROUP_SIZES },
	{ "open",		open_group,	PATH_EXCLUDE_GUEST, { 1, 4 } },
	{ "open-set",		path_open_library_set, 0, { 4 } },
	{ "open-profile",	path_open_library_profile, 0, { 4 } },
	{ "sample",		sample,		PATH_EXCLUDE_GUEST | PATH_ADDED },
	{ "rotate",		rotate,		PATH_EXCLUDE_GUEST | PATH_ADDED, { 4 } },
	{ "run-fork",		fork_run },
	{ "run-threads",	threads_run,	PATH_ADDED, { 1, 1000 } },
	{ "bare-threads",	threads_bare,	PATH_ADDED, { 1 } },
	{ "stat-threads",	threads_stat,	PATH_ADDED, { 1 } },
	{ "threads",		threads_switch,	PATH_ADDED, { 1, 10, 100, 1000 } },
	{ "threads-open",	threads_open,	0, { 1, 1000 } },
	/* Markers choose el0pmu if they can, and its hooks would linger into the next path. */
	{ "scope",		path_scope,		0, { 4 } },
	{}
};
